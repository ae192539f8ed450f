import * as z from "zod/mini";
import { type FailureEvent, failureEvent, refusedPrompt, type TurnEvent } from "../../turn/events.ts";
import { unaskedWarning } from "../../turn/question.ts";
import { eventCheck, type EventOf, field } from "../common/fields.ts";
import { MESSAGE_FIELDS, MessageRows } from "../common/messages.ts";
import { QUESTION_TOOL, questionsIn } from "./requests.ts";

const ending = field.part({ kind: field.text, reason: field.text });
const tasks = field.list({ type: field.text, status: field.text, description: field.text });

/** A line of `claude -p`, or a row of a transcript. */
export const claudeRow = eventCheck({
  ...MESSAGE_FIELDS,
  timestamp: field.text,
  promptId: field.text,
  isSidechain: field.flag,
  isApiErrorMessage: field.flag,
  isMeta: field.flag,
  isCompactSummary: field.flag,
  origin: field.part({ kind: field.text }),
  toolDenialKind: field.text,
  hookErrors: field.items,
  failedHookErrorIndexes: field.items,
  hookAdditionalContext: field.items,
  modelUsage: field.any,
  error_status: field.count,
  attempt: field.count,
  max_retries: field.count,
  attachment: field.part({
    type: field.text,
    commandMode: field.text,
    prompt: field.blocks({ text: field.text }),
    isMeta: field.flag,
    origin: field.part({ kind: field.text }),
  }),
  prompt_submit_outcome: ending,
  promptSubmitEnding: field.part({ ending }),
  tasks: field.list({ task_type: field.text, description: field.text }),
  user_message_uuids: field.items,
  request_id: field.text,
  request: field.part({ subtype: field.text, tool_name: field.text, input: field.any }),
  type: z.enum(["system", "assistant", "user", "result", "attachment", "control_request", "control_cancel_request"]),
});

export type ClaudeRow = EventOf<typeof claudeRow>;

export const claudeHook = eventCheck({
  hook_event_name: z.enum(["SessionStart", "Stop", "StopFailure", "PermissionRequest", "Notification"]),
  session_id: field.text,
  transcript_path: field.text,
  prompt_id: field.text,
  agent_id: field.text,
  last_assistant_message: field.text,
  background_tasks: tasks,
  error: field.text,
  tool_name: field.text,
  tool_input: field.any,
  notification_type: field.text,
  message: field.text,
});

/** A call of summon-stop-hook that waits for its output in `reply_file`. */
export const waitingHook = eventCheck({ reply_file: z.string(), started_at: z.number(), input: field.any });

/** What mod.js reports. */
export const modReport = eventCheck({
  mod: z.enum(["ready", "taken", "entered", "refused", "answered"]),
  id: field.text,
  reason: field.text,
});

/** The status file of a running interface, which says whether it is busy or idle. */
export const claudeStatus = eventCheck({
  sessionId: z.string(),
  startedAt: z.number(),
  status: field.text,
  statusUpdatedAt: field.count,
});

/** Reads the messages of a stream or a transcript. */
export class ClaudeRows {
  #rows = new MessageRows({ denied: /is disabled for this session/ });
  #refusal?: FailureEvent;
  /** The input of each question that has no result yet, by the id of its call. */
  #questions = new Map<string, unknown>();

  get lastTool(): string {
    return this.#rows.lastTool;
  }

  read(row: ClaudeRow): TurnEvent[] {
    const { type } = row;
    const refused = [row.prompt_submit_outcome, row.promptSubmitEnding.ending].find(({ kind }) =>
      /blocked|stopped/.test(kind)
    );
    if (refused) return [this.#refusal = refusedPrompt(refused.reason)];
    // After a hook has refused the prompt, Claude still reports a successful result.
    if (type === "result" && this.#refusal) return [this.#refusal];
    if (type === "control_request" || type === "control_cancel_request") return [];
    if (type === "attachment" || row.isSidechain || row.isApiErrorMessage) return [];
    // In a stream the stop reason is missing, and only this automatic prompt shows that the next message continues the last.
    if (type === "user" && row.message.content[0]?.text.startsWith("Output token limit hit")) {
      this.#rows.expectContinuation();
    }
    const events = this.#rows.read({ ...row, type });
    return [
      ...events.filter((event) => event.type !== "denied" || event.tool !== QUESTION_TOOL),
      ...this.#unanswered(row),
    ];
  }

  #unanswered({ message }: ClaudeRow): TurnEvent[] {
    return message.content.flatMap(({ id, name, input, tool_use_id, is_error }): TurnEvent[] => {
      if (name === QUESTION_TOOL) this.#questions.set(id, input);
      const parts = this.#questions.has(tool_use_id) ? questionsIn(this.#questions.get(tool_use_id)) : [];
      this.#questions.delete(tool_use_id);
      return is_error && parts.length > 0 ? [{ type: "warning", text: unaskedWarning(parts) }] : [];
    });
  }
}

export function rejectedKey(reason: string): FailureEvent {
  return failureEvent(`the API rejected the key: ${reason}`);
}

/** Claude retries a 401 for three minutes. Its first retry can refresh an expired login; later ones change nothing. */
export function isRejectedKey(status?: number, attempt = 0): boolean {
  return status === 401 && attempt >= 2;
}

export function retryEvent(reason: string, attempt?: number, attempts?: number): TurnEvent {
  return { type: "retry", detail: `${reason} (attempt ${attempt} of ${attempts})` };
}
