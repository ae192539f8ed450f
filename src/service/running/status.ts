import type { Host } from "../../base/host.ts";
import type { RunMode } from "../../config/choices.ts";
import { openWindows } from "../../conversation/windows.ts";
import { type Conversation, resumptionOf, runsOf } from "../../conversation/record.ts";
import { allConversations, findConversation, handleOf } from "../../conversation/store.ts";
import { encodeToken } from "../../conversation/token.ts";
import { listProcesses } from "../../os/processes.ts";
import { settleConversation, settleRun } from "../../runs/cleanup.ts";
import { type Run, unlessCollected } from "../../runs/folder.ts";
import { Worker } from "../../runs/worker.ts";
import type { StateName } from "../../turn/progress.ts";
import { type PublicQuestion, publicQuestion } from "../../turn/question.ts";
import { allRecords, recoveryCommand, type WorktreeRecord } from "../../workspace/worktree/record.ts";

/** A run that has been silent for this long is looked for in the list of processes. */
const SILENT_MS = 2000;

export interface RunListing {
  run: string;
  handle: string;
  profile: string;
  run_mode: RunMode;
  age_ms: number;
  /** A run that is starting or queued is listed as working, and its activity says which. */
  state: Exclude<StateName, "starting" | "queued">;
  /** Only there for a run that was cancelled, whose state is `failed`. */
  cancelled?: true;
  cwd: string;
  /** What the agent is doing, and the time since its last event. */
  activity: string;
  idle_ms: number;
  /** Only there while the run waits for `summon answer`. */
  question?: PublicQuestion;
}

export interface WindowListing {
  /** The run that opened it. */
  run: string;
  handle: string;
  profile: string;
  executor: string;
  cwd: string;
  age_ms: number;
  resume: string | null;
}

export interface NameListing {
  name: string;
  profile: string;
  cwd: string;
  /** Null until the agent has named its session. */
  resume: string | null;
}

export interface WorktreeListing extends Pick<WorktreeRecord, "run" | "profile" | "project" | "path" | "branch"> {
  handle: string;
  age_ms: number;
  /** The command that finishes an apply or an undo that was stopped. */
  due: string | null;
}

/** What `status --json` prints. */
export interface Status {
  runs: RunListing[];
  windows: WindowListing[];
  names: NameListing[];
  /** The worktrees that wait for `apply`. */
  worktrees: WorktreeListing[];
}

/**
 * The runs that are not yet collected, oldest first, with the windows, names and worktrees: all, or one conversation's.
 * @throws {SummonError} when there is no such conversation.
 */
export async function listRuns(host: Host, word?: string): Promise<Status> {
  const all = allConversations(host);
  const chosen = word === undefined ? all : [findConversation(word, host).conversation];
  await Promise.all(chosen.map(({ path }) => settleConversation(path)));
  const handle = (conversation: Conversation): string => handleOf(conversation, host, all);
  const resume = (conversation: Conversation): string | null => encodeToken(resumptionOf(conversation)) ?? null;
  const runs = await Promise.all(chosen.flatMap((entry) => runsOf(entry).map((run) => listingOf(run, handle(entry)))));
  const worktrees = allRecords(host).filter((record) => !record.removed || recoveryCommand(record));
  return {
    runs: runs.filter((run) => run !== undefined).sort((a, b) => b.age_ms - a.age_ms),
    windows: chosen.flatMap((entry) =>
      openWindows(entry).map((window) => {
        const { profile, executor, cwd } = entry.route;
        const age_ms = Date.now() - (window.read()?.startedAt ?? Date.now());
        return { run: window.id, handle: handle(entry), profile, executor, cwd, age_ms, resume: resume(entry) };
      })
    ),
    names: chosen.flatMap((entry) =>
      entry.names.map((name) => ({ name, profile: entry.route.profile, cwd: entry.route.cwd, resume: resume(entry) }))
    ).sort((a, b) => a.name.localeCompare(b.name)),
    worktrees: worktrees.flatMap((record) => {
      const owner = chosen.findLast(({ copy }) => copy === record.run);
      return owner || word === undefined ? worktreeListing(record, owner ? handle(owner) : record.run) : [];
    }),
  };
}

function worktreeListing(record: WorktreeRecord, handle: string): WorktreeListing {
  const { run, profile, project, path, branch, createdAt } = record;
  const due = recoveryCommand(record)?.replace(run, handle) ?? null;
  return { run, handle, profile, project, path, branch, age_ms: Date.now() - createdAt, due };
}

async function listingOf(run: Run, handle: string): Promise<RunListing | undefined> {
  const state = await settleRun(run).catch(unlessCollected);
  if (!state) return undefined;
  const { id, profile, runMode: run_mode, startedAt, cwd } = run.record;
  const { progress: { state: name, activity, questions }, activeAt = startedAt } = state;
  const now = Date.now();
  return {
    run: id,
    handle,
    profile,
    run_mode,
    age_ms: now - startedAt,
    state: name === "starting" || name === "queued" ? "working" : name,
    ...state.outcome?.failure?.code === "cancelled" && { cancelled: true },
    cwd,
    activity: (!state.outcome && now - activeAt > SILENT_MS && await suspensionOf(run)) || activity,
    idle_ms: now - activeAt,
    ...questions?.[0] && { question: publicQuestion(questions[0]) },
  };
}

/** A worker that Ctrl-Z has stopped still holds its lock. */
async function suspensionOf(run: Run): Promise<string | undefined> {
  const pid = Deno.build.os === "windows" ? undefined : Worker.of(run).read()?.pid;
  const processes = pid ? await listProcesses(pid) : undefined;
  if (!processes?.some((process) => process.pid === pid && process.suspended)) return undefined;
  return `waiting for its worker, process ${pid}, which is suspended: continue it, or cancel run ${run.record.id}`;
}
