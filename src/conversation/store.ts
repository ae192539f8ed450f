// Finds what a word means. Every command that takes a run or a conversation takes a name, the id of any of the
// conversation's runs, a unique prefix of such an id, or a token.
import { unique } from "radashi";
import { SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { nearestName } from "../base/suggestion.ts";
import type { Resumption } from "../route/resumption.ts";
import { isRunId, isUnfinished, type Run, unknownRun } from "../runs/folder.ts";
import { migrate, readToken } from "./migrations.ts";
import {
  type Conversation,
  conversationFor,
  dropConversation,
  inProjectOf,
  readConversations,
  runsOf,
} from "./record.ts";
import { encodeToken, looksLikeToken } from "./token.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,63}$/u;
const ID_PREFIX = /^[0-9a-f]{4,12}$/;
const MAX_REMEMBERED = 500;
const LIST_HINT = "`summon list --all` shows the conversations";

export interface Found {
  /** For a token that no record has, one that is not stored yet. */
  conversation: Conversation;
  /** The whole id, if the word was a run's id or a prefix of one. */
  runId?: string;
  /** The route and session that the word stands for, if it was a token or an agent's id of a session. */
  token?: Resumption;
}

/**
 * Every conversation, newest first.
 * @throws {SummonError} when a migration fails.
 */
export function allConversations(host: Host): Conversation[] {
  migrate(host);
  return readConversations(host);
}

/** Whether the user should see a conversation in a list. A forgotten one stays only for its window or its worktree. */
export function isListed(conversation: Conversation): boolean {
  return conversation.isRemembered || conversation.names.length > 0 || runsOf(conversation).length > 0;
}

/** @throws {SummonError} for a word that is a path, or could be taken for a token or a run id. */
export function checkName(name: string): string {
  if (NAME.test(name) && !isRunId(name) && !looksLikeToken(name)) return name;
  throw new SummonError(
    "usage",
    `${JSON.stringify(name.slice(0, 100))} cannot name a conversation`,
    "use up to 64 letters, digits, - _ and . that do not look like a path, a token or a run id",
  );
}

/** Names ignore case on Windows and macOS, as their files do. */
export function namesWithout({ names }: Conversation, name: string, { platform }: Host): string[] {
  const folded = (name: string): string => platform === "linux" ? name.normalize() : name.normalize().toLowerCase();
  return names.filter((other) => folded(other) !== folded(name));
}

export function withName(name: string, conversations: Conversation[], host: Host): Conversation[] {
  return conversations.filter((other) => namesWithout(other, name, host).length < other.names.length);
}

/** The conversations that a name can mean from the host's folder: this project's, or else those of the others. */
function namedFromHere(name: string, all: Conversation[], host: Host): Conversation[] {
  const named = withName(name, all, host);
  if (named.length <= 1) return named;
  const own = inProjectOf(host.cwd, named, host);
  // A kill can leave a name with two conversations that began in one project. The newer took it.
  return own.length > 0 ? unique(own, ({ project }) => project) : named;
}

/** The word that finds a conversation from the host's folder: its name, or else its id. */
export function handleOf({ id, names }: Conversation, host: Host, all?: Conversation[]): string {
  const means = (name: string): boolean =>
    namedFromHere(name, all ??= readConversations(host), host).map(({ id }) => id).join() === id;
  return names.find(means) ?? id;
}

/**
 * Undefined when the word means nothing. A name comes before a prefix.
 * @throws {SummonError} for a damaged token, or a word that can mean several conversations.
 */
export function lookUp(word: string, host: Host): Found | undefined {
  const all = allConversations(host);
  if (looksLikeToken(word)) {
    const token = readToken(word);
    return { conversation: conversationFor(token, all, host), token };
  }
  const named = namedFromHere(word, all, { ...host, cwd: host.projectFolder ?? host.cwd });
  if (named.length === 1) return { conversation: named[0] };
  if (named.length > 1) {
    const choices = named.map(({ id, project }) => `${id} in ${project}`).join(", ");
    const message = `several conversations are named "${word}": ${choices}`;
    throw new SummonError("name_ambiguous", message, "pass one of those ids, or name the project with --cwd");
  }
  const matches = (ID_PREFIX.test(word) ? all : []).flatMap((conversation) =>
    [...new Set([conversation.id, ...conversation.turns.map(({ id }) => id)])].filter((id) => id.startsWith(word))
      .map((runId) => ({ conversation, runId }))
  );
  if (matches.length <= 1) return matches[0];
  const ids = matches.map(({ runId }) => runId).join(", ");
  throw new SummonError("usage", `"${word}" is the start of several ids: ${ids}`, "type more of the id");
}

/** @throws {SummonError} when the word means no conversation, or several. */
export function findConversation(word: string, host: Host): Found {
  const found = lookUp(word, host);
  if (found) return found;
  if (!isRunId(word)) checkName(word);
  const message = isRunId(word)
    ? `run ${word} has no conversation that Summon remembers`
    : `no conversation is named ${JSON.stringify(word.slice(0, 100))}`;
  throw new SummonError("unknown_conversation", message, nameHint(word, host));
}

/**
 * The run that a word means: the one with that id while it waits to be collected, or else one of its conversation's.
 * Of several, `oldest` is the next to collect, and `running` the one whose turn is under way, or else the latest.
 * @throws {SummonError} when no such run waits.
 */
export function findRun(word: string, host: Host, which: "oldest" | "running" = "running"): Run {
  const found = lookUp(word, host);
  if (!found && isRunId(word)) throw unknownRun(word);
  if (!found) {
    throw new SummonError("usage", `${JSON.stringify(word)} is not a run id or a handle`, nameHint(word, host));
  }
  const { conversation, runId } = found;
  const runs = runsOf(conversation);
  const run = runs.find(({ record }) => record.id === runId) ??
    (which === "oldest" ? nextToCollect(conversation, runs) : runs.find(isUnfinished) ?? runs.at(-1));
  if (run) return run;
  const message = runId
    ? unknownRun(runId).message
    : `${found.token ? "this conversation" : `"${word}"`} has no answer to wait for: it was already collected`;
  const hint = conversation.session
    ? `print its latest answer with: summon read ${handleOfFound(found, host)}`
    : "`summon status` lists the runs that are not yet collected";
  throw new SummonError("unknown_run", message, hint);
}

/** The oldest run. A copy of an answer that has been collected comes last, so that it hides no newer one. */
export function nextToCollect(conversation: Conversation, runs = runsOf(conversation)): Run | undefined {
  const collected = conversation.turns.filter(({ state }) => state === "answered").map((turn) =>
    turn.steered ?? turn.id
  );
  const isRepeat = ({ folder, record }: Run): boolean =>
    collected.includes(record.steers ?? record.id) && Boolean(folder.read("outcome")?.answer);
  return runs.find((run) => !isRepeat(run)) ?? runs[0];
}

/** The handle of what was found. Only its token finds a conversation that is not stored. */
export function handleOfFound({ conversation, token }: Found, host: Host): string {
  return (token && conversation.order === 0 && encodeToken(token)) || handleOf(conversation, host);
}

/** Keeps the conversations that were last used, and every one whose name continues a session. */
export function forgetOldest(all: Conversation[], host: Host): void {
  for (const { path, order } of all.slice(MAX_REMEMBERED - 1)) {
    dropConversation(path, host, (now) => now.order === order && !(now.names.length > 0 && now.session));
  }
}

function nameHint(word: string, host: Host): string {
  const names = readConversations(host).flatMap(({ names }) => names);
  const nearest = names.length > 0 && nearestName(word, names);
  return nearest ? `did you mean "${nearest}"? ${LIST_HINT}` : LIST_HINT;
}
