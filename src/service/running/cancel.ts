import type { Host } from "../../base/host.ts";
import { abandonRun, settleRun } from "../../runs/cleanup.ts";
import { isUnfinished, type Run, unlessCollected } from "../../runs/folder.ts";
import { cancelledError, requestText } from "../../runs/stops.ts";
import { requestStop } from "../../conversation/client.ts";
import { interruptWindow, openWindows } from "../../conversation/windows.ts";
import { awaitRun } from "../../runs/waiting.ts";
import type { Outcome } from "../../turn/outcome.ts";
import { findConversation, findRun, handleOf } from "../../conversation/store.ts";
import { RunResult } from "../results/result.ts";
import { readConversation, runsOf } from "../../conversation/record.ts";

/** How long the worker gets to end the run itself. */
const PATIENCE_MS = 8000;

export interface Cancellation {
  run: string;
  /** `window_left`: only the wait has ended, and the agent goes on in its window. */
  state: "stopped" | "window_left" | "interrupted" | "had_ended";
  /** The same, as a sentence. */
  message: string;
}

/**
 * Ends a background agent, or the wait for a visible one. The run stays to be collected.
 * @throws {SummonError} when there is no such run.
 */
export async function cancelRun(word: string, host: Host): Promise<Cancellation> {
  const run = findRun(word, host);
  const queued = queuedBehind(run).map(({ record }) => record.id);
  const cancellation = await cancelOne(run, host);
  if (queued.length === 0 || cancellation.state === "had_ended") return cancellation;
  const rest = `the replies queued behind it go on (${queued.join(", ")}); cancel each by its id to stop it`;
  return { ...cancellation, message: `${cancellation.message}; ${rest}` };
}

/** Oldest first. A steer is no reply of its own. */
function queuedBehind({ folder, record }: Run): Run[] {
  const conversation = readConversation(folder.conversation);
  return (conversation ? runsOf(conversation) : []).filter(isUnfinished)
    .filter(({ record: { after, steers } }) => after?.includes(record.id) && !steers);
}

async function cancelOne(run: Run, host: Host): Promise<Cancellation> {
  const { id, steers } = run.record;
  const { word: waitWord } = new RunResult(run, {}, host);
  const subject = waitWord === id ? `run ${id}` : waitWord;
  const outcome = (await settleRun(run)).outcome ?? await stopRun(run);
  if (outcome && outcome.failure?.code !== "cancelled") {
    return {
      run: id,
      state: "had_ended",
      message: `${subject} had already ended; collect it with: summon wait ${waitWord}`,
    };
  }
  const isVisible = run.record.runMode === "visible";
  const cancelled = (rest: string): Cancellation => ({
    run: id,
    state: isVisible ? "window_left" : "stopped",
    message: `${subject} is cancelled${rest}`,
  });
  const words = outcome?.request ? `, and ${requestText(run.record, outcome.request)}` : "";
  if (steers) return cancelled(`${words}; the turn that it steers was not stopped`);
  if (outcome?.request === "unsent") return cancelled(words);
  return cancelled(
    isVisible ? "; its window stays open, and the agent in it was not stopped" : ", and its agent is stopped",
  );
}

/**
 * `cancel --interrupt`: stops the turn in a conversation's window, whoever began it, and leaves the window. A
 * background run is cancelled, which stops its agent anyway. The replies that are queued end too.
 * @throws {SummonError} when there is no such run or window.
 */
export async function interruptTurn(word: string, host: Host): Promise<Cancellation> {
  const { conversation, runId } = findConversation(word, host);
  const unfinished = runsOf(conversation).filter(isUnfinished);
  const running = unfinished.find(({ record }) => record.id === runId) ?? unfinished[0];
  const id = running ? running.record.worker ?? running.record.id : conversation.window?.id;
  const window = openWindows(conversation).find((window) => window.id === id);
  if (!window) {
    const run = running ?? findRun(word, host);
    // The newest goes first, so that none of them begins.
    for (const queued of queuedBehind(run).reverse()) await stopRun(queued);
    return await cancelOne(run, host);
  }
  const [run, place] = [running?.record.id ?? window.id, `the window of ${handleOf(conversation, host)}`];
  return await interruptWindow(window)
    ? {
      run,
      state: "interrupted",
      message: `the turn in ${place} is stopped, with its commands; the window stays open`,
    }
    : { run, state: "had_ended", message: `no turn is under way in ${place}` };
}

/** Returns the run's outcome, or undefined when the run's own caller has collected it already. */
async function stopRun(run: Run): Promise<Outcome | undefined> {
  await requestStop(run, "cancel");
  const state = await awaitRun(run, { until: Date.now() + PATIENCE_MS }).catch(unlessCollected);
  return !state || state.outcome ? state?.outcome : await abandonRun(run, cancelledError(run.record));
}
