import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import type { RunMode } from "../../config/choices.ts";
import { decodeToken, encodeToken, tryDecodeToken } from "../../route/token.ts";
import { RunFolder, runRoot, unlessCollected } from "../../runs/folder.ts";
import { knownNames, lookUpName } from "../../runs/names.ts";
import { settleRun } from "../../runs/cleanup.ts";
import { sweepRuns } from "../../runs/sweep.ts";
import { type OpenWindow, openWindows } from "../../runs/windows.ts";
import type { StateName } from "../../turn/progress.ts";
import { type PublicQuestion, publicQuestion } from "../../turn/question.ts";
import { allRecords, interruptedApply, recordHolding, type WorktreeRecord } from "../../workspace/worktree/record.ts";
import { isBeingRemoved } from "../../workspace/worktree/removal.ts";
import { handleOfRun } from "../results/report.ts";
import { lookUp, unknownConversation } from "../steps/conversation.ts";
import { cwdOf, isSameSession, runIdsOf } from "../steps/known-conversations.ts";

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
  profile: string;
  executor: string;
  cwd: string;
  age_ms: number;
  resume: string | null;
}

export interface NameListing {
  name: string;
  /** These are null when the token is damaged. `resume` is null too until the agent has named its session. */
  profile: string | null;
  cwd: string | null;
  resume: string | null;
}

export interface WorktreeListing extends Pick<WorktreeRecord, "run" | "profile" | "project" | "path" | "branch"> {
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
  const { runs, windows, names, worktrees } = await wholeStatus(host);
  if (word === undefined) return { runs, windows, names, worktrees };
  const found = lookUp(word, host);
  if (!found) throw unknownConversation(word, host);
  const ids = [...runIdsOf(found), found.runId];
  const cwd = cwdOf(found);
  return {
    runs: runs.filter(({ run }) => ids.includes(run)),
    windows: windows.filter(({ run, resume }) =>
      ids.includes(run) || isSameSession(tryDecodeToken(resume ?? undefined), found.conversation)
    ),
    names: names.filter(({ name }) => found.names.includes(name)),
    worktrees: worktrees.filter(({ run }) => cwd && recordHolding(cwd, host)?.run === run),
  };
}

async function wholeStatus(host: Host): Promise<Status> {
  const root = runRoot(host);
  await sweepRuns(root);
  const found = await Promise.all(RunFolder.all(root).map(listingOf));
  return {
    runs: found.filter((run) => run !== undefined).sort((a, b) => b.age_ms - a.age_ms),
    windows: (await openWindows(root)).map(windowListing),
    names: knownNames(host).flatMap((name) => nameListing(name, host) ?? []),
    worktrees: allRecords(host).filter((record) => !record.removed || interruptedApply(record)).map(worktreeListing),
  };
}

function worktreeListing(record: WorktreeRecord): WorktreeListing {
  const { run, profile, project, path, branch, createdAt } = record;
  const stopped = interruptedApply(record)?.state;
  const due = stopped === "undoing"
    ? `summon apply ${run} --undo`
    : stopped || isBeingRemoved(record)
    ? `summon apply ${run}`
    : null;
  return { run, profile, project, path, branch, age_ms: Date.now() - createdAt, due };
}

function windowListing({ folder, record: { conversation, startedAt } }: OpenWindow): WindowListing {
  const { profile, executor, cwd, session } = conversation;
  return {
    run: folder.id,
    profile,
    executor,
    cwd,
    age_ms: Date.now() - startedAt,
    resume: session ? encodeToken(conversation) : null,
  };
}

function nameListing(name: string, host: Host): NameListing | undefined {
  try {
    const named = lookUpName(name, host);
    if (!named) return undefined;
    const { profile, cwd } = named.run ? named.run.record : decodeToken(named.token);
    return { name, profile, cwd, resume: named.token ?? null };
  } catch (error) {
    if (!(error instanceof SummonError)) throw error;
    return { name, profile: null, cwd: null, resume: null };
  }
}

async function listingOf(folder: RunFolder): Promise<RunListing | undefined> {
  const record = folder.read("run");
  const state = record && await settleRun({ folder, record }).catch(unlessCollected);
  if (!record || !state) return undefined;
  const { id: run, profile, runMode: run_mode, startedAt, cwd } = record;
  const { progress: { state: name, activity, questions }, activeAt = startedAt } = state;
  const now = Date.now();
  return {
    run,
    handle: handleOfRun(record, state.outcome ?? {}),
    profile,
    run_mode,
    age_ms: now - startedAt,
    state: name === "starting" || name === "queued" ? "working" : name,
    ...state.outcome?.failure?.code === "cancelled" && { cancelled: true },
    cwd,
    activity,
    idle_ms: now - activeAt,
    ...questions?.[0] && { question: publicQuestion(questions[0]) },
  };
}
