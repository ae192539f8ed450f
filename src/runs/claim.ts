import type { LaunchPlan } from "../launch/plan.ts";
import { attempt } from "../os/attempt.ts";
import type { Run, RunFolder } from "./folder.ts";
import { type WorkerRecord, workerRecord } from "./record.ts";

/** A run that this process alone works on. */
export interface ClaimedRun extends Run {
  plan: LaunchPlan;
  identity: WorkerRecord;
}

/** Takes a run's plan off the disk. Undefined when the run has been started or given up already. */
export function claimRun(folder: RunFolder): ClaimedRun | undefined {
  const [record, plan, identity] = [folder.read("run"), folder.read("plan"), workerRecord()];
  if (!record || !plan) return undefined;
  // Whoever finds the plan gone must find the worker there.
  attempt(() => folder.write("worker", identity));
  return folder.claimPlan() ? { folder, record, plan, identity } : undefined;
}
