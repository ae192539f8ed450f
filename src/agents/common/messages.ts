import * as z from "zod/mini";
import { valueAt } from "../../base/json.ts";
import { failureEvent, sessionEvent, type TurnEvent, usageEvent } from "../../turn/events.ts";
import { field } from "./fields.ts";

const usage = field.part({
  input_tokens: field.count,
  output_tokens: field.count,
  total_tokens: field.count,
  cache_read_input_tokens: field.count,
  cache_creation_input_tokens: field.count,
});

/** The fields of a row in the shape of the Messages API, which several agents write. Each adds its own. */
export const MESSAGE_FIELDS = {
  type: z.enum(["system", "assistant", "user", "result"]),
  subtype: field.text,
  session_id: field.text,
  parent_tool_use_id: field.text,
  message: field.part({
    id: field.text,
    model: field.text,
    stop_reason: field.text,
    usage,
    content: field.blocks({
      type: field.text,
      text: field.text,
      name: field.text,
      is_error: field.flag,
      content: field.text,
    }),
  }),
  usage,
  permission_denials: field.list({ tool_name: field.text }),
  is_error: field.flag,
  error: field.any,
  errors: field.items,
  result: field.text,
};

export type MessageRow = z.output<z.ZodMiniObject<typeof MESSAGE_FIELDS>>;

/** Reads such rows. */
export class MessageRows {
  lastTool = "a tool";
  #messageId?: string;
  #continues = false;

  /** `denial` matches the agent's words for a tool that a rule removed, which it does not list among its denials. */
  constructor(private denial?: RegExp) {}

  read(row: MessageRow): TurnEvent[] {
    if (row.parent_tool_use_id) return [];
    if (row.type === "system") return row.subtype === "init" ? sessionEvent(row.session_id) : [];
    if (row.type === "assistant") return this.#assistant(row);
    return row.type === "user" ? this.#user(row) : this.#result(row);
  }

  /** The next message continues the last one. */
  expectContinuation(): void {
    this.#continues = true;
  }

  #assistant({ message, error }: MessageRow): TurnEvent[] {
    // A CLI words its own errors as messages of the assistant.
    if (error || message.model === "<synthetic>") return [];
    const events = message.content.flatMap((block): TurnEvent[] => {
      if (block.type === "tool_use") return [{ type: "tool", name: this.lastTool = block.name }];
      if (block.type !== "text") return [];
      const joins = this.#continues || (message.id !== "" && message.id === this.#messageId);
      this.#messageId = message.id;
      this.#continues = false;
      return [{ type: joins ? "more" : "message", text: block.text }];
    });
    this.#continues ||= message.stop_reason === "max_tokens";
    return events;
  }

  #user({ message }: MessageRow): TurnEvent[] {
    return message.content.filter((block) => block.type === "tool_result").flatMap((result): TurnEvent[] => {
      const denied = result.is_error && this.denial?.test(result.content);
      return [{ type: "working" }, ...denied ? [{ type: "denied", tool: this.lastTool } as const] : []];
    });
  }

  #result(row: MessageRow): TurnEvent[] {
    const events: TurnEvent[] = [
      ...sessionEvent(row.session_id),
      ...messageUsage(row.usage),
      ...row.permission_denials.map((denial) => ({ type: "denied", tool: denial.tool_name } as const)),
    ];
    if (row.is_error) {
      return [...events, failureEvent(row.errors.join("; "), String(valueAt(row.error, "message") ?? ""), row.result)];
    }
    if (this.#messageId === undefined && row.result) {
      events.push({ type: "discard" }, { type: "message", text: row.result });
    }
    return [...events, { type: "end" }];
  }
}

/** Input tokens include those read from the cache and written to it, unless a total shows that they are counted. */
export function messageUsage(usage: MessageRow["usage"]): TurnEvent[] {
  const cached = usage.total_tokens ? [] : [usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
  return usageEvent([usage.input_tokens, ...cached], [usage.output_tokens]);
}
