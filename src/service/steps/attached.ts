import type { Host } from "../../base/host.ts";
import { whenAborted } from "../../base/abort.ts";
import { type PostedRun, postTurn } from "../../conversation/client.ts";
import { Owner } from "../../conversation/owner.ts";
import type { Outcome } from "../../turn/outcome.ts";
import { type Listener, progressReporter } from "../results/listener.ts";
import { newRunId } from "../../runs/folder.ts";
import { RunResult } from "../results/result.ts";
import { prepareJob } from "./job.ts";
import type { RunnableRoute } from "./runnable-route.ts";

/** Takes a background turn in this process, so that its agent lives and dies with the caller. */
export async function runAttached(run: PostedRun, host: Host, listener: Listener): Promise<Outcome> {
  const { signal } = listener;
  const onProgress = progressReporter(run, listener);
  const owner = new Owner(run.own!, run, host, { onProgress });
  if (signal?.aborted) owner.stop(signal.reason);
  else if (signal) whenAborted(signal).then(() => owner.stop(signal.reason));
  const outcome = await owner.serve();
  onProgress();
  return outcome;
}

/**
 * Takes one background turn of which nothing is kept.
 * @throws {SummonError} when it cannot start.
 */
export async function runUnremembered(runnable: RunnableRoute, request: string, signal: AbortSignal): Promise<Outcome> {
  const { host } = runnable;
  const { job, record } = await prepareJob(runnable, request);
  const config = { ...job.config, defaults: { ...job.config.defaults, remember: false } };
  const run = await postTurn({ id: newRunId(), job: { ...job, config }, record: { ...record, attached: true } }, host);
  const outcome = await runAttached(run, host, { signal });
  new RunResult(run, { outcome }, host).delivered();
  return outcome;
}
