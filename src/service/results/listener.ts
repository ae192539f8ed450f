import type { RunRecord } from "../../runs/folder.ts";
import type { Progress } from "../../turn/progress.ts";
import type { Question, Reply } from "../../turn/question.ts";

/** What the service tells a front during a call. */
export type RunEvent =
  | { type: "started"; record: RunRecord }
  /** Something that the user should be told at once. */
  | { type: "note"; text: string; isWarning?: boolean }
  | { type: "progress"; record: RunRecord; progress: Progress };

/** How a front follows and stops a long call. */
export interface Listener {
  /** Ends an attached run, or the wait for any other. Its reason names the cause. */
  signal?: AbortSignal;
  notify?(event: RunEvent): void;
  /** Asks a person who is at the front, until `signal` says that the question is closed. */
  ask?(question: Question, signal: AbortSignal): Promise<Reply>;
}
