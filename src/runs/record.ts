import { formatDuration } from "../base/duration.ts";
import { SummonError } from "../base/errors.ts";
import type { RunMode } from "../config/choices.ts";
import { type Progress, STARTING } from "../turn/progress.ts";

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
  /** The exit of the program that starts the worker does not mean that the worker should have started by now. */
  returnsAtOnce?: boolean;
}

/** A worker's identity and progress. The file's modification time is its pulse. */
export interface WorkerRecord {
  pid: number;
  startedAt: number;
  /** The agent's process, for Windows, where it cannot be found by its environment. */
  agent?: { pid: number; startedAt: number };
  progress: Progress;
}

export function workerRecord(): WorkerRecord {
  return { pid: Deno.pid, startedAt: Date.now(), progress: STARTING };
}

export function timeoutError({ timeoutMs, runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window stays open" : "";
  const message = `the agent did not finish in ${formatDuration(timeoutMs)}${window}`;
  return new SummonError("timeout", message, "allow more with --timeout");
}

export function cancelledError({ runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window is left to you" : "";
  return new SummonError("cancelled", `the run was cancelled${window}`);
}
