import { SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { openSession } from "../drivers/registry.ts";
import type { Protocol } from "../launch/protocol.ts";
import type { Outcome } from "../turn/outcome.ts";
import type { Progress } from "../turn/progress.ts";
import type { ClaimedRun } from "./claim.ts";
import { postGuard } from "./guard.ts";
import { Worker } from "./worker.ts";

/** Takes a run's turn out of sight, in this process. The signal ends it, with the agent. */
export async function takeBackgroundTurn(
  run: ClaimedRun,
  protocol: Protocol,
  host: Host,
  signal?: AbortSignal,
  onProgress?: (progress: Progress) => void,
): Promise<Outcome> {
  const worker = new Worker(run, run.plan, run.identity, onProgress);
  const session = await openSession(run.plan.driver, { protocol, onProcess: (pid) => worker.noteProcess(pid) });
  const abort = (): void => worker.abort(new SummonError("cancelled", `the run was cancelled by ${signal!.reason}`));
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const dismissGuard = postGuard(run.folder, host);
  try {
    return await worker.takeTurn(session);
  } finally {
    signal?.removeEventListener("abort", abort);
    await session.close();
    await dismissGuard();
  }
}
