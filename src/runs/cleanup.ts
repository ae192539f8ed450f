// Ends the runs that their workers cannot end.
import { guard as attempt } from "radashi";
import type { SummonError } from "../base/errors.ts";
import { markerOf } from "../launch/environment.ts";
import { killLeftoverProcesses } from "../os/process-tree.ts";
import type { Outcome } from "../turn/outcome.ts";
import { FeedReader } from "./feed.ts";
import { type Run, RunFolder, unfinishedRuns, unknownRun, unlessCollected } from "./folder.ts";
import { withdrawTrust } from "./lent-trust.ts";
import { type RunState, START_MS, stateOf } from "./state.ts";
import { stoppedOutcome } from "./stops.ts";
import { Worker } from "./worker.ts";

/**
 * `stateOf`, and a run that cannot end by itself is abandoned.
 * @throws {SummonError} when another process has collected the run.
 */
export async function settleRun(run: Run, feed?: FeedReader): Promise<RunState> {
  const { folder } = run;
  const hadJob = folder.has("job");
  const { problem, ...state } = stateOf(run, feed);
  if (state.outcome && !problem) return state;
  if (!folder.has("run")) throw unknownRun(folder.id);
  if (!problem) return state;
  // A late worker may have taken the run during the check.
  if (hadJob && !folder.claimJob() && Worker.of(run).isAlive()) return await settleRun(run, feed);
  return { ...state, outcome: await abandonRun(run, problem, hadJob) };
}

/**
 * Ends a run without its worker: stops a background agent, and stores the cause. `hadJob` says that no worker took it.
 */
export async function abandonRun(run: Run, error: SummonError, hadJob = false): Promise<Outcome> {
  const { folder, record } = run;
  const worker = Worker.of(run);
  if (!worker.isAlive()) await clearDeadWorker(worker);
  else if (record.runMode === "background" && worker.id === record.id) await endAgentOf(worker, Date.now());
  const feed = new FeedReader(folder);
  feed.read();
  const { state, sessionId } = feed.progress;
  const outcome = folder.read("outcome") ??
    stoppedOutcome(run, error, hadJob || state === "queued" ? "unsent" : "unconfirmed", sessionId);
  attempt(() => folder.write("outcome", outcome));
  return outcome;
}

/** Ends what a killed worker has left running, and removes its files. It is known to have lived until `seenAt`. */
export async function clearDeadWorker(worker: Worker, seenAt = worker.seenAt): Promise<void> {
  await endAgentOf(worker, seenAt);
  const ledger = worker.read()?.ledger;
  if (ledger) await withdrawTrust(ledger, worker.id);
  worker.remove();
}

/** Clears away a conversation's dead workers, and ends the runs that were theirs. */
export async function settleConversation(conversation: string): Promise<void> {
  for (const worker of Worker.all(conversation)) if (!worker.isAlive()) await clearDeadWorker(worker);
  for (const run of unfinishedRuns(conversation)) await settleRun(run).catch(unlessCollected);
  // A command that was killed while it posted a turn can leave a job without its run.
  for (const folder of RunFolder.all(conversation)) {
    if (!folder.has("run") && Date.now() - (folder.changedAt("job") ?? Date.now()) > START_MS) folder.discard();
  }
}

async function endAgentOf(worker: Worker, seenAt: number): Promise<void> {
  const record = worker.read();
  if (record) await killLeftoverProcesses(markerOf(worker.id), record.agent, seenAt, record.commands);
}
