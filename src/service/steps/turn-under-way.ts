// What a reply does about a turn of its conversation that is still under way: wait for it, steer it, or interrupt it.
import { SummonError } from "../../base/errors.ts";
import { settleRun } from "../../runs/cleanup.ts";
import { type Run, RunFolder, unlessCollected } from "../../runs/folder.ts";
import { post, workerFolderOf } from "../../runs/inbox.ts";
import { requestStop } from "../../runs/stopping.ts";
import { interruptWindow, type OpenWindow } from "../../runs/windows.ts";

export type Urgency = "steer" | "interrupt";

/**
 * The running turn among the runs ahead, if there is one.
 * @throws {SummonError} when it cannot be steered.
 */
export async function runToSteer(root: string, after: string[]): Promise<Run | undefined> {
  for (const run of runsOf(root, after)) {
    const state = await settleRun(run).catch(unlessCollected);
    if (!state || state.outcome || run.folder.has("steered")) continue;
    if (run.record.steerable) return run;
    const { executor, runMode, controlObstacle } = run.record;
    throw new SummonError(
      "unsupported",
      `executor "${executor}" cannot be steered ${
        controlObstacle ? `(${controlObstacle})` : `in ${runMode} mode`
      }, and nothing was sent`,
      "--interrupt stops the turn and then sends the words; a plain reply waits for the turn's end",
    );
  }
}

/** Offers the words of `run` to the turn that it steers. */
export function offerWords(run: Run, steered: Run, text: string): void {
  post(workerFolderOf(steered), { type: "steer", run: steered.record.id, from: run.record.id, text });
}

/**
 * Stops the turns ahead of a reply, the newest first, so that none that is queued begins. The window that takes the
 * reply stops its own turns as it does so. The reply's worker waits for them all to end.
 */
export async function interruptRunsAhead(root: string, after: string[], otherWindow?: OpenWindow): Promise<void> {
  for (const run of runsOf(root, after).reverse()) if (!run.record.window) await requestStop(run, "interrupt");
  if (otherWindow) await interruptWindow(otherWindow);
}

/** The runs with these ids that are not yet collected. */
function runsOf(root: string, ids: string[]): Run[] {
  return ids.map((id) => RunFolder.next(root, id)).flatMap((folder) => {
    const record = folder.read("run");
    return record ? [{ folder, record }] : [];
  });
}
