// Waits for a run that another process works on.
import { whenAborted } from "../base/abort.ts";
import { watchFolder } from "../os/watch.ts";
import type { Progress } from "../turn/progress.ts";
import { settleRun } from "./cleanup.ts";
import { FeedReader } from "./feed.ts";
import type { Run } from "./folder.ts";
import type { RunState } from "./state.ts";

/** A change in the run's folder wakes the wait at once. Polling notices a dead worker. */
const POLL_MS = 1000;

export interface WaitOptions {
  /** When to stop waiting, in milliseconds since the epoch. */
  until?: number;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Ends the wait before the run has ended. */
  stopsAt?(progress: Progress): boolean;
}

/**
 * Waits for a run's outcome, and returns its state when it has one or the wait is over.
 * @throws {SummonError} when another process collects the run first.
 */
export async function awaitRun(run: Run, options: WaitOptions): Promise<RunState> {
  const { until = Infinity, signal, onProgress, stopsAt } = options;
  const feed = new FeedReader(run.folder);
  let change = Promise.withResolvers<void>();
  const stopWatching = watchFolder(run.folder.path, POLL_MS, () => change.resolve());
  if (signal) whenAborted(signal).then(() => change.resolve());
  try {
    for (;; change = Promise.withResolvers()) {
      const state = await settleRun(run, feed);
      if (!state.outcome) onProgress?.(state.progress);
      if (state.outcome || signal?.aborted || Date.now() >= until || stopsAt?.(state.progress)) return state;
      const leftMs = until - Date.now();
      const timer = leftMs < POLL_MS ? setTimeout(change.resolve, leftMs) : undefined;
      await change.promise;
      clearTimeout(timer);
    }
  } finally {
    stopWatching();
  }
}
