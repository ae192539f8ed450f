import type { Host } from "../../base/host.ts";
import { whenAborted } from "../../base/abort.ts";
import { type PostedRun, postTurn } from "../../conversation/client.ts";
import { Owner } from "../../conversation/owner.ts";
import { sendAnswer } from "../../runs/questions.ts";
import type { Outcome } from "../../turn/outcome.ts";
import type { Progress } from "../../turn/progress.ts";
import type { Listener } from "../results/listener.ts";
import { newRunId } from "../../runs/folder.ts";
import { RunResult } from "../results/result.ts";
import { prepareJob } from "./job.ts";
import type { RunnableRoute } from "./runnable-route.ts";

/** Takes a background turn in this process, so that its agent lives and dies with the caller. */
export async function runAttached(run: PostedRun, host: Host, { signal, notify, ask }: Listener): Promise<Outcome> {
  let asking: { id: string; closed: AbortController } | undefined;
  const onProgress = (progress: Progress): void => {
    notify?.({ type: "progress", record: run.record, progress });
    const question = progress.questions?.[0];
    if (!ask || question?.id === asking?.id) return;
    asking?.closed.abort();
    const closed = new AbortController();
    asking = question && { id: question.id, closed };
    if (question) {
      ask(question, closed.signal).then((reply) => closed.signal.aborted || sendAnswer(run, question.id, reply));
    }
  };
  const owner = new Owner(run.own!, run, host, { onProgress });
  if (signal?.aborted) owner.stop(signal.reason);
  else if (signal) whenAborted(signal).then(() => owner.stop(signal.reason));
  const outcome = await owner.serve();
  asking?.closed.abort();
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
