import { RERUN_WITH_APPROVAL, SummonError } from "../base/errors.ts";
import { parseDetachedLog } from "../os/detached.ts";
import { statOf } from "../os/files.ts";
import { isProcess, listProcesses } from "../os/processes.ts";
import { peekText } from "../os/text.ts";
import type { Outcome } from "../turn/outcome.ts";
import { advance, type Progress, STARTING } from "../turn/progress.ts";
import { abandonRun } from "./abandon.ts";
import { type Run, type RunFolder, unknownRun } from "./folder.ts";
import { type RunRecord, timeoutError, workerDiedError, type WorkerRecord } from "./record.ts";
import { isOpen } from "./windows.ts";

export type RunState = { outcome: Outcome } | { outcome?: undefined; progress: Progress };

/** A worker with a fresher pulse is taken to be alive without a look at the process list. */
const STALE_PULSE_MS = 2500;
/** Where processes cannot be listed, the pulse alone decides. */
const DEAD_PULSE_MS = 15_000;
/** How long a worker may take to start, and how long after its launcher has exited 0. */
const START_MS = 60_000;
const AFTER_EXIT_MS = 5000;
/** A worker enforces the timeout itself. This much later, it is stuck. */
const OVERDUE_MS = 15_000;
/** The commands that can be a worker. */
const WORKING_COMMAND = / (run|reply|worker|doctor|compare|mcp)( |$)/;

/**
 * Where a run stands. One that can no longer end by itself is abandoned here, which ends the agent that it left.
 * With `certain`, a worker that died a moment ago is noticed too, at the cost of a look at the process list.
 * @throws {SummonError} when another process has collected it.
 */
export async function settleRun(run: Run, { certain = false } = {}): Promise<RunState> {
  const { folder, record } = run;
  const stored = folder.read("outcome");
  if (stored) return { outcome: stored };
  const worker = folder.read("worker");
  const error = worker ? await workerProblem(run, worker, certain) : await startProblem(folder, record);
  // The worker may have finished, and the run been collected, while this was looking.
  const outcome = error && folder.read("outcome");
  if (outcome) return { outcome };
  if (folder.changedAt("run") === undefined) throw unknownRun(record.id);
  if (error) return { outcome: await abandonRun(run, error) };
  const progress = worker?.progress ?? STARTING;
  if (folder.changedAt("full") === undefined) return { progress };
  const detail = `the turn is over, but ${folder.path} has no room for its result: free some space`;
  return { progress: advance(progress, { type: "needs-user", detail }) };
}

async function isAlive(folder: RunFolder, worker: WorkerRecord, certain: boolean): Promise<boolean> {
  const silence = Date.now() - (folder.changedAt("worker") ?? 0);
  if (!certain && silence < STALE_PULSE_MS) return true;
  const processes = await listProcesses();
  if (!processes) return silence < DEAD_PULSE_MS;
  // A change of the system's clock shifts start times, so a command line that names the run counts too.
  return processes.some((process) =>
    (isProcess(worker)(process) && WORKING_COMMAND.test(process.description)) ||
    (process.pid === worker.pid && process.description.includes(folder.id))
  );
}

async function workerProblem(
  { folder, record }: Run,
  worker: WorkerRecord,
  certain: boolean,
): Promise<SummonError | undefined> {
  if (!await isAlive(folder, worker, certain)) return workerDiedError(record);
  const overdue = Date.now() > worker.startedAt + record.timeoutMs + OVERDUE_MS &&
    folder.changedAt("full") === undefined;
  return overdue ? timeoutError(record) : undefined;
}

async function startProblem(folder: RunFolder, record: RunRecord): Promise<SummonError | undefined> {
  if (record.window && record.window !== record.id) return await postProblem(folder, folder.beside(record.window));
  const { output, exitCode } = parseDetachedLog(peekText(folder.launcherLog) ?? "");
  const sinceExit = Date.now() - (statOf(folder.launcherLog)?.mtime?.getTime() ?? Date.now());
  const exited = exitCode !== undefined && (exitCode !== 0 || (!record.returnsAtOnce && sinceExit > AFTER_EXIT_MS));
  if (!exited && Date.now() - record.startedAt < Math.min(START_MS, record.timeoutMs + OVERDUE_MS)) return undefined;
  // A worker announces itself before it claims the plan.
  if (!folder.claimPlan() && folder.read("worker")) return undefined;
  const what = exitCode === undefined
    ? "did not start the run in time"
    : `exited with code ${exitCode} without starting the run`;
  const said = output ? `: ${output.slice(-2000)}` : "";
  if (!record.terminal) return new SummonError("worker_died", `the worker ${what}${said}`, RERUN_WITH_APPROVAL);
  const hint =
    `the user can check the display, or choose another --terminal or --run-mode background; ${RERUN_WITH_APPROVAL}`;
  return new SummonError("terminal_failed", `${record.terminal} ${what}${said}`, hint);
}

/** A reply waits to be taken for as long as its window is there. */
async function postProblem(folder: RunFolder, window: RunFolder): Promise<SummonError | undefined> {
  const record = window.read("window");
  const fresh = Date.now() - (window.changedAt("window") ?? 0) < STALE_PULSE_MS;
  if (record && (fresh || await isOpen({ folder: window, record }))) return undefined;
  if (!folder.claimPlan() && folder.read("worker")) return undefined;
  return new SummonError(
    "window_closed",
    "the window was closed before it took the reply",
    "reply again, for a new window",
  );
}
