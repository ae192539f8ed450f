import type * as acp from "@agentclientprotocol/sdk";
import { reasonOf } from "../../base/errors.ts";
import { objectAt, valueAt } from "../../base/json.ts";
import { entryOf } from "../../config/merge.ts";
import type { Screen } from "../../launch/session.ts";
import { failureEvent, type TurnEvent, usageEvent } from "../../turn/events.ts";
import { changesThings, levelAllows, type ToolCall, withDetails } from "./permission.ts";
import type { AcpMemo } from "./settings.ts";

const STOP_REASONS: Record<string, string> = {
  refusal: "the agent refused to go on",
  max_tokens: "the reply was cut off at the model's token limit",
  max_turn_requests: "the agent reached its limit of model calls in one turn",
  cancelled: "the turn was cancelled",
};
const AUTH_REQUIRED = -32000;
const MAX_TITLE_LENGTH = 80;

/** The text of an update's content. Images and the like have none. */
export function textOf(update: unknown): string {
  const text = valueAt(update, "content", "text");
  return typeof text === "string" ? text : "";
}

/** One turn's updates and requests, as turn events. */
export class AcpTurn {
  #calls = new Map<unknown, ToolCall & { asked?: boolean }>();
  #questions = Promise.resolve(false);
  #over = new AbortController();
  /** The latest piece of text, if it is one of the agent's errors. */
  #error?: string;
  #messageId: unknown;
  #toolSinceText = false;

  constructor(
    private emit: (event: TurnEvent) => void,
    private rules: Pick<AcpMemo, "level" | "errorStarts" | "toolKinds">,
    private cwd: string,
    private screen?: Screen,
  ) {}

  update(update: unknown): void {
    const { sessionUpdate: type, toolCallId: id, messageId, status } = objectAt(update);
    if (type === "agent_message_chunk") {
      const text = textOf(update);
      this.#error = this.rules.errorStarts?.some((start) => text.startsWith(start)) ? text : undefined;
      // Narration can come after the call that it leads up to. A new id alone is not trusted to mean a new message.
      const isNew = this.#toolSinceText && Boolean(messageId && this.#messageId) && messageId !== this.#messageId;
      [this.#messageId, this.#toolSinceText] = [messageId, false];
      return this.emit({ type: isNew ? "message" : "more", text });
    }
    if (type !== "tool_call" && type !== "tool_call_update") return;
    this.#toolSinceText = true;
    const call = this.#note(id, update);
    if (status) this.emit({ type: "working" });
    if (status === "completed" && this.rules.level === "read-only" && changesThings(call) && !call.asked) {
      this.emit({
        type: "warning",
        text: `the agent did not ask before this, so read-only could not stop it: ${nameOf(call)}`,
      });
    }
  }

  /** Only "once" is ever chosen, so that no answer outlasts the call. */
  async permission({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const call = Object.assign(this.#note(toolCall.toolCallId, toolCall), { asked: true });
    const allowed = !this.#over.signal.aborted &&
      (levelAllows(this.rules.level, call, this.cwd) || await this.#askUser(call));
    const once = (kind: string): string | undefined => options.find((option) => option.kind === kind)?.optionId;
    const granted = allowed ? once("allow_once") : undefined;
    if (granted === undefined) this.emit({ type: "denied", tool: nameOf(call) });
    const optionId = granted ?? (this.#over.signal.aborted ? undefined : once("reject_once"));
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  /** No request is granted from now on. */
  stop(): void {
    this.#over.abort();
  }

  end(response: unknown): void {
    const { stopReason, usage } = objectAt(response);
    usageEvent([valueAt(usage, "inputTokens")], [valueAt(usage, "outputTokens")]).forEach((event) => this.emit(event));
    if (this.#error) return this.emit(failureEvent(this.#error));
    this.emit(
      stopReason === "end_turn"
        ? { type: "end" }
        : failureEvent(entryOf(STOP_REASONS, String(stopReason)), `the turn stopped: ${stopReason}`),
    );
  }

  /** The agent answered a request with an error. */
  fail(error: unknown): void {
    const data = valueAt(error, "data");
    const details = typeof data === "string"
      ? data
      : Object.keys(objectAt(data)).length > 0
      ? JSON.stringify(data)
      : "";
    const lead = valueAt(error, "code") === AUTH_REQUIRED && !/authentication/i.test(reasonOf(error))
      ? "authentication is required: "
      : "";
    this.emit(failureEvent(lead + reasonOf(error) + (details && ` (${details})`)));
  }

  #note(id: unknown, message: unknown): ToolCall & { asked?: boolean } {
    const known = this.#calls.get(id);
    const call = { ...known, ...withDetails(known, message, this.rules.toolKinds) };
    this.#calls.set(id, call);
    if (!known) this.emit({ type: "tool", name: nameOf(call) });
    return call;
  }

  #askUser(call: ToolCall): Promise<boolean> | boolean {
    if (!this.screen?.hasKeyboard || this.rules.level === "read-only") return false;
    return this.#questions = this.#questions.then(async () => {
      this.emit({ type: "needs-user", detail: `an approval of a tool (${call.kind})` });
      const answer = await this.screen!.ask(
        `Allow this once? ${[call.title, ...call.paths].join(", ")} [y/N]`,
        this.#over.signal,
      );
      this.emit({ type: "working" });
      return /^y(es)?$/i.test(answer?.trim() ?? "");
    });
  }
}

function nameOf({ title }: ToolCall): string {
  return title.replace(/\s+/g, " ").slice(0, MAX_TITLE_LENGTH);
}
