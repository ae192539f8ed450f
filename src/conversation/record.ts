// A conversation is one folder in Summon's state:
//   conversation.json   this record. It holds no request, no answer and no key
//   lock                held while the record is being replaced
//   turns/RUN/          a run, until its outcome is delivered
//   workers/            the processes that have its turns, each with a lock that shows that it lives
//   inbox/              the messages for those processes
import { basename, join } from "node:path";
import { guard as attempt, memo } from "radashi";
import { isSystemError, stateError } from "../base/errors.ts";
import { ancestorsOf, type Host } from "../base/host.ts";
import { parseJson } from "../base/json.ts";
import { stateFolder } from "../base/state-folder.ts";
import type { DriverName } from "../launch/plan.ts";
import { namesIn, removeIfEmpty, removePath, statOf, writeDurably } from "../os/files.ts";
import { holdLock } from "../os/kernel-lock.ts";
import { peekText } from "../os/text.ts";
import type { Resumption } from "../route/resumption.ts";
import { isRunId, type Run, RunFolder } from "../runs/folder.ts";
import { Worker } from "../runs/worker.ts";
import type { Outcome } from "../turn/outcome.ts";
import { repositoryRootOf } from "../workspace/repository.ts";
import { originOf, recordHolding } from "../workspace/worktree/record.ts";
import { idOfSession } from "./token.ts";

const FORMAT = 1;

/**
 * A turn is `posted` until its outcome is delivered, and its own folder says more meanwhile. It then has one of the other
 * states for good. `opened` is for a turn that gave the conversation a window, and sent nothing.
 */
export type TurnState = "posted" | "answered" | "failed" | "died" | "cancelled" | "opened";

export interface StoredTurn {
  id: string;
  state: TurnState;
  /** How many images and PDFs went with its request. Summon keeps no copy of them. */
  attachmentCount?: number;
  hasSchema?: boolean;
  /** It sent an earlier turn's failed request again. */
  isResent?: boolean;
  /** The turn that it steered, and whose answer it had a copy of. Noted when its outcome is delivered. */
  steered?: string;
}

/** The part of a conversation that one session holds. */
export interface Leg extends Resumption {
  /** The turn that handed it over to another session. */
  until?: string;
  hasAnswered: boolean;
}

export interface Conversation {
  format: typeof FORMAT;
  /** The id of its first run, and the name of its folder. */
  id: string;
  /** Where its folder is. This alone is not stored. */
  path: string;
  /** The project that it began in. */
  project: string;
  /** The first is its handle. A name belongs to the project. */
  names: string[];
  route: Omit<Resumption, "session">;
  /** What its next turn resumes. Missing until an agent that can resume has named one. */
  session?: string;
  /** The sessions that it had before, as after /clear. Oldest first. */
  earlierSessions: string[];
  /** The sessions that it was handed over from, oldest first. */
  legs?: Leg[];
  /** The id of the worktree that it works in. */
  copy?: string;
  /** Oldest first, which is the order in which they are taken. */
  turns: StoredTurn[];
  /** The window that takes its visible turns. With `isBehind`, a turn has been taken elsewhere since it last loaded. */
  window?: { id: string; driver: DriverName; isBehind?: boolean };
  /** Higher for a conversation whose latest turn was posted later, whatever the clock said. */
  order: number;
  /** When its latest turn was posted. */
  usedAt: number;
  /** Without this, it is kept only while a name, a run, a window or a worktree needs it. */
  isRemembered: boolean;
}

export function conversationsFolder(host: Host): string {
  return join(stateFolder(host), "conversations");
}

/** A project is a repository with Summon's worktrees of it, or a folder outside any repository. */
export function projectOf(folder: string, host: Host): string {
  const origin = originOf(host.realPath(folder) ?? folder, host);
  return repositoryRootOf(origin, host) ?? origin;
}

/** Those of `conversations` that are in a folder's project today. `git init` can have changed that since one began. */
export function inProjectOf(folder: string, conversations: Conversation[], host: Host): Conversation[] {
  if (conversations.length === 0) return [];
  const here = projectOf(folder, host);
  const isHere = memo((cwd: string, project: string) => {
    const origin = originOf(cwd, host);
    // The folders of unrelated projects are left alone, since one can be on a disk that does not answer.
    if (project !== here && !ancestorsOf(host, origin).includes(here)) return false;
    const existing = host.realPath(origin) ?? host.realPath(project);
    return (existing ? projectOf(existing, host) : project) === here;
  });
  return conversations.filter(({ route, project }) => isHere(route.cwd, project));
}

/** A conversation that is not stored yet. */
export function newConversation(id: string, resumption: Resumption, host: Host): Conversation {
  const { profile, executor, endpoint, cwd, settings, session } = resumption;
  return {
    format: FORMAT,
    id,
    path: join(conversationsFolder(host), id),
    project: projectOf(cwd, host),
    names: [],
    route: { profile, executor, endpoint, cwd, settings },
    session: session || undefined,
    earlierSessions: [],
    copy: recordHolding(cwd, host)?.run,
    turns: [],
    order: 0,
    usedAt: Date.now(),
    isRemembered: true,
  };
}

export function conversationWithSession(
  { profile, cwd, session }: Resumption,
  all: Conversation[],
): Conversation | undefined {
  return all.find((other) => other.session === session && other.route.profile === profile && other.route.cwd === cwd);
}

/** The conversation that has this session now, or else one that is not stored yet. */
export function conversationFor(resumption: Resumption, all: Conversation[], host: Host): Conversation {
  return conversationWithSession(resumption, all) ??
    newConversation(idOfSession(resumption, all.map(({ id }) => id)), resumption, host);
}

/** Undefined for a folder with no record, or with one of a format that this version does not know. */
export function readConversation(path: string): Conversation | undefined {
  const stored = parseJson(peekText(join(path, "conversation.json"))) as Conversation | undefined;
  return stored?.format === FORMAT && isRunId(basename(path)) ? { ...stored, path } : undefined;
}

/** The stored conversations, newest first. */
export function readConversations(host: Host): Conversation[] {
  const root = conversationsFolder(host);
  return namesIn(root).flatMap((id) => readConversation(join(root, id)) ?? []).sort((a, b) => b.order - a.order);
}

/**
 * Replaces a record under its lock. `change` gets the stored record, or else `unstored`, and edits it in place. Without
 * either, nothing happens. `andThen` runs once the record is on the disk, still under the lock.
 * @throws {SummonError} when it cannot be written.
 */
export function changeConversation(
  path: string,
  change: (conversation: Conversation) => void,
  { unstored, andThen }: { unstored?: Conversation; andThen?(): void } = {},
): Conversation | undefined {
  if (!unstored && !statOf(path)) return undefined;
  const makeFolders = (): void => {
    for (const name of ["turns", "workers", "inbox"]) {
      Deno.mkdirSync(join(path, name), { recursive: true, mode: 0o700 });
    }
  };
  let release: (() => void) | undefined;
  try {
    if (unstored) makeFolders();
    release = holdLock(join(path, "lock"));
    const stored = readConversation(path);
    const conversation = stored ?? (unstored && { ...structuredClone(unstored), turns: [], window: undefined });
    if (!conversation) return undefined;
    // The folder may have been removed while this waited for the lock.
    if (!stored) makeFolders();
    const before = stored && JSON.stringify(stored);
    change(conversation);
    if (JSON.stringify(conversation) !== before) {
      writeDurably(join(path, "conversation.json"), JSON.stringify({ ...conversation, path: undefined }));
    }
    andThen?.();
    return conversation;
  } catch (error) {
    throw isSystemError(error) ? stateError(path, error) : error;
  } finally {
    release?.();
  }
}

/** Removes a conversation if `isUnwanted` says so under its lock, and no run, worker or worktree still needs it. */
export function dropConversation(path: string, host: Host, isUnwanted: (conversation: Conversation) => boolean): void {
  const release = attempt(() => holdLock(join(path, "lock")));
  if (!release) return;
  const conversation = readConversation(path);
  const isDropped = conversation && isUnwanted(conversation) && !isInUse(conversation, host);
  const names = isDropped ? ["conversation.json", "turns", "workers", "inbox"] : [];
  for (const name of names) removePath(join(path, name));
  release();
  if (isDropped && removePath(join(path, "lock"))) removeIfEmpty(path);
}

/** Removes a conversation that is not to be remembered, once nothing needs it. */
export function dropIfUnremembered(path: string, host: Host): void {
  dropConversation(path, host, ({ isRemembered, names }) => !isRemembered && names.length === 0);
}

function isInUse(conversation: Conversation, host: Host): boolean {
  const { path, route } = conversation;
  return runsOf(conversation).length > 0 || Worker.all(path).length > 0 || Boolean(recordHolding(route.cwd, host));
}

/** Its runs that are not yet collected, oldest first. */
export function runsOf({ path, turns }: Conversation): Run[] {
  return turns.flatMap(({ id, state }) => state === "posted" && RunFolder.in(path, id).open() || []);
}

export function resumptionOf({ route, session = "" }: Conversation): Resumption {
  return { ...route, session };
}

/** How a turn has ended, whether or not its outcome is delivered. `posted` while it has none. */
export function endOf({ id, state }: StoredTurn, { path }: Conversation): TurnState {
  if (state !== "posted") return state;
  const outcome = RunFolder.in(path, id).read("outcome");
  // It can have been delivered since the record was read.
  return outcome ? endStateOf(outcome) : readConversation(path)?.turns.find((turn) => turn.id === id)?.state ?? state;
}

/** How each turn since the latest hand-over has ended. */
function endsInLeg(conversation: Conversation): TurnState[] {
  const { turns, legs } = conversation;
  const own = turns.slice(Math.max(0, turns.findIndex(({ id }) => id === legs?.at(-1)?.until)));
  return own.map((turn) => endOf(turn, conversation));
}

export function currentLeg(conversation: Conversation): Leg {
  // After /clear, the answers are in another session.
  const isCleared = !conversation.legs && conversation.earlierSessions.length > 0;
  return { ...resumptionOf(conversation), hasAnswered: !isCleared && endsInLeg(conversation).includes("answered") };
}

/** An agent may forget a prompt that failed, and with it the turns that were handed over. */
export function hasFailedHandOver(conversation: Conversation): boolean {
  const ends = conversation.legs?.length ? endsInLeg(conversation) : [];
  return !ends.includes("answered") && ends.some((end) => end === "failed" || end === "died");
}

export function moveToSession(conversation: Conversation, session: string): void {
  const earlier = [...conversation.earlierSessions, ...conversation.session ? [conversation.session] : []];
  conversation.earlierSessions = earlier.filter((other) => other !== session);
  conversation.session = session;
}

export function endStateOf({ answer, failure }: Outcome): TurnState {
  if (!failure) return answer ? "answered" : "opened";
  return failure.code === "cancelled" ? "cancelled" : failure.code === "worker_died" ? "died" : "failed";
}

/**
 * Stores a run with its outcome for `wait`, even one that was noted as delivered. `unstored` stands in for a
 * conversation that has no record.
 * @throws {SummonError} when it cannot be written.
 */
export function storeEndedRun({ folder, record }: Run, outcome: Outcome, unstored?: Conversation): void {
  const andThen = (): void => {
    Deno.mkdirSync(folder.path, { recursive: true, mode: 0o700 });
    folder.write("outcome", outcome);
    if (!folder.has("run")) folder.write("run", record);
  };
  changeConversation(folder.conversation, ({ turns }) => {
    const turn = turns.find(({ id }) => id === record.id);
    if (turn) turn.state = "posted";
    else turns.push({ id: record.id, state: "posted" });
  }, { unstored, andThen });
}

/** Notes how a run ended, and removes its folder with the answer. */
export function noteDelivered({ folder }: Run, outcome: Outcome): void {
  attempt(() =>
    changeConversation(folder.conversation, ({ turns }) => {
      const turn = turns.find(({ id }) => id === folder.id);
      // The command's own copy of the run does not show that a late steer has had a turn of its own.
      if (turn) [turn.state, turn.steered] = [endStateOf(outcome), folder.read("run")?.steers ?? turn.steered];
    })
  );
  folder.discard();
}
