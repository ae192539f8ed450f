import { dirname } from "node:path";
import { loadProtocol } from "../agents/registry.ts";
import { SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { openSession } from "../drivers/registry.ts";
import { withTerminalOf } from "../launch/environment.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Screen } from "../launch/session.ts";
import { RunFolder } from "../runs/folder.ts";
import { type RunRecord, workerRecord } from "../runs/record.ts";
import { storeOutcome, Worker } from "../runs/worker.ts";

/** A worker's side of the front that runs it. */
export interface WorkerFront {
  /** The screen of this process's window. */
  openScreen(run: RunRecord, plan: LaunchPlan): Screen;
  /** Calls back for each signal that asks this process to stop. */
  onStopSignal(listener: (signal: string) => void): void;
}

/**
 * Works on a run that was dispatched to this process and, in a window, stays until the user is done with it.
 * @throws {SummonError} when the run has been started or given up already.
 */
export async function workOnRun(path: string, host: Host, front: WorkerFront): Promise<void> {
  const run = RunFolder.open(dirname(path), new RunFolder(path).id);
  const { folder, record } = run;
  const identity = workerRecord();
  const plan = folder.read("plan");
  if (plan) folder.write("worker", identity);
  if (!plan || !folder.claimPlan()) {
    throw new SummonError("unknown_run", `run ${record.id} has been started or given up already`);
  }
  const screen = plan.view === "none" ? undefined : front.openScreen(record, plan);
  if (screen) plan.env = withTerminalOf(host.env, plan.env);
  const worker = new Worker(run, plan, identity);
  const stop = new AbortController();
  const stopped = new Promise((resolve) => stop.signal.addEventListener("abort", resolve));
  front.onStopSignal((signal) => {
    // Ctrl-C in an agent's own interface is meant for that agent.
    if (signal === "SIGINT" && plan.view === "interface") return;
    worker.abort(
      screen && signal !== "SIGINT"
        ? new SummonError("window_closed", "the window was closed before the turn ended")
        : new SummonError("cancelled", `the run was cancelled by ${signal}`),
    );
    stop.abort();
  });

  const protocol = await loadProtocol(plan.protocol);
  const session = await openSession(plan.driver, { protocol, screen, onProcess: (pid) => worker.noteProcess(pid) });
  const outcome = await worker.takeTurn(session);
  await storeOutcome(folder, outcome);
  if (screen) await Promise.race([session.linger(outcome, stop.signal), stopped]);
  await session.close();
  folder.release();
}
