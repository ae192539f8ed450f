import { join } from "node:path";
import { valueAt } from "../../base/json.ts";
import type { TranscriptPlace } from "../../launch/readers.ts";
import {
  cutAnswer,
  type FailureEvent,
  failureEvent,
  filteredAnswer,
  refusedPrompt,
  type TurnEvent,
  usageEvent,
} from "../../turn/events.ts";
import { BackgroundWork } from "../common/background-work.ts";
import { Endings } from "../common/endings.ts";
import { toolEvent, toolResult } from "../common/tools.ts";
import { followInProjects, isSince } from "../common/transcript.ts";
import type { HookCall } from "../common/hooks.ts";
import { chatRow, type GrokHook, grokRow, type GrokUpdate } from "./events.ts";
import { grokHome } from "./footprint.ts";

export const TOOL_REFUSED: FailureEvent = {
  type: "failure",
  message: "the turn was cancelled, because a tool call was refused or needed an approval",
  hint: "allow more with --permissions, or answer the dialog in a visible run",
};

/** The failure of a turn that ended for this reason, with these words of Grok's. */
export function failureOf(reason: string, words: string): FailureEvent {
  switch (reason) {
    case "cancelled":
      return TOOL_REFUSED;
    case "max_tokens":
    case "max_tokens_truncation":
      return cutAnswer();
    case "refusal":
      return filteredAnswer(words || reason);
    case "rate_limit":
      return {
        ...failureEvent(words, reason),
        cause: /usage|quota|credit/i.test(words) ? "usage_limit" : "rate_limit",
      };
    default:
      return failureEvent(words, reason);
  }
}

/** The tasks whose end a tool's output tells of. The log's own row for that end can come after it. */
function endedTasksIn(output: unknown): string[] {
  if (typeof output !== "object" || output === null) return [];
  const [id, status] = [valueAt(output, "task_id"), valueAt(output, "status") ?? valueAt(output, "outcome")];
  const hasEnded = typeof id === "string" && /^(completed|failed|cancelled|killed)/.test(String(status));
  return hasEnded ? [id] : Object.values(output).flatMap(endedTasksIn);
}

/** A message with which Grok ended its turn, and the words with which a hook sent it back. */
interface SendBack {
  text: string;
  feedback: string;
}

/** How long a stop waits for the log to catch up. A row that never comes must not hold the turn. */
const LATE_ROW_MS = 2000;

/** Follows a session's own log, from the time `since`. */
export class SessionLog {
  #work = new BackgroundWork("get_command_or_subagent_output");
  #endings = new Endings(this.#work);
  #updates: ReturnType<typeof followInProjects>;
  /** The tool of each call that has no result yet, by the call's id. */
  #openCalls = new Map<string, string>();
  /** When the last Stop hook called, and the ids of the tasks that it named as running. */
  #stop = { at: 0, running: [] as string[] };
  #apiError = "";
  #inTurn = false;
  #wasSentBack = false;
  /** The rows of the conversation whose send-backs have been handed out. */
  #taken = new Set<number>();

  constructor(private home: string, readonly session: string, private since: number) {
    this.#updates = followInProjects(join(home, "sessions"), session, "updates.jsonl");
  }

  *newEvents(): Generator<TurnEvent> {
    for (const { params } of this.#updates.newRows(grokRow)) {
      if (isSince(params._meta.agentTimestampMs, this.since)) yield* this.#read(params.update);
    }
  }

  /** Holds a Stop hook. Its input names the running tasks, which the log may not have yet. */
  holdStop(call: HookCall, { backgroundTasks }: GrokHook): void {
    for (const { id, type, command, description } of backgroundTasks) {
      this.#work.start(id, type === "subagent" ? type : "command", command || description);
    }
    this.#stop = { at: performance.now(), running: backgroundTasks.map(({ id }) => id) };
    this.#work.holdStop(call);
  }

  /** Decides on the held stop, once the log has each call's result and each task's end. It can get those after the hook. */
  decideStop(allowed?: TurnEvent[]): TurnEvent[] {
    const isBehind = this.#openCalls.size > 0 || this.#work.running.some((id) => !this.#stop.running.includes(id));
    return isBehind && performance.now() - this.#stop.at < LATE_ROW_MS ? [] : this.#work.decide(allowed);
  }

  /** The send-back whose message `text` begins with. Only the conversation, which Grok may rewrite, has these apart. */
  #takeSendBack(text: string): SendBack | undefined {
    const chat = followInProjects(join(this.home, "sessions"), this.session, "chat_history.jsonl");
    const rows = [...chat.newRows(chatRow)].map(({ type, content }) => ({
      type,
      text: content.map((block) => block.text).join(""),
    }));
    const index = rows[this.since ? "findLastIndex" : "findIndex"]((row, index) =>
      row.type === "assistant" && row.text !== "" && text.startsWith(row.text) && !this.#taken.has(index) &&
      rows[index + 1]?.text.startsWith("Stop hook feedback")
    );
    if (index < 0) return undefined;
    this.#taken.add(index);
    return { text: rows[index].text, feedback: rows[index + 1].text };
  }

  /** The log joins a message to the one that a hook's feedback led to. This takes the open message apart again. */
  *#split(): Generator<TurnEvent> {
    const endings = this.#endings;
    for (let found; this.#wasSentBack && (found = this.#takeSendBack(endings.open));) {
      const rest = endings.open.slice(found.text.length);
      yield* endings.note([{ type: "discard" }, { type: "more", text: found.text }]);
      yield* endings.sentBack(found.feedback);
      yield* endings.note([{ type: "more", text: rest }]);
    }
  }

  #read(update: GrokUpdate): TurnEvent[] {
    const endings = this.#endings;
    const text = String(valueAt(update.content, "text") ?? "");
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        // A prompt with an image comes in several chunks.
        if (!text) return [];
        [this.#inTurn, this.#wasSentBack, this.#apiError] = [true, false, ""];
        return endings.note([{ type: "prompt", text }]);
      case "agent_message_chunk":
        return endings.note([{ type: "more", text }]);
      case "tool_call":
        this.#openCalls.set(update.toolCallId, update.title);
        return [...this.#split(), ...endings.note([toolEvent(update.title, update.toolCallId, update.rawInput)])];
      case "tool_call_update":
        return this.#toolUpdate(update);
      case "retry_state": {
        this.#apiError = update.reason || update.message;
        if (update.type !== "retrying") return [];
        const detail = `${update.reason} (attempt ${update.attempt} of ${update.max_retries})`;
        return [...this.#split(), ...endings.note([{ type: "discard" }, { type: "retry", detail }])];
      }
      case "hook_annotation":
        return this.#annotation(update.message);
      case "turn_completed":
        return this.#completion(update);
      case "task_backgrounded":
        return (this.#work.start(update.task_id, "command", update.command), []);
      case "subagent_spawned":
        return (this.#work.start(update.subagent_id, "subagent", update.description), []);
      case "task_completed":
      case "subagent_finished":
        return (this.#work.end(update.subagent_id || update.task_snapshot.task_id), []);
    }
  }

  #toolUpdate({ status, toolCallId, rawOutput, content }: GrokUpdate): TurnEvent[] {
    if (status !== "completed" && status !== "failed") return status ? [{ type: "working" }] : [];
    // Grok adds the news of finished tasks to the next result of any tool.
    this.#work.report();
    for (const id of endedTasksIn(rawOutput)) this.#work.report(id);
    const result = toolResult(toolCallId, status === "failed" || Boolean(valueAt(rawOutput, "exit_code")));
    const denied = status === "failed" && /denied/i.test(JSON.stringify(content));
    const tool = this.#openCalls.get(toolCallId) ?? "a tool";
    this.#openCalls.delete(toolCallId);
    return denied ? [{ type: "denied", tool, id: toolCallId }, result] : [result];
  }

  #annotation(message: string): TurnEvent[] {
    const refusal = /Prompt blocked by (.*)/s.exec(message)?.[1];
    if (refusal !== undefined) return (this.#inTurn = false, [refusedPrompt(refusal)]);
    if (!/^\W*Stop /.test(message)) return [];
    this.#wasSentBack = true;
    return [{ type: "resumes" }];
  }

  #completion({ stop_reason, error_kind, agent_result, usage }: GrokUpdate): TurnEvent[] {
    // As it starts, Grok records the failure of a turn that its last process left unfinished.
    if (!this.#inTurn) return [];
    this.#inTurn = false;
    return [
      ...this.#split(),
      ...this.#endings.settle(),
      ...usageEvent([usage.inputTokens], [usage.outputTokens]),
      stop_reason === "end_turn"
        ? { type: "end" }
        : failureOf(error_kind || stop_reason, agent_result || this.#apiError),
    ];
  }
}

/** Reads a session's whole log. */
export function readHistory(context: TranscriptPlace): TurnEvent[] {
  return [...new SessionLog(grokHome(context), context.session, 0).newEvents()];
}
