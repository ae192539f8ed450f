import { onlyOneError, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { settleRun } from "../../runs/cleanup.ts";
import type { Run } from "../../runs/folder.ts";
import { sendAnswer } from "../../runs/questions.ts";
import { type Question, type QuestionPart, type Reply, withOptions } from "../../turn/question.ts";
import type { Listener } from "../results/listener.ts";
import type { RunResult } from "../results/result.ts";
import { findRun } from "../../conversation/store.ts";
import { followRun } from "./wait.ts";

/** What the user says to an open question. With `deny`, `texts` may hold the reason. */
export interface AnswerOptions {
  /** The question's id. By default, the one that a wait last reported, or else the oldest that is open. See `checkGrant`. */
  question?: string;
  allow?: boolean;
  deny?: boolean;
  texts?: string[];
  forMs?: number;
  /** Asks the user whether they grant this permission, for a front whose caller may not. False denies it. */
  confirm?(question: Question, run: string): Promise<boolean>;
}

/**
 * Gives a waiting agent the user's answer, and then waits as `wait` does.
 * @throws {SummonError} when that question is not open, or the answer does not fit it. The agent gets nothing then.
 */
export async function answerRun(
  word: string,
  options: AnswerOptions,
  host: Host,
  listener: Listener = {},
): Promise<RunResult> {
  const run = findRun(word, host);
  const question = await openQuestion(run, options.question);
  let reply = replyFor(question, options);
  if (reply.type === "allow" && options.question === undefined) checkGrant(run, question);
  if (reply.type === "allow" && await options.confirm?.(question, run.record.id) === false) {
    listener.notify?.({ type: "note", text: "the permission was not given, so it is denied" });
    reply = { type: "deny" };
  }
  if (!await sendAnswer(run, question.id, reply)) throw closed(run, question.id);
  // The command that started an attached run delivers it.
  return await followRun(
    run,
    host,
    listener,
    run.record.attached ? 0 : Date.now() + (options.forMs ?? Infinity),
    question.id,
  );
}

/** A late answer must not go to a later question, which the user has not seen. */
async function openQuestion(run: Run, wanted = run.folder.read("asked")?.question): Promise<Question> {
  const { questions = [] } = (await settleRun(run)).progress;
  // A steer shows a question of its turn with that turn's id in front.
  const question = questions.find(({ id }) => [undefined, id, `${run.record.id}-${id}`].includes(wanted));
  if (question) return question;
  if (wanted) throw closed(run, wanted);
  const { id } = run.record;
  throw new SummonError("no_question", `run ${id} is not waiting for an answer`, `follow it with: summon wait ${id}`);
}

/**
 * `answer` reports the next question, so the same command, run again, would grant that one too.
 * @throws {SummonError} unless this is the run's first question, and a wait has reported it.
 */
function checkGrant({ folder, record }: Run, { id, text }: Question): void {
  if (id === "1" && folder.has("asked")) return;
  throw new SummonError(
    "usage",
    `nothing was granted, because this answer does not name its question; the agent now asks for: ${onOneLine(text)}`,
    `if you allow that: summon answer ${record.id} --question ${id} --allow`,
  );
}

/** A message joins its lines with spaces, which would make two commands read as one. */
function onOneLine(text: string): string {
  return text.replaceAll("\n", "\\n");
}

function closed({ record }: Run, question: string): SummonError {
  return new SummonError(
    "no_question",
    `question ${question} of run ${record.id} is not open: it was answered already, or its turn has ended`,
    `this answer was not sent; see what the run needs now with: summon wait ${record.id}`,
  );
}

/** @throws {SummonError} when the answer does not fit the question. */
export function replyFor(question: Question, { allow, deny, texts = [] }: AnswerOptions): Reply {
  if (allow && deny) throw onlyOneError("--allow and --deny do not go together");
  if (deny) return { type: "deny", text: texts.join("\n") || undefined };
  if (question.kind === "permission") {
    if (allow && texts.length === 0) return { type: "allow" };
    const hint = "pass --allow alone, or --deny with -m for the reason";
    throw new SummonError("usage", `the agent asks for a permission: ${onOneLine(question.text)}`, hint);
  }
  const parts = question.parts ?? [question];
  if (allow || texts.length !== parts.length || texts.some((text) => !text.trim())) {
    const what = parts.length === 1 ? "a question" : `${parts.length} questions`;
    const hint = "pass one -m for each question, in order, or --deny to leave it unanswered";
    throw new SummonError("usage", `the agent asks ${what}: ${parts.map(withOptions).join(" ")}`, hint);
  }
  return { type: "answers", texts: parts.map((part, index) => checkedText(part, texts[index])) };
}

function checkedText({ options, closed }: QuestionPart, text: string): string {
  if (!closed) return text;
  const wanted = text.trim().toLowerCase();
  const option = options.find((option) => option === text) ?? options.find((option) => option.toLowerCase() === wanted);
  if (option) return option;
  const hint = "for other words, pass --deny, and send them with `summon reply`";
  throw new SummonError("usage", `this agent takes only one of its options: ${options.join(" / ")}`, hint);
}
