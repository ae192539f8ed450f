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
  let dismissGuard: (() => void) | undefined;
  const onProcess = (pid: number): void => {
    worker.noteProcess(pid);
    dismissGuard ??= postGuard(run.folder, host);
  };
  const session = await openSession(run.plan.driver, { protocol, onProcess });
  const abort = (): void => worker.abort(new SummonError("cancelled", `the run was cancelled by ${signal!.reason}`));
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return await worker.takeTurn(session);
  } finally {
    signal?.removeEventListener("abort", abort);
    await session.close();
    dismissGuard?.();
  }
}
