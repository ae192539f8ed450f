// Finds what a word means. Every command that takes a run or a conversation takes a handle, the id of any of the
// conversation's runs, a unique prefix of such an id, or a token.
import delay from "delay";
import { join } from "node:path";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { nearestName } from "../../base/suggestion.ts";
import { namesIn } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { type Conversation, decodeToken, looksLikeToken, tryDecodeToken } from "../../route/token.ts";
import { isRunId, type Run, RunFolder, runRoot, unknownRun } from "../../runs/folder.ts";
import { allMemories } from "../../runs/memory.ts";
import { isName, knownNames, lookUpName, storedName } from "../../runs/names.ts";
import { stateOf } from "../../runs/state.ts";
import type { OpenWindow } from "../../runs/windows.ts";
import { worktreeFolder, worktreeTokenFile } from "../../workspace/worktree/record.ts";
import {
  handleOf,
  isSameSession,
  type KnownConversation,
  knownConversations,
  runIdsOf,
} from "./known-conversations.ts";

/** How long an agent that has just started gets to name its session. */
const SESSION_PATIENCE_MS = 30_000;
const SESSION_POLL_MS = 50;
const ID_PREFIX = /^[0-9a-f]{4,11}$/;
const LIST_HINT = "`summon list --all` shows the conversations; a token works too";

export interface Found extends KnownConversation {
  /** The whole id, if the word was a run's id or a prefix of one. */
  runId?: string;
}

export interface FoundConversation extends Found {
  conversation: Conversation;
}

/**
 * Looks a word up, and does not wait. A name comes before a prefix. Undefined when it means nothing.
 * @throws {SummonError} for a damaged token, a word that could not be a name, or a prefix of several ids.
 */
export function lookUp(word: string, host: Host): Found | undefined {
  if (looksLikeToken(word)) return withSession(decodeToken(word), knownConversations(host));
  const named = isRunId(word) ? undefined : lookUpName(word, host);
  const known = knownConversations(host);
  if (named) {
    const name = storedName(word, host);
    const owner = known.find(({ names }) => names.includes(name)) ?? { names: [], runs: [], usedAt: 0 };
    const conversation = named.run ? owner.conversation : decodeToken(named.token);
    return { ...owner, names: [...new Set([name, ...owner.names])], conversation };
  }
  const runId = isRunId(word) ? word : ID_PREFIX.test(word) ? completeId(word, known, host) : undefined;
  if (!runId) return undefined;
  const owner = known.find((other) => runIdsOf(other).includes(runId));
  if (owner?.memory) return { ...owner, runId };
  const conversation = inWindowOf(runId, host) ?? owner?.conversation ??
    tryDecodeToken(peekText(worktreeTokenFile(host, runId))?.trim());
  if (owner) return { ...owner, conversation, runId };
  return conversation && { ...withSession(conversation, known), runId };
}

/**
 * The conversation that a word means. It waits for an agent that has just started to name its session.
 * @throws {SummonError} when there is no such conversation, or it cannot be continued.
 */
export async function findConversation(word: string, host: Host): Promise<FoundConversation> {
  for (const deadline = Date.now() + SESSION_PATIENCE_MS; Date.now() < deadline; await delay(SESSION_POLL_MS)) {
    const first = lookUp(word, host);
    if (!first) throw unknownConversation(word, host);
    if (first.conversation) return { ...first, conversation: first.conversation };
    // The run may have named its session and ended since the look-up.
    if (!await isSessionDue(first) && !lookUp(word, host)?.conversation) throw noSession(word, first);
  }
  const message = `the agent of "${word}" has not named its session yet`;
  throw new SummonError("unknown_conversation", message, "try again when its turn has ended");
}

/**
 * The run that a word means: the one with that id while it waits to be collected, or else one of its conversation's.
 * Of several, `oldest` is the next to collect, and `running` the one whose turn is under way, or else the latest.
 * @throws {SummonError} when no such run waits.
 */
export function findRun(word: string, host: Host, which: "oldest" | "running" = "running"): Run {
  const folder = isRunId(word) ? new RunFolder(join(runRoot(host), word)) : undefined;
  if (folder?.has("run")) return RunFolder.open(runRoot(host), word);
  const found = isRunId(word) || looksLikeToken(word) || isName(word) ? lookUp(word, host) : undefined;
  if (!found && isRunId(word)) throw unknownRun(word);
  if (!found) {
    throw new SummonError("usage", `${JSON.stringify(word)} is not a run id or a handle`, nameHint(word, host));
  }
  const { runs, runId } = found;
  const run = runs.find(({ record }) => record.id === runId) ??
    (which === "oldest" ? runs[0] : runs.find(({ folder }) => !folder.has("outcome")) ?? runs.at(-1));
  if (run) return run;
  const hint = found.conversation && `print its latest answer with: summon read ${handleOf(found) ?? word}`;
  const message = runId
    ? unknownRun(runId).message
    : `${looksLikeToken(word) ? "this conversation" : `"${word}"`} has no run that waits: it was already collected`;
  throw new SummonError("unknown_run", message, hint ?? "`summon status` lists the runs that wait");
}

export function unknownConversation(word: string, host: Host): SummonError {
  const message = isRunId(word)
    ? `run ${word} has no conversation that Summon remembers`
    : `no conversation is named "${word}"`;
  return new SummonError("unknown_conversation", message, nameHint(word, host));
}

/** For a command on a conversation whose window shows another session by now. */
export function movedOnWarning({ folder }: OpenWindow, command: "read" | "reply"): string {
  return `this conversation's window has started a new session since; for that one, use: summon ${command} ${folder.id}`;
}

function withSession(conversation: Conversation, known: KnownConversation[]): Found {
  const owner = known.find((other) => isSameSession(other.conversation, conversation));
  return { ...owner ?? { names: [], runs: [], usedAt: 0 }, conversation };
}

function completeId(prefix: string, known: KnownConversation[], host: Host): string | undefined {
  const ids = [...known.flatMap(runIdsOf), ...namesIn(runRoot(host)), ...namesIn(worktreeFolder(host))];
  const matches = [...new Set(ids)].filter((id) => isRunId(id) && id.startsWith(prefix));
  if (matches.length <= 1) return matches[0];
  throw new SummonError("usage", `"${prefix}" is the start of several ids: ${matches.join(", ")}`, "pass more of it");
}

/** The conversation in the window that has taken a run. */
function inWindowOf(runId: string, host: Host): Conversation | undefined {
  for (const folder of RunFolder.all(runRoot(host))) {
    const window = folder.read("window");
    if (!window || (folder.id !== runId && !window.runs?.includes(runId))) continue;
    const session = folder.read("bypassed")?.session ?? window.conversation.session;
    return session ? { ...window.conversation, session } : undefined;
  }
}

async function isSessionDue({ runs }: Found): Promise<boolean> {
  const states = await Promise.all(runs.filter(({ record }) => record.resumable).map((run) => stateOf(run)));
  return states.some(({ outcome }) => !outcome);
}

function noSession(word: string, { runs, memory }: Found): SummonError {
  const waiting = runs.at(-1)?.record.id;
  const id = waiting ?? memory?.latest.id ?? word;
  const subject = word === id ? `run ${id}` : `"${word}" is run ${id}, which`;
  const hint = waiting ? `see how it ended with: summon wait ${id}` : "start a new conversation with `summon run`";
  return new SummonError("unknown_conversation", `${subject} has no session to continue`, hint);
}

function nameHint(word: string, host: Host): string {
  // A run that takes a name and ends without a session leaves that name unused.
  const former = allMemories(host).find(({ latest, token }) => token && latest.handle === word);
  if (former) return `${former.id} had that name; give it back with: summon reply ${former.id} --name ${word}`;
  const names = knownNames(host).filter((name) => name !== word);
  const nearest = names.length > 0 && nearestName(word, names);
  return nearest ? `did you mean "${nearest}"? ${LIST_HINT}` : LIST_HINT;
}

/** A later page must not come from another run of the conversation than the one whose id is given. */
export function runIdFor(word: string, offset: number | undefined, host: Host): string {
  const { id } = findRun(word, host, "oldest").record;
  if (offset && isRunId(word) && id !== word) throw unknownRun(word);
  return id;
}
