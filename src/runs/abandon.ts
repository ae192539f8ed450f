import type { SummonError } from "../base/errors.ts";
import { removeScratch } from "../drivers/scratch.ts";
import { markerOf } from "../launch/environment.ts";
import { attempt } from "../os/attempt.ts";
import { endProcessTree } from "../os/process-tree.ts";
import { isProcess, listProcesses } from "../os/processes.ts";
import { failedOutcome, type Outcome } from "../turn/outcome.ts";
import type { Run } from "./folder.ts";
import { retireWindow } from "./windows.ts";

/** Ends a run in its worker's stead: stops a background agent, deletes the request and keys, and stores the cause. */
export async function abandonRun({ folder, record }: Run, error: SummonError): Promise<Outcome> {
  const worker = folder.read("worker");
  folder.claimPlan();
  const windowLives = record.runMode === "visible" && error.code !== "worker_died";
  const sessionFolder = folder.beside(record.window ?? folder.id);
  if (worker ? !windowLives : record.window === record.id) retireWindow(sessionFolder);
  if (worker && !windowLives) {
    const agent = worker.agent && Deno.build.os === "windows" && (await listProcesses())?.find(isProcess(worker.agent));
    await endProcessTree(markerOf(sessionFolder.id), agent ? agent.pid : undefined);
    removeScratch(sessionFolder);
    if (sessionFolder.id !== folder.id) sessionFolder.release();
  }
  const outcome = failedOutcome(error, worker?.progress.sessionId);
  attempt(() => folder.write("outcome", outcome));
  return outcome;
}
