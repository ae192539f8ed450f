// The older formats of conversations and of the install. Only files with this name know that one existed.
//
// Before 2.0 a conversation was spread over these, and each of them is converted on first use:
//   SUMMON_HOME/handles/ID/          its latest token, and a file for each run
//   SUMMON_HOME/conversations/NAME   a token, or the id of a run that had no session yet
//   worktrees/ID/token               the token of a worktree's conversation
//   TEMP/summon-UID/RUN/             a run that was not collected, or an open window
// Each is first merged into a record and only then deleted, and merging twice changes nothing. So a conversion that is
// killed at any point is finished by the next command.
import { basename, join } from "node:path";
import { guard as attempt } from "radashi";
import manifestText from "../../config/manifest-1.0.0.json" with { type: "text" };
import { isSystemError, stateError, SummonError } from "../base/errors.ts";
import { type Host, summonHome } from "../base/host.ts";
import { parseJson } from "../base/json.ts";
import { stateFolder } from "../base/state-folder.ts";
import { namesIn, removeIfEmpty, removePath, statOf } from "../os/files.ts";
import { holdLock } from "../os/kernel-lock.ts";
import { isIdInUse, isSuspended } from "../os/processes.ts";
import { peekText } from "../os/text.ts";
import { isSessionId, type Resumption } from "../route/resumption.ts";
import { FeedReader } from "../runs/feed.ts";
import { isRunId, RunFolder, type RunRecord } from "../runs/folder.ts";
import { workerDiedError } from "../runs/stops.ts";
import { tempRoot } from "../runs/temp-folder.ts";
import { failedOutcome, type Outcome } from "../turn/outcome.ts";
import { worktreeFolder } from "../workspace/worktree/record.ts";
import {
  changeConversation,
  type Conversation,
  conversationFor,
  conversationWithSession,
  newConversation,
  readConversations,
  type TurnState,
} from "./record.ts";
import { bytesOf, decodeToken } from "./token.ts";

/** An older worker touched its file every second, and had this long to start. */
const SILENT_WORKER_MS = 15_000;
const START_MS = 60_000;
/** Subtracted from a time, this gives an order below that of every conversation of today's format. */
const OLD_ORDER_OFFSET = 1e14;

/** Version 1.0.0 installed no manifest, so the fingerprints of its files are built in. */
export const UNLISTED_FILES: string[] = JSON.parse(manifestText);

/**
 * What a token of any format says. One of format 1 has no settings.
 * @throws {SummonError} for a damaged one.
 */
export function readToken(token: string): Resumption {
  const fields = parseJson(bytesOf(token, "s1_")?.toString());
  if (!Array.isArray(fields) || fields.length !== 5 || fields.some((field) => typeof field !== "string")) {
    return decodeToken(token);
  }
  const [profile, executor, endpoint, cwd, session] = fields;
  return isSessionId(session) ? { profile, executor, endpoint, cwd, session } : decodeToken(token);
}

function tokenIn(file: string): Resumption | undefined {
  return attempt(() => readToken(peekText(file)!.trim()));
}

function jsonIn<T>(...path: string[]): T | undefined {
  return parseJson(peekText(join(...path))) as T | undefined;
}

function pathsIn(folder: string | undefined): string[] {
  return folder ? namesIn(folder).map((name) => join(folder, name)) : [];
}

function olderRunFolders(host: Host): string[] {
  const folders = pathsIn(attempt(() => tempRoot(host))).filter((path) => isRunId(basename(path)));
  return folders.filter((path) => statOf(join(path, "run.json")) || statOf(join(path, "window.json")));
}

/** @throws {SummonError} while a process of an older version takes a turn or has a window open. */
export function refuseOlderProcesses(host: Host): void {
  for (const path of olderRunFolders(host)) {
    const age = (name: string): number => Date.now() - (statOf(join(path, name))?.mtime?.getTime() ?? 0);
    const liveIn = (name: string): number | undefined => {
      const pid = jsonIn<{ pid?: number }>(path, name)?.pid;
      return pid && isIdInUse(pid) && (age(name) < SILENT_WORKER_MS || isSuspended(pid)) ? pid : undefined;
    };
    const window = liveIn("window.json");
    const worker = statOf(join(path, "outcome.json")) ? undefined : liveIn("worker.json");
    if (!window && !worker && age("plan.json") > START_MS) continue;
    throw new SummonError(
      "older_version_running",
      `an older Summon ${window ? "has a window open for" : "still works on"} run ${basename(path)}`,
      window
        ? "close that window"
        : `let it finish, and its answer is kept${worker ? `; or end process ${worker}` : ""}`,
    );
  }
}

/**
 * Takes over whatever an older version has left.
 * @throws {SummonError} while that version still runs, or when the state folder cannot be written.
 */
export function migrate(host: Host): void {
  const [handles, names] = ["handles", "conversations"].map((name) => join(summonHome(host), name));
  const steps = (): (() => void)[] => [
    ...pathsIn(handles).map((path) => () => migrateHandle(path, host)),
    ...pathsIn(worktreeFolder(host)).filter((path) => tokenIn(join(path, "token")))
      .map((path) => () => migrateWorktree(path, host)),
    ...olderRunFolders(host).map((path) => () => migrateRun(path, host)),
    // A file that holds neither is not Summon's to delete.
    ...pathsIn(names).filter((path) => tokenIn(path) || isRunId(peekText(path)?.trim() ?? ""))
      .map((path) => () => migrateName(path, host)),
  ];
  if (steps().length === 0) return;
  refuseOlderProcesses(host);
  let release: (() => void) | undefined;
  try {
    Deno.mkdirSync(stateFolder(host), { recursive: true, mode: 0o700 });
    release = holdLock(join(stateFolder(host), "migration.lock"));
    for (const step of steps()) step();
    for (const folder of [handles, names]) removeIfEmpty(folder);
  } catch (error) {
    throw isSystemError(error) ? stateError(stateFolder(host), error) : error;
  } finally {
    release?.();
  }
}

function store(unstored: Conversation, usedAt: number, change: (conversation: Conversation) => void = () => {}): void {
  changeConversation(unstored.path, (conversation) => {
    if (conversation.order <= 0 && (conversation.order === 0 || usedAt > conversation.usedAt)) {
      Object.assign(conversation, { usedAt, order: Math.round(usedAt) - OLD_ORDER_OFFSET });
    }
    change(conversation);
  }, { unstored });
}

function conversationWithRun(id: string, all: Conversation[]): Conversation | undefined {
  return all.find((other) => other.id === id || other.turns.some((turn) => turn.id === id));
}

function migrateHandle(path: string, host: Host): void {
  type Remembered = Pick<RunRecord, "id" | "handle" | "profile" | "executor" | "cwd" | "startedAt">;
  const runs = pathsIn(path).filter((file) => file.endsWith(".json"))
    .flatMap((file) => jsonIn<Remembered & { state?: TurnState }>(file) ?? []);
  const latest = runs.at(-1);
  if (latest?.cwd && isRunId(basename(path))) {
    const resumption = tokenIn(join(path, "token")) ?? { ...latest, endpoint: "", session: "" };
    store(newConversation(basename(path), resumption, host), latest.startedAt, (conversation) => {
      if (conversation.turns.length > 0) return;
      conversation.turns = runs.map(({ id, state = "posted" }) => ({ id, state }));
    });
  }
  Deno.removeSync(path, { recursive: true });
}

function migrateWorktree(path: string, host: Host): void {
  const file = join(path, "token");
  const resumption = tokenIn(file)!;
  if (!conversationWithRun(basename(path), readConversations(host))) {
    store(newConversation(basename(path), resumption, host), statOf(file)!.mtime!.getTime());
  }
  Deno.removeSync(file);
}

function migrateRun(path: string, host: Host): void {
  const older = new RunFolder(path);
  const run = jsonIn<RunRecord & { memory?: string; tokenFiles?: string[] }>(path, "run.json");
  if (run?.id === basename(path)) {
    const { memory: _memory, tokenFiles: _tokenFiles, ...record } = run;
    const outcome = outcomeIn(older, record);
    const resumption = { ...record, session: record.resumable && (outcome.sessionId ?? record.continues) || "" };
    const all = readConversations(host);
    const conversation = conversationWithRun(record.id, all) ?? conversationWithSession(resumption, all) ??
      newConversation(record.id, resumption, host);
    store(conversation, record.startedAt, ({ turns }) => {
      if (!turns.some(({ id }) => id === record.id)) turns.push({ id: record.id, state: "posted" });
    });
    const folder = RunFolder.in(conversation.path, record.id);
    Deno.mkdirSync(folder.path, { recursive: true, mode: 0o700 });
    for (const name of namesIn(path).filter((name) => /^feed-\d+\.jsonl$/.test(name))) {
      Deno.copyFileSync(join(path, name), join(folder.path, name));
    }
    folder.write("outcome", outcome);
    folder.write("run", record);
    Deno.removeSync(join(path, "run.json"));
  }
  removePath(path);
}

/** A run with no outcome has lost its worker. The first versions kept the session in that worker's file. */
function outcomeIn(folder: RunFolder, record: RunRecord): Outcome {
  const feed = new FeedReader(folder);
  feed.read();
  const session = feed.progress.sessionId ??
    jsonIn<{ progress?: { sessionId?: string } }>(folder.path, "worker.json")?.progress?.sessionId;
  const outcome = folder.read("outcome") ?? jsonIn<Outcome>(folder.path, "steered.json") ??
    failedOutcome(workerDiedError(record), session);
  return { ...outcome, failure: outcome.failure && { ...outcome.failure, cause: null, resets_at: null } };
}

function migrateName(path: string, host: Host): void {
  const [name, resumption, all] = [basename(path), tokenIn(path), readConversations(host)];
  const conversation = resumption
    ? conversationFor(resumption, all, host)
    : conversationWithRun(peekText(path)!.trim(), all);
  if (conversation) {
    const usedAt = conversation.order === 0 ? statOf(path)!.mtime!.getTime() : 0;
    store(conversation, usedAt, ({ names, route }) => {
      if (!names.includes(name)) names.push(name);
      // A name kept its own route, which a reply by token could not widen.
      if (resumption?.settings && conversation.order <= 0) route.settings = resumption.settings;
    });
  }
  Deno.removeSync(path);
}
