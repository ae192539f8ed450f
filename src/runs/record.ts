// What a run stores about itself, and the errors with which Summon ends a run.
import { formatDuration } from "../base/duration.ts";
import { SummonError } from "../base/errors.ts";
import type { RunMode } from "../config/choices.ts";
import type { CarriedSettings } from "../route/resumption.ts";

/** What is known of a run from its start. It holds no request and no key. */
export interface RunRecord {
  id: string;
  task: string;
  profile: string;
  executor: string;
  model: string | null;
  skill: string | null;
  runMode: RunMode;
  endpoint: string;
  cwd: string;
  resumable: boolean;
  startedAt: number;
  timeoutMs: number;
  terminal?: string;
  /** The terminal's launcher exits before its window opens, so that exit is no sign of a failed start. */
  returnsAtOnce?: boolean;
  /** The route's settings, which its token carries to the next turn. */
  settings?: CarriedSettings;
  /** The command that started the run is also its worker. */
  attached?: boolean;
  /** The session that its conversation had when it was posted. */
  continues?: string;
  /** The unfinished runs of its conversation, which go first. */
  after?: string[];
  /** Its turn can take more words. */
  steerable?: boolean;
  /** The run whose turn takes its words. Unset again if that turn does not. */
  steers?: string;
  /** The worker that has it, if that was started for an earlier run: a window, or the worker of a steered turn. */
  worker?: string;
  /** The id of the conversation that it forks. `after` then names runs of that one. */
  forks?: string;
  /** The word that finds its conversation. A result's is looked up anew, since a name can move. */
  handle?: string;
  worktree?: { path: string; branch: string };
}

export function timeoutError({ timeoutMs, runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window stays open" : "";
  const message = `the agent did not finish in ${formatDuration(timeoutMs)}${window}`;
  return new SummonError("timeout", message, "allow more with --timeout");
}

export function cancelledError({ runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window stays open" : "";
  return new SummonError("cancelled", `the run was cancelled${window}`);
}

export class Interruption extends SummonError {
  constructor() {
    super("cancelled", "the turn was interrupted, and its commands were stopped");
  }
}

export function workerDiedError({ runMode }: RunRecord): SummonError {
  // Windows ends the worker of a closed window before it can say so, which makes a kill look the same.
  if (runMode === "visible" && Deno.build.os === "windows") {
    return new SummonError("window_closed", "the window was closed, or its worker died, before the turn ended");
  }
  const closed = runMode === "visible" ? ", or its window was forced shut" : "";
  const hint =
    "run the request again; a caller's sandbox ends what a command leaves running, so ask for approval there";
  return new SummonError("worker_died", `the run's worker died before the turn ended${closed}`, hint);
}
