// What a run's files and its worker's lock say about the run. Nothing here changes anything.
import { RERUN_WITH_APPROVAL, SummonError } from "../base/errors.ts";
import { parseDetachedLog } from "../os/detached.ts";
import { statOf } from "../os/files.ts";
import { peekText } from "../os/text.ts";
import { failedOutcome, type Outcome } from "../turn/outcome.ts";
import { advance, finish, type Progress } from "../turn/progress.ts";
import { FeedReader } from "./feed.ts";
import type { Run } from "./folder.ts";
import { workerDiedError } from "./stops.ts";
import { Worker } from "./worker.ts";

export interface RunState {
  /** `progress.state` names the state. */
  progress: Progress;
  /** When the agent last did something. */
  activeAt?: number;
  /** There once the run has ended. */
  outcome?: Outcome;
  /** Why the run cannot end by itself. Its outcome is then not stored yet, and its agent may still be running. */
  problem?: SummonError;
}

/** How long a worker may take to start, and how long after its launcher has exited 0. */
export const START_MS = 60_000;
const AFTER_EXIT_MS = 5000;

/** A caller that asks repeatedly passes its own `feed`, so that the feed is not read from its start each time. */
export function stateOf(run: Run, feed = new FeedReader(run.folder)): RunState {
  const { folder } = run;
  const problem = folder.has("outcome") ? undefined : problemOf(run);
  feed.read();
  const { progress, activeAt } = feed;
  // Read after the check, because a worker that has just exited stored its outcome first.
  const outcome = folder.read("outcome");
  if (outcome) return { progress: finish(progress, outcome), activeAt: outcome.endedAt, outcome };
  if (problem) {
    const outcome = failedOutcome(problem, progress.sessionId);
    return { progress: finish(progress, outcome), activeAt: outcome.endedAt, outcome, problem };
  }
  // The feed ends just before the outcome is stored. Until then the run has not ended for anyone who waits.
  const hasEnded = ["answered", "failed", "died"].includes(progress.state);
  const current: Progress = hasEnded ? { ...progress, state: "working", activity: "working" } : progress;
  const detail = `the turn is over, but ${folder.path} has no room for its result: free some space`;
  return { progress: folder.has("full") ? advance(current, { type: "needs-user", detail }) : current, activeAt };
}

/** Whether a worker lives, or is about to. */
export function isAvailable(worker: Worker): boolean {
  const first = worker.firstRun.has("job") ? worker.firstRun.open() : undefined;
  return (first !== undefined && !startProblem(first)) || worker.isAlive();
}

/** A worker takes its lock before it takes a job, so the job is looked for first. */
function problemOf(run: Run): SummonError | undefined {
  const worker = Worker.of(run);
  const hasJob = run.folder.has("job");
  if (hasJob ? isAvailable(worker) : worker.isAlive()) return undefined;
  const { folder, record } = run.folder.open() ?? run;
  // That worker can have passed the run on, and exited.
  if ((record.worker ?? record.id) !== worker.id) return undefined;
  if (!hasJob) return workerDiedError(record);
  if (!record.worker) return startProblem({ folder, record });
  return record.runMode === "background"
    ? new SummonError("worker_died", "the steered turn's worker ended before it took the reply", "reply again")
    : new SummonError(
      "window_closed",
      "the window was closed before it took the reply",
      "reply again, for a new window",
    );
}

/** Why the worker that was started for a run will never take it, if that is so. */
function startProblem({ folder, record }: Run): SummonError | undefined {
  const { output, exitCode } = parseDetachedLog(peekText(folder.launcherLog) ?? "");
  const sinceExit = Date.now() - (statOf(folder.launcherLog)?.mtime?.getTime() ?? Date.now());
  const exited = exitCode !== undefined && (exitCode !== 0 || (!record.returnsAtOnce && sinceExit > AFTER_EXIT_MS));
  if (!exited && Date.now() - (folder.changedAt("job") ?? Date.now()) < START_MS) return undefined;
  const what = exitCode === undefined
    ? "did not start the run in time"
    : `exited with code ${exitCode} without starting the run`;
  const said = output ? `: ${output.slice(-2000)}` : "";
  if (!record.terminal) return new SummonError("worker_died", `the worker ${what}${said}`, RERUN_WITH_APPROVAL);
  const suspect = record.terminal === "tmux" ? "tmux's configuration" : "the display";
  const hint =
    `you can check ${suspect}, or choose another --terminal or --run-mode background; ${RERUN_WITH_APPROVAL}`;
  return new SummonError("terminal_failed", `${record.terminal} ${what}${said}`, hint);
}
