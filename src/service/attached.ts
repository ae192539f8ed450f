import { SummonError } from "../base/errors.ts";
import { openSession } from "../drivers/registry.ts";
import type { Protocol } from "../launch/protocol.ts";
import { workerRecord } from "../runs/record.ts";
import { Worker } from "../runs/worker.ts";
import type { Listener } from "./listener.ts";
import { inRunFolder, type PreparedRun } from "./preparation.ts";
import { RunResult } from "./result.ts";

/** Runs a background agent from this process, so that it lives and dies with the caller. */
export async function runAttached(
  run: PreparedRun,
  protocol: Protocol,
  { signal, notify }: Listener,
): Promise<RunResult> {
  const { folder, record, plan } = run;
  const identity = workerRecord();
  await inRunFolder(folder, () => folder.write("worker", identity));
  const worker = new Worker(run, plan, identity, (progress) => notify?.({ type: "progress", record, progress }));
  const session = await openSession(plan.driver, { protocol, onProcess: (pid) => worker.noteProcess(pid) });
  const abort = (): void => worker.abort(new SummonError("cancelled", `the run was cancelled by ${signal!.reason}`));
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return new RunResult(run, { outcome: await worker.takeTurn(session) });
  } finally {
    signal?.removeEventListener("abort", abort);
    await session.close();
  }
}
