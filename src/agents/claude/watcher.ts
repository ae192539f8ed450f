import { join } from "node:path";
import { guard as attempt } from "radashi";
import { parseJson, valueAt } from "../../base/json.ts";
import type { WatchContext, Watcher } from "../../launch/readers.ts";
import { namesIn, removePath } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { type FailureEvent, failureEvent, sessionEvent, type TurnEvent } from "../../turn/events.ts";
import type { Reply } from "../../turn/question.ts";
import type { EventOf } from "../common/fields.ts";
import { parseRow } from "../common/json-lines.ts";
import { messageUsage } from "../common/messages.ts";
import { isSince, Transcript } from "../common/transcript.ts";
import { BackgroundWork, isAwaited, namesOf, type Stop } from "./background.ts";
import { Dialogs, replyToHook } from "./dialogs.ts";
import { claudeHook, type ClaudeRow, claudeRow, claudeStatus, modReport, retryEvent, waitingHook } from "./events.ts";
import { apiFailure, isRejectedKey, rejectedKey } from "./failures.ts";
import type { ClaudeMemo } from "./footprint.ts";
import { Offers, steerEvent } from "./offers.ts";
import { QUESTION_TOOL, questionFor } from "./requests.ts";
import { ClaudeRows, objectionsIn, reportedTasks } from "./rows.ts";
import { steerIn } from "./transcript.ts";
import { writeDecision } from "./writes.ts";

const DIALOG_NOTIFICATIONS = ["agent_needs_input", "elicitation_dialog"];
const STATUS_INTERVAL_MS = 2000;
const FLUSH_MS = 1000;
/** How long a failure waits for its row in the transcript, which says more than the hook does. */
const FAILURE_ROW_MS = 5000;

interface HookCall {
  payload: EventOf<typeof claudeHook>;
  waiting?: EventOf<typeof waitingHook>;
}

export function watchInterface(context: WatchContext<ClaudeMemo>): Watcher {
  return new ClaudeWatcher(context);
}

/**
 * Stop can fire before the transcript is flushed, while a background task still works, or just before one of the user's own
 * hooks makes Claude go on. So the turn ends when the transcript records the last Stop and no hook blocked it.
 */
class ClaudeWatcher implements Watcher {
  #rows = new ClaudeRows();
  #transcript?: Transcript;
  #session?: string;
  #countedMessage?: string;
  #stops = 0;
  #recordedStops = 0;
  #endedStops = 0;
  #blocked = false;
  #work = new BackgroundWork();
  /** The tasks that Claude will come back to. */
  #pending: Stop["pending"];
  /** The ids of the tasks whose reports wait in Claude's queue. Each starts another turn. */
  #queuedReports = new Set<string>();
  /** Claude has stopped with such a report in its queue. */
  #awaitsReport = false;
  #failure?: { event: FailureEvent; at: number };
  /** The last notice of a dialog, until the transcript shows something later. */
  #notice?: { event: TurnEvent; at: number };
  /** The last turn met a usage limit, after which a menu covers the input box. */
  #showsLimitMenu = false;
  /** Summon waits for an answer. Otherwise the turns are the user's. */
  #inTurn: boolean;
  #statusReadAt = Date.now();
  #wasIdle = false;
  /** A steer that comes too late for a turn is recorded as a prompt, though it belongs to the same turn of Summon's. */
  #steered = false;
  /**
   * A sent prompt is not in the transcript yet. Until it is, events are taken for another turn's, so the debug log is
   * left unread, and the hooks that report a failure or a dialog are held.
   */
  #awaitsPrompt = false;
  #heldCalls: HookCall[] = [];
  /** When the last sent prompt entered. Older lines of the debug log are about a turn that the user typed. */
  #enteredAt = 0;
  #log: Transcript;
  #offers: Offers;
  #dialogs: Dialogs;

  constructor(private context: WatchContext<ClaudeMemo>) {
    this.#inTurn = !context.memo.opensOnly;
    this.#log = new Transcript(context.memo.logFile!);
    this.#offers = new Offers(context.memo.offerFile!);
    this.#dialogs = new Dialogs(context.memo);
  }

  send(handoff: string): Promise<boolean> {
    if (this.#showsLimitMenu && this.#status()?.status === "waiting") return Promise.resolve(false);
    // Removes the link that `tidy` made, so that this turn's retries are logged.
    removePath(this.#log.path);
    this.#log = new Transcript(this.#log.path);
    this.#awaitsPrompt = this.#inTurn = true;
    return this.#offers.offer(handoff, false);
  }

  steer(text: string): Promise<boolean> {
    this.#steered = true;
    return this.#offers.offer(text, true);
  }

  answer(id: string, reply: Reply): boolean {
    return this.#dialogs.answer(id, reply);
  }

  isBusy(): boolean | undefined {
    const status = this.#status();
    if (this.#showsLimitMenu && status?.status !== "busy") return false;
    if (this.#pending || status?.status === "busy" || status?.status === "waiting") return true;
    // Esc and local commands end a turn with no event. Just after a real turn, the transcript may still be unwritten.
    return status && Date.now() - (status.statusUpdatedAt ?? 0) > FLUSH_MS ? false : undefined;
  }

  /** Points the debug log at /dev/null, so that it does not record the turns that the user types later. */
  tidy(): void {
    this.#offers.close();
    this.#steered = this.#awaitsPrompt = this.#inTurn = false;
    // A command may never end, and must not keep the next reply out.
    if (!this.#pending?.some(({ type }) => isAwaited(type))) this.#pending = undefined;
    if (Deno.build.os !== "windows") attempt(() => Deno.symlinkSync("/dev/null", this.#log.path));
  }

  hook(value: unknown): TurnEvent[] {
    const report = modReport(value);
    if (report) return this.#offers.read(report);
    const waiting = waitingHook(value);
    const payload = claudeHook(waiting?.input ?? value);
    if (!payload) return [];
    // /clear starts a new session in the same window.
    if (payload.transcript_path && payload.transcript_path !== this.#transcript?.path && !payload.agent_id) {
      this.#transcript = new Transcript(payload.transcript_path);
      this.#session = payload.session_id;
    }
    if (payload.hook_event_name === "SessionStart") return [...sessionEvent(payload.session_id), { type: "working" }];
    if (payload.hook_event_name === "Stop") return this.#readStop({ payload, waiting });
    if (payload.hook_event_name === "PreToolUse") {
      if (waiting) replyToHook(waiting.reply_file, writeDecision(payload, this.context.memo));
      return [];
    }
    if (this.#awaitsPrompt) {
      this.#heldCalls.push({ payload, waiting });
      return [];
    }
    // The rows come first, since any later event would say that a dialog has closed.
    const rows = waiting ? [...this.poll()] : [];
    return [...rows, ...this.#readFailureOrDialog({ payload, waiting })];
  }

  #readStop({ payload, waiting }: HookCall): TurnEvent[] {
    const { question, pending, unexplained } = this.#work.stop(payload, this.#inTurn && Boolean(waiting));
    if (waiting) replyToHook(waiting.reply_file, question);
    this.#stops++;
    this.#pending = pending;
    if (question || pending || this.#offers.awaitsAnswer) return [{ type: "resumes" }];
    const closing = { type: "closing", text: payload.last_assistant_message } as const;
    if (!unexplained) return [closing];
    return [
      { type: "warning", text: `the agent left this running in the background: ${namesOf(unexplained)}` },
      closing,
    ];
  }

  #readFailureOrDialog({ payload, waiting }: HookCall): TurnEvent[] {
    if (payload.hook_event_name === "StopFailure") {
      this.#failure = { event: apiFailure(payload.last_assistant_message, [payload.error]), at: Date.now() };
      return [];
    }
    if (payload.hook_event_name === "Notification") {
      const isDialog = DIALOG_NOTIFICATIONS.includes(payload.notification_type);
      return isDialog ? this.#announce(payload.message) : [];
    }
    const request = { tool: payload.tool_name, input: payload.tool_input };
    if (waiting) return this.#dialogs.open(request, waiting);
    const { kind, text } = questionFor("", request);
    return this.#announce(`a dialog about ${kind === "question" ? `${request.tool}: ` : ""}${text}`);
  }

  #announce(detail: string): TurnEvent[] {
    this.#notice = { event: { type: "needs-user", detail }, at: Date.now() };
    return [this.#notice.event];
  }

  *poll(): Generator<TurnEvent> {
    for (const row of this.#transcript?.newRows(claudeRow) ?? []) {
      if (!row.isSidechain && isSince(row.timestamp, this.context.since)) yield* this.#read(row);
      if (!this.#notice || !["user", "assistant"].includes(row.type)) continue;
      // The row of the call that a dialog is about can be flushed after the hook, and would pass for new work.
      if (isSince(row.timestamp, this.#notice.at)) this.#notice = undefined;
      else yield this.#notice.event;
    }
    if (!this.#awaitsPrompt) {
      for (const line of this.#log.newLines()) yield* readDebugLogLine(line, this.#enteredAt);
      for (const call of this.#heldCalls.splice(0)) yield* this.#readFailureOrDialog(call);
    }
    const status = this.#dialogs.areOpen && this.#status();
    if (status) yield* this.#dialogs.readStatus(status);
    if (this.#failure) return yield* this.#fail(this.#failure);
    if (this.#pending) return;
    const isRecorded = this.#stops === this.#recordedStops;
    const hasStopped = this.#stops > this.#endedStops && isRecorded && !this.#blocked && !this.#offers.awaitsAnswer;
    // The user can remove a report from the queue.
    if (hasStopped && (!this.#awaitsReport || this.#staysIdle())) {
      this.#endedStops = this.#stops;
      this.#queuedReports.clear();
      yield* this.#dialogs.close();
      yield this.#rows.failure ?? { type: "end" };
    } else if (this.#stops <= this.#recordedStops && !hasStopped && this.#staysIdle()) {
      yield { type: "needs-user", detail: "Claude Code is idle and has not finished the turn" };
    }
  }

  *#fail({ event, at }: { event: FailureEvent; at: number }): Generator<TurnEvent> {
    if (!this.#rows.apiError && Date.now() - at < FAILURE_ROW_MS) return;
    this.#failure = this.#pending = undefined;
    this.#endedStops = this.#stops;
    yield* this.#rows.stopped();
    this.#showsLimitMenu = this.#rows.apiError?.cause === "usage_limit";
    yield this.#rows.apiError ?? event;
  }

  #followReports(row: ClaudeRow): void {
    const isQueued = row.operation === "enqueue";
    for (const id of reportedTasks(row)) isQueued ? this.#queuedReports.add(id) : this.#queuedReports.delete(id);
  }

  *#read(row: ClaudeRow): Generator<TurnEvent> {
    this.#followReports(row);
    yield* this.#dialogs.readRow(row);
    if (row.type === "user") yield* this.#readUser(row);
    for (const { text } of steerIn(row)) yield steerEvent(text);
    yield* this.#rows.read(row);
    if (row.type === "assistant" && row.message.id !== this.#countedMessage) {
      this.#countedMessage = row.message.id;
      yield* messageUsage(row.message.usage, row.message.model);
    }
    const id = row.message.content[0]?.tool_use_id;
    const tool = this.#rows.toolOf(id);
    // On a resume, Claude gives a kind of denial to the call that its last process left unfinished.
    const isRefused = row.toolDenialKind && row.toolDenialKind !== "interrupted";
    if (isRefused && tool !== QUESTION_TOOL) yield { type: "denied", tool, id };
    if (row.attachment.type === "prompt_as_file") {
      const hint = "put long material in a file and name it in the request";
      yield { type: "failure", message: "Claude Code found the request too long, and sent only its two ends", hint };
    } else if (row.subtype === "stop_hook_summary") {
      this.#recordedStops++;
      this.#blocked = Object.values(objectionsIn(row)).includes(true);
      this.#awaitsReport = this.#queuedReports.size > 0;
      if (this.#blocked || this.#awaitsReport) yield { type: "resumes" };
      if (!this.#blocked && this.#pending) yield { type: "pending", detail: namesOf(this.#pending) };
    } else if (row.subtype === "turn_duration" && !this.#pending) {
      this.#blocked = false;
      if (this.#stops === 0) yield { type: "closing" };
    }
  }

  *#readUser(row: ClaudeRow): Generator<TurnEvent> {
    const { origin, message } = row;
    const text = message.content[0]?.text ?? "";
    if (text.startsWith("[Request interrupted by user")) {
      this.#pending = undefined;
      yield* this.#dialogs.close();
      yield failureEvent("the turn was interrupted in the window, or a tool was refused there");
    }
    if (origin.kind) this.#showsLimitMenu = false;
    if (origin.kind === "plugin" && this.#awaitsPrompt) yield* this.#closeEarlierTurns(row);
    if (origin.kind === "human" || (origin.kind === "plugin" && !this.#steered)) yield { type: "prompt", text };
    else if (origin.kind === "plugin") yield steerEvent(text);
  }

  /** A sent prompt can queue behind a turn that the user has just typed, whose failure or end must not count for it. */
  *#closeEarlierTurns({ promptId, timestamp }: ClaudeRow): Generator<TurnEvent> {
    this.#awaitsPrompt = false;
    this.#enteredAt = Date.parse(timestamp);
    this.#endedStops = this.#recordedStops;
    for (const call of this.#heldCalls.splice(0)) {
      if (call.payload.prompt_id === promptId) this.#heldCalls.push(call);
      else yield* this.#readFailureOrDialog(call);
    }
    this.#failure = this.#notice = undefined;
    yield* this.#dialogs.close();
  }

  /** Esc before any output leaves no hook call and no row. Only Claude's status file shows it. */
  #staysIdle(): boolean {
    if (!this.#session || Date.now() - this.#statusReadAt < STATUS_INTERVAL_MS) return false;
    this.#statusReadAt = Date.now();
    const idle = this.#status()?.status === "idle";
    const stays = idle && this.#wasIdle;
    this.#wasIdle = idle;
    return stays;
  }

  #status(): EventOf<typeof claudeStatus> | undefined {
    const folder = join(this.context.memo.home, "sessions");
    return namesIn(folder).map((name) => claudeStatus(parseJson(peekText(join(folder, name))))).find((status) =>
      status && status.sessionId === this.#session && status.startedAt >= this.context.since
    );
  }
}

/** The events of one line of the interface's debug log, which notes each failed attempt at an API call. */
function readDebugLogLine(line: string, since: number): TurnEvent[] {
  const [, time, attempt, attempts, status, said] =
    /^(\S+) \[ERROR\] API error \(attempt (\d+)\/(\d+)\): (\d{3})?(.*)/.exec(line) ?? [];
  if (!attempt || !isSince(time, since)) return [];
  const words = valueAt(parseRow(said.slice(said.indexOf("{"))), "error", "message") ??
    said.replace(/^(\s|undefined|\d{3})+/, "");
  const reason = [status, words].filter(Boolean).join(" ");
  if (isRejectedKey(Number(status), Number(attempt))) return [rejectedKey(reason)];
  // Other client errors are final, and StopFailure reports them.
  return /^4(?!08|09|29)/.test(status) ? [] : [retryEvent(reason, Number(attempt), Number(attempts))];
}
