import { join } from "node:path";
import { valueAt } from "../../base/json.ts";
import type { TranscriptPlace } from "../../launch/readers.ts";
import {
  cutAnswer,
  type FailureEvent,
  failureEvent,
  filteredAnswer,
  sessionEvent,
  type TurnEvent,
  usageEvent,
} from "../../turn/events.ts";
import { BackgroundWork, SEND_BACK } from "../common/background-work.ts";
import { Endings } from "../common/endings.ts";
import type { HookCall } from "../common/hooks.ts";
import { isSince, Transcript } from "../common/transcript.ts";
import { type CopilotEvent, copilotEvent } from "./events.ts";
import { copilotHome } from "./footprint.ts";
import { messageReader } from "./messages.ts";
import { PLACEHOLDER } from "./plugin.ts";

/** How the result of a shell tool ends. Nothing else in the log says that a command goes on. */
const SHELL_RUNS =
  /<command (?:started in [\w ]*background with shellId: (.+?)>|with (?:shellId|id): (.+?) is still running)/;
const SHELL_ENDED = /<(?:detached command with )?shellId: (.+?) completed|<command with id: (.+?) stopped>/;

/** What Copilot puts around a prompt for its model. */
const ADDITIONS =
  /^<current_datetime>.*\n\n|(\n\n<system_reminder>\n(?:(?!<system_reminder>)[^])*<\/system_reminder>)+$/g;

const PART_MISSING: FailureEvent = {
  ...cutAnswer("the limit on output tokens; Copilot went on, but its log has only the last part"),
  hint: "the window has the whole answer, and --run-mode background joins the parts",
};

const NOT_HANDED_OVER: FailureEvent = {
  type: "failure",
  message: "Copilot did not run the hook that gives its interface the request",
  hint: "a policy may forbid hooks; --run-mode background needs none",
};

/**
 * Follows a session's own log, from the time `since`. The log has no closing row. A turn ends at a message that calls no
 * tool or, with `hasHooks`, once the agentStop hooks have let that message stand. A hook's `hook.end` row is
 * lost if Copilot reloads its plugins meanwhile, as it does at its start in a project that enables one.
 */
export class SessionLog {
  readonly work = new BackgroundWork("read_bash, read_powershell or read_agent");
  /** Why the last model call's message is not whole, if it is not. */
  cut?: FailureEvent;
  /** The running commands that keep Copilot's process from exiting. */
  readonly attached = new Set<string>();
  /** The log is written late, so a stop's hook can call before the log shows the work ahead of that stop. */
  #stops = { held: 0, logged: 0 };
  #endings = new Endings(this.work);
  #readMessage = messageReader();
  #file: Transcript;
  /** The arguments of the calls in the last message, by their ids. */
  #calls = new Map<string, unknown>();
  /** The last model call wrote no message, because it reached the token limit. */
  #dropped = false;
  #missesPart = false;
  #isFinal = false;
  #inTurn = false;
  #handoff = "";
  /** The words with which an agentStop hook has just sent Copilot back. */
  #feedback?: string;

  constructor(home: string, private session: string, private since: number, private hasHooks: boolean) {
    this.#file = new Transcript(join(home, "session-state", session, "events.jsonl"));
  }

  *newEvents(): Generator<TurnEvent> {
    for (const row of this.#file.newRows(copilotEvent)) {
      if (!isSince(row.timestamp, this.since)) continue;
      this.#trackWork(row);
      // A subagent's dialog waits for the user as the main agent's does.
      if (row.type === "permission.requested") yield { type: "needs-user", detail: "an approval of a tool" };
      else if (row.type === "permission.completed") yield { type: "working" };
      else if (!row.agentId && !row.data.parentToolCallId) yield* this.#read(row);
    }
  }

  holdStop(call: HookCall): void {
    this.#stops.held++;
    this.work.holdStop(call);
  }

  /** Decides on the held stop, once the log has come as far as that. */
  decideStop(): TurnEvent[] {
    return this.#stops.logged >= this.#stops.held ? this.work.decide([{ type: "closing" }]) : [];
  }

  #read(row: CopilotEvent): TurnEvent[] {
    const { type, data } = row;
    switch (type) {
      case "user.message":
        // Copilot stores its own automatic prompts as user messages too.
        return data.source && data.source !== "user" ? [] : this.#userMessage(data);
      case "session.usage_record": {
        const { finishReason, contentFilterTriggered, inputTokens, outputTokens } = data.usage;
        this.#missesPart ||= this.#dropped;
        this.#dropped = finishReason === "length";
        const isFiltered = contentFilterTriggered || finishReason === "content_filter";
        this.cut = isFiltered ? filteredAnswer(finishReason) : this.#dropped ? cutAnswer() : undefined;
        return usageEvent([inputTokens], [outputTokens]);
      }
      case "assistant.message":
        this.#isFinal = data.toolRequests.length === 0;
        this.#calls = new Map(data.toolRequests.map((call) => [call.toolCallId, call.arguments]));
        this.#dropped = false;
        this.#missesPart &&= this.#isFinal;
        return this.#endings.note(this.#readMessage(row));
      case "assistant.turn_end": {
        const isFinal = this.#isFinal;
        this.#isFinal = false;
        if (!isFinal) return [];
        return this.hasHooks && !this.cut ? [{ type: "closing" }] : this.#verdict();
      }
      case "hook.start":
        if (data.hookType !== "agentStop") return [];
        this.#stops.logged++;
        // A reload can also keep Summon's hook from running, and then no more rows come.
        return this.work.holdsStop ? [{ type: "resumes" }] : [{ type: "resumes" }, { type: "closing" }];
      case "hook.end":
        if (data.hookType === "userPromptSubmitted") this.#handoff = data.output.modifiedPrompt;
        if (data.hookType !== "agentStop") return [];
        this.#feedback = data.output.decision === "block" ? data.output.reason : undefined;
        if (!this.hasHooks || this.cut) return [];
        // After several blocks in a row Copilot ends the turn all the same, and says nothing.
        return this.#feedback ? [{ type: "closing" }] : this.#verdict();
      case "abort":
        // Copilot writes this too when it is ended after its turn, with a server still running.
        return this.#inTurn
          ? [failureEvent("the turn was interrupted in the window, or a tool was refused there")]
          : [];
      default:
        return this.#readMessage(row);
    }
  }

  #userMessage({ content, transformedContent }: CopilotEvent["data"]): TurnEvent[] {
    const isFeedback = content.trim() === this.#feedback?.trim() || content.startsWith(SEND_BACK);
    this.#feedback = undefined;
    this.#inTurn = true;
    if (isFeedback) return [{ type: "resumes" }, ...this.#endings.sentBack(content)];
    this.#dropped = this.#missesPart = false;
    const text = content === PLACEHOLDER
      ? this.#handoff || transformedContent.replace(ADDITIONS, "") || content
      : content;
    const isMissing = content === PLACEHOLDER && !this.#handoff && text.split("\n").includes(PLACEHOLDER);
    this.#handoff = "";
    const begun = [...sessionEvent(this.session), ...this.#endings.note([{ type: "prompt", text }])];
    return isMissing ? [...begun, NOT_HANDED_OVER] : begun;
  }

  #verdict(): TurnEvent[] {
    this.#inTurn = false;
    return [...this.#endings.settle(), this.cut ?? (this.#missesPart ? PART_MISSING : { type: "end" })];
  }

  #trackWork({ type, data, agentId }: CopilotEvent): void {
    const input = this.#calls.get(data.toolCallId);
    if (type === "subagent.started" && data.executionMode === "background") {
      this.work.restart(agentId, "subagent", data.agentDisplayName);
    }
    if (type === "subagent.completed" || type === "subagent.failed") this.work.end(agentId);
    if (type === "system.notification" && !agentId) {
      this.work.report(data.kind.shellId || data.kind.agentId);
      this.attached.delete(data.kind.shellId);
    }
    if (type !== "tool.execution_complete" || !input) return;
    const subagent = valueAt(input, "agent_id");
    // The log does not say when a subagent has dealt with a further message, so the stop cannot be held for that.
    if (typeof subagent === "string" && valueAt(input, "message")) {
      this.work.restart(subagent, "command", "write_agent");
    } else if (typeof subagent === "string" && !/^Agent is still running/.test(data.result.content)) {
      this.work.report(subagent);
    }
    const lastLine = data.result.content.trimEnd().split("\n").at(-1)!;
    const [running, ended] = [SHELL_RUNS, SHELL_ENDED].map((pattern) => pattern.exec(lastLine)?.slice(1).find(Boolean));
    const command = valueAt(input, "command");
    if (running && typeof command === "string") {
      this.work.restart(running, "command", command);
      if (!lastLine.includes("detached")) this.attached.add(running);
    }
    if (ended) this.work.report(ended);
    this.attached.delete(ended ?? "");
  }
}

export function readHistory(context: TranscriptPlace): TurnEvent[] {
  return [...new SessionLog(copilotHome(context), context.session, 0, false).newEvents()];
}
