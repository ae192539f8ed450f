import { guard as attempt } from "radashi";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { isRunId, type Run, unknownRun } from "../../runs/folder.ts";
import { settleRun } from "../../runs/cleanup.ts";
import { awaitRun } from "../../runs/waiting.ts";
import type { Progress } from "../../turn/progress.ts";
import type { Question } from "../../turn/question.ts";
import { type Listener, progressReporter } from "../results/listener.ts";
import { RunResult } from "../results/result.ts";
import { findRun, lookUp } from "../../conversation/store.ts";
import { dirname } from "node:path";
import { namesIn } from "../../os/files.ts";
import { dropUnusedCopy } from "../steps/unused-copy.ts";

/** How long a dialog stays open before the caller is told. A user who sits at the window has answered it by then. */
const UNNOTICED_DIALOG_MS = 30_000;

/**
 * Waits for a detached or visible run, at most `forMs`. The run goes on if the wait ends first.
 * @throws {SummonError} when there is no such run.
 */
export async function waitForRun(
  { run, forMs }: { run: string; forMs?: number },
  host: Host,
  listener: Listener = {},
): Promise<RunResult> {
  const found = findRun(run, host, "oldest");
  const { id } = found.record;
  if (!id.startsWith(run) && namesIn(dirname(found.folder.path)).length > 1) {
    listener.notify?.({ type: "note", text: `waiting for run ${id}, the oldest whose answer is not yet collected` });
  }
  // The command that started an attached run delivers it, unless that command died or could not write the answer.
  if (found.record.attached && !(await settleRun(found)).outcome) {
    const message = `run ${id} is attached to the command that started it, which is still running and gets its answer`;
    if (forMs === undefined) {
      throw new SummonError(
        "run_attached",
        message,
        "let that command finish; start with --for for a run that `wait` collects",
      );
    }
    listener.notify?.({ type: "note", text: message });
  }
  return await followRun(found, host, listener, Date.now() + (forMs ?? Infinity));
}

/**
 * Follows a run that another process works on, up to its outcome, a question other than `answered`, or the time `until`.
 * A caller that gives a time may sleep until the command ends, so such a wait also ends, once, for a dialog in the window.
 */
export async function followRun(
  run: Run,
  host: Host,
  listener: Listener,
  until = Infinity,
  answered?: string,
): Promise<RunResult> {
  const { signal, ask } = listener;
  const onProgress = progressReporter(run, listener);
  const unanswered = ({ questions = [] }: Progress): Question[] => questions.filter(({ id }) => id !== answered);
  let dialogSince: number | undefined;
  const hasUnnoticedDialog = ({ state, noticeCount }: Progress): boolean => {
    dialogSince = state === "needs_user" ? dialogSince ?? Date.now() : undefined;
    if (until === Infinity || !dialogSince || Date.now() - dialogSince < UNNOTICED_DIALOG_MS) return false;
    if (run.folder.read("told")?.notice === noticeCount) return false;
    attempt(() => run.folder.write("told", { notice: noticeCount }));
    return true;
  };
  const state = await awaitRun(run, {
    until,
    signal,
    onProgress,
    stopsAt: (progress) => (!ask && unanswered(progress).length > 0) || hasUnnoticedDialog(progress),
  }).finally(onProgress);
  if (state.outcome) await dropUnusedCopy(run, state.outcome, host);
  const questions = unanswered(state.progress);
  if (questions.length > 0) attempt(() => run.folder.write("asked", { question: questions[0].id }));
  return new RunResult(run, { ...state, progress: { ...state.progress, questions } }, host);
}

/** A later page must not come from another run of the conversation than the one whose id is given. */
export function runIdFor(word: string, offset: number | undefined, host: Host): string {
  const { id } = findRun(word, host, "oldest").record;
  if (offset && isRunId(word) && id !== word) throw unknownRun(word);
  return id;
}

export function latestRunId(word: string, host: Host): string | undefined {
  return lookUp(word, host)?.conversation.turns.at(-1)?.id;
}
