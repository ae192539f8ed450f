import type { Run, RunRecord } from "../../runs/folder.ts";
import { sendAnswer } from "../../runs/questions.ts";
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

/** Passes a run's progress to the front, and its questions to the person there. A call with no progress ends that. */
export function progressReporter(run: Run, { notify, ask }: Listener): (progress?: Progress) => void {
  let asking: { id: string; closed: AbortController } | undefined;
  return (progress) => {
    if (progress) notify?.({ type: "progress", record: run.record, progress });
    const question = progress?.questions?.[0];
    if (!ask || question?.id === asking?.id) return;
    asking?.closed.abort();
    const closed = new AbortController();
    asking = question && { id: question.id, closed };
    if (question) {
      ask(question, closed.signal).then((reply) => closed.signal.aborted || sendAnswer(run, question.id, reply));
    }
  };
}
