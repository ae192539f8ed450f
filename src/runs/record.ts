// What a run, its worker and its window store about themselves, and the errors with which Summon ends a run.
import { formatDuration } from "../base/duration.ts";
import { SummonError } from "../base/errors.ts";
import type { RunMode } from "../config/choices.ts";
import type { DriverName } from "../launch/plan.ts";
import { type CarriedSettings, type Conversation, encodeToken, isSessionId } from "../route/token.ts";
import type { NotedProcess } from "../os/processes.ts";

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
  /** The session that it continues. */
  continues?: string;
  /** The unfinished runs of its conversation, which go first. */
  after?: string[];
  /** Its turn can take more words. */
  steerable?: boolean;
  /** Why it cannot, where the agent can on other routes. */
  controlObstacle?: string;
  /** The run to whose turn it has offered its words. */
  steers?: string;
  /** The id of its window, which is that of the run that opened it. */
  window?: string;
  /** The open window of this conversation, which will not show this background turn. */
  bypasses?: string;
  /** Its conversation's name or, if the conversation is remembered, the id of its first run. */
  handle?: string;
  /** The folder in which its conversation is remembered. */
  memory?: string;
  /** The files that get its token: those of its names, its worktree's, and the remembered one. */
  tokenFiles?: string[];
  worktree?: { path: string; branch: string };
}

/** An open window. The file's modification time is its worker's heartbeat. */
export interface WindowRecord {
  /** Missing until the worker has started. */
  pid?: number;
  startedAt: number;
  driver: DriverName;
  /** As in a worker's record, which goes with its run while the agent stays. */
  agent?: NotedProcess;
  /** Its worker reads typed messages, which a worker of version 1.0.0 does not. */
  acknowledges?: true;
  /** The ids of the replies that it has taken. */
  runs?: string[];
  /** The sessions that it showed before its current one, oldest first, as after /clear. */
  earlierSessions?: string[];
  /** Its latest turn's route. The session is empty until the agent names it. */
  conversation: Conversation;
}

export function conversationOf(
  { profile, executor, endpoint, cwd, settings }: RunRecord,
  session: string,
): Conversation {
  return { profile, executor, endpoint, cwd, session, settings };
}

/** The token that continues a run's conversation, if it can be continued. */
export function tokenOf(record: RunRecord, session = record.continues): string | undefined {
  return record.resumable && session && isSessionId(session) ? encodeToken(conversationOf(record, session)) : undefined;
}

/** The process that works on a run. The file's modification time is its heartbeat. */
export interface WorkerRecord {
  pid: number;
  startedAt: number;
  /** The agent's process, for Windows and macOS, where its environment may not give it away. */
  agent?: NotedProcess;
  /** On Windows, the agent's descendants during its latest long tool call. Their parents can die with the worker. */
  commands?: NotedProcess[];
  /** Time in which the worker was suspended or the machine slept. It does not count towards the timeout. */
  suspendedMs?: number;
}

export function newWorkerRecord(): WorkerRecord {
  return { pid: Deno.pid, startedAt: Date.now() };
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
