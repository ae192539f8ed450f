import { join } from "node:path";
import { objectAt, parseJson } from "../../base/json.ts";
import type { TranscriptPlace } from "../../launch/readers.ts";
import { namesIn } from "../../os/files.ts";
import { failureEvent, isVerdict, type TurnEvent, usageEvent } from "../../turn/events.ts";
import { toolEvent, toolResult } from "../common/tools.ts";
import { Transcript } from "../common/transcript.ts";
import { codexRow, type Row } from "./events.ts";
import { codexHome } from "./footprint.ts";
import { answerEvents, isToolCall, kindOf } from "./items.ts";

type Payload = Row["payload"];

/** How the output of a failed call begins. A command's own text comes after the "Output:" line. */
const FAILED_OUTPUT =
  /^(?:(?!Output:).*\n)*?(?:Process exited with code|Exit code:) -?[1-9]|^(?:aborted|unsupported|[\w ]+ (?:failed|rejected))/;

/** The tool with which Codex's default model runs JavaScript, which in turn calls the other tools. */
const SCRIPT_TOOL = "exec";
const SANDBOXED_TOOLS = /\b(exec_command|shell_command|apply_patch)\b/;
const COMPLETES_GOAL = /update_goal[^]*["'`]complete["'`]/;

/** Reads a thread's transcript. */
export function readHistory(context: TranscriptPlace): TurnEvent[] {
  const history = new History();
  const root = join(codexHome(context), "sessions");
  for (const row of rowsOf(root, findThread(root, context.session))) history.add(row);
  return history.events;
}

/** Whether the model tried to run a command or to apply a patch since the last prompt in this transcript. */
export function lastTurnUsedSandbox(file?: string): boolean {
  let used = false;
  for (const { payload: { type, name, input, item } } of file ? new Transcript(file).newRows(codexRow) : []) {
    if (item.type === "UserMessage") used = false;
    used ||= type.endsWith("_call") && SANDBOXED_TOOLS.test(name === SCRIPT_TOOL ? input : name);
  }
  return used;
}

/** Turns rows into events. A task is one turn of Codex's, and one with no prompt continues the turn before it. */
class History {
  readonly events: TurnEvent[] = [];
  /** A typed /compact is a task with no prompt and no message. How it ends says nothing about the turn before it. */
  #isTurn = false;
  #hasPrompt = false;
  /** The objective that the user has set with /goal, until its first task. */
  #typedGoal?: string;
  /** A transcript has no row for the end of a goal, only the model's call that completes it. */
  #hasOpenGoal = false;
  /** The ids of the calls that the model made itself. Any other tool item comes from a script. */
  #directCalls = new Set<string>();
  /** The scripts that no tool item has come from, by call id. Those are shown as they were written. */
  #silentScripts = new Map<string, string>();

  add({ type, payload }: Row): void {
    for (const event of this.#eventsOf(payload.type || type, payload)) {
      this.#isTurn ||= ["prompt", "message", "tool"].includes(event.type);
      if (this.#isTurn || !isVerdict(event)) this.events.push(event);
    }
  }

  #startTask(isForGoal: boolean): TurnEvent[] {
    const typed = this.#typedGoal;
    this.#typedGoal = undefined;
    // A message that comes during a goal's task is a steer.
    this.#isTurn = this.#hasPrompt = isForGoal;
    if (!isForGoal) return [];
    this.#hasOpenGoal = true;
    return [typed ? { type: "prompt", text: `/goal ${typed}` } : { type: "superseded" }];
  }

  #eventsOf(type: string, payload: Payload): TurnEvent[] {
    const { call_id: id, name, input, goal } = payload;
    if (name === "goal_objective") this.#hasOpenGoal = true;
    if (COMPLETES_GOAL.test(name + input + payload.arguments)) this.#hasOpenGoal = false;
    switch (type) {
      case "task_started":
        return this.#startTask(payload.turn_attribution.turn_trigger === "goal");
      case "thread_goal_updated":
        this.#typedGoal = goal.status === "active" ? goal.objective : undefined;
        return [];
      case "item_completed":
        return this.#itemEvents(payload.item);
      case "function_call":
      case "custom_tool_call":
        if (name === SCRIPT_TOOL) return this.#silentScripts.set(id, input), [];
        this.#directCalls.add(id);
        return [toolEvent(name, id, input || parseJson(payload.arguments))];
      case "function_call_output":
      case "custom_tool_call_output": {
        const command = this.#silentScripts.get(id);
        this.#silentScripts.delete(id);
        const result = toolResult(id, FAILED_OUTPUT.test(payload.output[0]?.text ?? ""));
        return command ? [toolEvent(SCRIPT_TOOL, id, { command }), result] : this.#directCalls.has(id) ? [result] : [];
      }
      case "token_usage_record":
        return usageEvent([payload.usage.input_tokens], [payload.usage.output_tokens]);
      case "turn_context":
        return usageEvent([0], [0], { model: payload.model });
      case "turn_aborted":
        return [failureEvent("the turn was interrupted")];
      case "task_complete":
        if (payload.error.message) return [failureEvent(payload.error.message)];
        return [this.#hasOpenGoal ? failureEvent("Codex has not finished its goal") : { type: "end" }];
      default:
        return [];
    }
  }

  /** An item has a message as the user saw it, without the markup that the model's own text can hold. */
  #itemEvents(item: Payload["item"]): TurnEvent[] {
    const text = item.text || item.content.map((part) => part.text).join("");
    if (item.type === "UserMessage") {
      const type = this.#hasPrompt ? "steer" : "prompt";
      if (type === "prompt") this.#hasOpenGoal = false;
      this.#hasPrompt = true;
      return [{ type, text }];
    }
    if (!isToolCall(item)) return answerEvents({ ...item, text });
    // A command can end after the last message or an interrupt, and a `tool` event would say that the turn went on.
    const isAfterEnd = this.#silentScripts.size === 0 && this.#followsEnd();
    if (this.#directCalls.has(item.id) || isAfterEnd) return [];
    this.#silentScripts.clear();
    const { id, command, query, changes, status } = item;
    const path = item.path || Object.keys(objectAt(changes)).join(", ");
    // A command is a shell with its flags, and then the script.
    const call = toolEvent(item.tool || kindOf(item), id, item.arguments ?? { command: command.at(-1), query, path });
    return [call, toolResult(id, status === "failed" || status === "declined")];
  }

  #followsEnd(): boolean {
    const last = this.events.findLast(({ type }) => ["message", "tool", "failure"].includes(type));
    return last?.type === "failure" || (last?.type === "message" && !last.label);
  }
}

/** The file of a fork, or of a thread whose prompt the user has edited, refers to another file for its earlier rows. */
function* rowsOf(root: string, file?: string, endOrdinal = Infinity): Generator<Row> {
  for (const row of file ? new Transcript(file).newRows(codexRow) : []) {
    if ((row.ordinal ?? 0) >= endOrdinal) return;
    // Despite its name, this is the id with which that file's name ends.
    const { thread_id: base, end_ordinal_exclusive: end } = row.payload.history_base;
    if (base) yield* rowsOf(root, findNewest(root, (name) => name.endsWith(`${base}.jsonl`)), end);
    else yield row;
  }
}

/** A thread's current transcript in Codex's `sessions` folder. */
export function findThread(root: string, thread: string): string | undefined {
  return findNewest(
    root,
    (name) => name.endsWith(".jsonl") && [".", "_"].some((next) => name.includes(`-${thread}${next}`)),
  );
}

/**
 * There is a folder for each year, month and day. A file is named rollout-TIME-THREAD.jsonl, and each edit of a prompt
 * starts a new one, rollout-TIME-THREAD_FILE.jsonl.
 */
function findNewest(folder: string, matches: (name: string) => boolean, depth = 3): string | undefined {
  for (const name of namesIn(folder).toReversed()) {
    const path = join(folder, name);
    const found = depth > 0 ? findNewest(path, matches, depth - 1) : matches(name) && path;
    if (found) return found;
  }
}
