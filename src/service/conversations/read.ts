import { onlyOneError, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { windowOf } from "../../conversation/windows.ts";
import { resumptionOf } from "../../conversation/record.ts";
import { findConversation, handleOfFound } from "../../conversation/store.ts";
import { encodeToken } from "../../conversation/token.ts";
import { chooseByNumber } from "../../turn/turn-choice.ts";
import type { CallingModel } from "../steps/caller-limits.ts";
import { currentConfig } from "../steps/current-config.ts";
import {
  CALLER,
  callerTurns,
  noTranscript,
  type NumberedTurn,
  turnsOf,
  withoutKnownKeys,
} from "../steps/past-turns.ts";
import { newerSessionWarnings } from "../steps/sessions.ts";

/** What `read --json` prints. The caller's conversation has no token and no profile. */
export interface Reading {
  status: "answered";
  /** The latest answer, or that of the chosen turn. It is empty if turns were asked for and none has one. */
  answer: string;
  /** Every turn, or the chosen ones, when those were asked for. */
  turns: NumberedTurn[] | null;
  handle: string;
  resume: string | null;
  session_id: string;
  profile: string | null;
  executor: string;
  cwd: string;
  warnings: string[];
}

export interface ReadOptions {
  all?: boolean;
  /** Which turns, as `3`, `2,5-7` or `last`. */
  turn?: string;
  caller?: CallingModel;
}

/**
 * Reads a conversation back from the agents' own transcripts, turns typed in its window included. It calls no model.
 * @throws {SummonError} when there is no such conversation, no transcript, or no answer in the transcript.
 */
export async function readConversation(word: string, options: ReadOptions, host: Host): Promise<Reading> {
  if (options.all && options.turn !== undefined) throw onlyOneError("--all and --turn both choose turns");
  if (word === CALLER) return readCaller(options, host);
  const found = findConversation(word, host);
  const conversation = found.token ?? resumptionOf(found.conversation);
  const { profile, executor, session, cwd } = conversation;
  if (!session && !found.conversation.legs) {
    const hint = `if it is still running, wait for it with: summon wait ${handleOfFound(found, host)}`;
    throw new SummonError("unknown_conversation", "this conversation has no session to read yet", hint);
  }
  const turns = await turnsOf(found, currentConfig(host), host);
  const earlier = !turns.some(({ answer }) => answer) && windowOf(found.conversation) &&
    found.conversation.earlierSessions.at(-1);
  if (earlier) {
    const hint = `read the one before it with: summon read ${encodeToken({ ...conversation, session: earlier })}`;
    throw new SummonError("no_answer", "the window has started a new session, which has no answer yet", hint);
  }
  if (turns.length === 0) throw noTranscript(conversation);
  const { warnings, ...shown } = choose(turns, options, word);
  warnings.push(...newerSessionWarnings(found, "read", host));
  const resume = encodeToken(conversation) ?? word;
  const handle = found.conversation.order === 0 ? resume : handleOfFound(found, host);
  return { status: "answered", ...shown, handle, resume, session_id: session, profile, executor, cwd, warnings };
}

function readCaller(options: ReadOptions, host: Host): Reading {
  const { session, turns } = callerTurns(host, options.caller);
  const { warnings, ...shown } = choose(withoutKnownKeys(turns, host), options, CALLER);
  const route = { profile: null, executor: turns[0].executor, cwd: host.cwd };
  return { status: "answered", ...shown, handle: CALLER, resume: null, session_id: session, ...route, warnings };
}

/** @throws {SummonError} when an answer is wanted, and there is none. */
function choose(
  every: NumberedTurn[],
  { all, turn }: ReadOptions,
  word: string,
): Pick<Reading, "answer" | "turns" | "warnings"> {
  const turns = turn === undefined ? every : chooseByNumber(every, turn, "--turn", `\`summon read ${word} --all\``);
  const last = turns.at(-1)!;
  const answer = turns.findLast((turn) => turn.answer)?.answer ?? "";
  if (all || turn !== undefined) return { answer, turns, warnings: [] };
  if (!answer) throw new SummonError("no_answer", `the conversation has no answer yet: ${last.problem}`);
  const warnings = last.answer ? [] : [`this is an earlier turn's answer; the latest has none: ${last.problem}`];
  return { answer, turns: null, warnings };
}

/** The latest answer as it is, or turns under labels. Those name the agent if there has been more than one. */
export function readingText({ answer, turns, executor: latest }: Reading): string {
  const spans = turns?.some(({ executor }) => executor !== latest);
  const labelled = ({ turn, executor, request, answer, problem }: NumberedTurn): string =>
    `--- turn ${turn}: request ---\n${request.trimEnd()}\n` +
    `--- turn ${turn}: ${answer ? "answer" : "no answer"}${spans ? ` (${executor})` : ""} ---\n` +
    `${(answer ?? problem!).trimEnd()}\n`;
  return turns ? turns.map(labelled).join("") : answer;
}
