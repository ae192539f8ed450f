import { watchFolder } from "../os/watch.ts";
import type { Progress } from "../turn/progress.ts";
import type { Run } from "./folder.ts";
import { type RunState, settleRun } from "./state.ts";

/** A change in the folder wakes the wait at once. The clock only has to notice a death, or stand in for the watcher. */
const LOOK_MS = 1000;
const UNWATCHED_LOOK_MS = 50;

export interface WaitOptions {
  /** When to stop waiting, in milliseconds since the epoch. */
  until?: number;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/**
 * Waits for a run's outcome, and returns its state when it has one or the wait is over.
 * @throws {SummonError} when another process collects the run first.
 */
export async function awaitRun(run: Run, options: WaitOptions): Promise<RunState> {
  const { until = Infinity, signal, onProgress } = options;
  let changed = false;
  let wake = (): void => {};
  const stopWatching = watchFolder(run.folder.path, () => {
    changed = true;
    wake();
  });
  const onAbort = (): void => wake();
  signal?.addEventListener("abort", onAbort);
  try {
    for (;;) {
      changed = false;
      const state = await settleRun(run);
      if (!state.outcome) onProgress?.(state.progress);
      if (state.outcome || signal?.aborted || Date.now() >= until) return state;
      if (changed) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(stopWatching ? LOOK_MS : UNWATCHED_LOOK_MS, until - Date.now()));
        wake = () => resolve(clearTimeout(timer));
      });
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    stopWatching?.();
  }
}
