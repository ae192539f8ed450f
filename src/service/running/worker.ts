import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { Owner } from "../../conversation/owner.ts";
import type { Screen } from "../../launch/session.ts";
import { runLogged } from "../../os/detached.ts";
import { clearDeadWorker, settleConversation } from "../../runs/cleanup.ts";
import { RunFolder } from "../../runs/folder.ts";
import { sessionFolder } from "../../runs/temp-folder.ts";
import { OwnWorker, Worker } from "../../runs/worker.ts";

/** What a worker needs from the CLI. */
export interface WorkerFront {
  /** The screen of this process's window. */
  openScreen(): Screen;
  /** Calls back for each signal that asks this process to stop. */
  onStopSignal(listener: (signal: string) => void): void;
}

/**
 * Takes the turn of a run that was dispatched to this process. In a window it then takes replies until the user is done.
 * @throws {SummonError} when another worker has the run, or it was abandoned.
 */
export async function runWorker(path: string, host: Host, front: WorkerFront): Promise<void> {
  const folder = new RunFolder(path);
  const [record, job] = [folder.read("run"), folder.read("job")];
  // The lock comes first, so that a process that finds the job gone also finds its worker alive.
  const hasWindow = record?.runMode === "visible";
  const own = record && job && new OwnWorker(folder, sessionFolder(job.tempRoot, folder.id), hasWindow);
  if (!own || !folder.claimJob()) {
    own?.retire();
    throw new SummonError("unknown_run", `run ${folder.id} has been started or given up already`);
  }
  const owner = new Owner(own, { folder, record, job }, host, { screen: hasWindow ? front.openScreen() : undefined });
  front.onStopSignal((signal) => owner.stop(signal));
  await owner.serve();
}

/** Runs the terminal that the environment names, and leaves its output and exit code in a run's folder. */
export function runLauncher(path: string, host: Host): Promise<void> {
  return runLogged(host.env, new RunFolder(path).launcherLog);
}

/** Ends the agent of a killed worker, withdraws its trust, and leaves that cause for `wait` in each of its runs. */
export async function endOrphanedRuns(path: string): Promise<void> {
  const { conversation, id } = new RunFolder(path);
  await clearDeadWorker(new Worker(conversation, id), Date.now());
  await settleConversation(conversation);
}
