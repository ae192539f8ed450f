// What Summon keeps about each copy, in a folder named after the run that made it:
//   worktree.json   the record                  tree/NAME/   the copy itself
//   applies/ID/     what undoes an apply        store/       the contents that it is compared with
//   kept/TIME/      the copy as it was before a reply needed a fresh one
import { basename, dirname, join, relative } from "node:path";
import { ancestorsOf, type Env, homeOf, type Host, summonHome } from "../../base/host.ts";
import { parseJson } from "../../base/json.ts";
import { identityOf, namesIn, writeDurably } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import type { Repository } from "../repository.ts";

export const FORMAT = 2;

export interface WorktreeRecord {
  format: number;
  /** The run that made the copy. */
  run: string;
  path: string;
  /** The name under which the project knows the copy's HEAD. */
  branch: string;
  project: string;
  /** The name of the project's git folder, which tells the linked worktrees of one repository apart. */
  gitName?: string;
  /** What `identityOf` gave for the project's folder, by which that folder is known after a rename. */
  identity?: string;
  profile: string;
  executor: string;
  /** When the copy was made. It is made again for a reply after `apply`. */
  createdAt: number;
  /** What `--base` named. Without it, the copy is made from the project's files. */
  startsFrom?: { commit: string; branch: string };
  baseline?: Baseline;
  /** It is being emptied or filled, so it holds no work, and its missing files are no deletions. */
  unfinished?: boolean;
  /** `worktree_setup` has yet to succeed in it. */
  setupDue?: boolean;
  /** A `worktree_setup` was killed here before its output could be set apart from the work. */
  setupKilled?: boolean;
  /** It no longer waits to be applied. */
  removed?: boolean;
  /** Set while a removed copy is still on disk. */
  kept?: KeptCopy;
  /** What ended the wait of a copy that has since been deleted. */
  expiredAfter?: ApplyRecord["kind"];
  /** Oldest first. */
  applies?: ApplyRecord[];
  /** The name by which the command found it. This alone is not stored. */
  name?: string;
}

interface KeptCopy {
  at: number;
  after: ApplyRecord["kind"];
  /** The copy's files at that time, which shows whether something has written there since. */
  tree?: string;
}

/** The state of the copy that the agent's work is measured from. */
export interface Baseline {
  /** The files, byte for byte, as a tree in the store. */
  tree: string;
  /** The modes that git cannot record, such as 600. */
  modes: [path: string, mode: number][];
  /** The copy itself, whose path is empty, and then its submodules and nested repositories. */
  repositories: RepositoryStart[];
  /** The submodules that were not checked out, each with the commit that the outer repository records. */
  emptySubmodules: [path: string, commit: string][];
  /** The targets of the links that were turned to point into the copy, each with the target that the project's link has. */
  links: [inCopy: string, inProject: string][];
  /** The files that an apply or an undo has moved the tree past. They count even if git ignores them. */
  carried?: string[];
  /** Those two as they were before this copy's first apply. A branch counts from there, so that it has all the work. */
  beforeApplies?: Pick<Baseline, "tree" | "carried">;
  /** The ignored files and folders that `.worktreeinclude` and `worktree_setup` gave it. A folder ends in a slash. */
  provided?: string[];
  /** The files of `.worktreeinclude` as they were given, as a tree. */
  included?: string;
  /** The trees from before and after its `worktree_setup`. */
  setup?: { from: string; to: string };
}

export interface RepositoryStart {
  path: string;
  /** The user's last commit. Empty in a repository with none. */
  head: string;
  /** The commit that the agent starts on: `head`, or a child of it with the user's uncommitted work. */
  commit: string;
  /** The commits that the user's branches were on. */
  tips: string[];
}

export interface ApplyRecord {
  id: string;
  at: number;
  kind: "apply" | "branch" | "discard";
  state: "writing" | "applied" | "undoing" | "undone";
  /** The `createdAt` of the copy that was applied. */
  worktreeCreatedAt: number;
  /** What `identityOf` gave for the folder that it changed. */
  identity?: string;
  only?: string[];
  /** The branch that it made in the project. */
  branch?: { name: string; commit: string };
  /** The work that it discarded, as the trees without it and with it. */
  discarded?: { from: string; to: string };
}

/** The user's command that makes a new worktree ready, as a worker gets it. */
export interface WorktreeSetup {
  argv: string[];
  env: Env;
  project: Repository;
  recordFolder: string;
}

/** Worktrees hold work, so they are not kept in the temp folder. */
export function worktreeFolder(host: Host, run = ""): string {
  const { env } = host;
  const data = env.XDG_DATA_HOME || (host.platform === "windows" && env.LOCALAPPDATA) ||
    join(homeOf(host), ".local", "share");
  return join(env.SUMMON_HOME ? summonHome(host) : join(data, "summon"), "worktrees", run);
}

/** The folder that holds a record and all that belongs to it. */
export function recordFolder({ path }: Pick<WorktreeRecord, "path">): string {
  return join(path, "..", "..");
}

/** Where the files of the copy that was made at some time go, when a fresh one takes its place. */
export function keptFolder(record: WorktreeRecord, createdAt: number | string = ""): string {
  return join(recordFolder(record), "kept", String(createdAt));
}

/** What the agent has made next to its copy, as with `../notes.md`. */
export function pathsBesideCopy({ path }: WorktreeRecord): string[] {
  return namesIn(dirname(path)).map((name) => join(dirname(path), name)).filter((other) => other !== path);
}

export function readRecord(folder: string): WorktreeRecord | undefined {
  return parseJson(peekText(join(folder, "worktree.json"))) as WorktreeRecord | undefined;
}

/** Changes a record on disk in one step, and then in memory. */
export function updateRecord(record: WorktreeRecord, change: Partial<WorktreeRecord> = {}): void {
  writeDurably(join(recordFolder(record), "worktree.json"), JSON.stringify({ ...record, ...change, name: undefined }));
  Object.assign(record, change);
}

export function allRecords(host: Host): WorktreeRecord[] {
  return namesIn(worktreeFolder(host)).flatMap((run) => readRecord(worktreeFolder(host, run)) ?? []);
}

/** The record of the worktree that holds a folder, or held it until it was deleted. */
export function recordHolding(folder: string, host: Host): WorktreeRecord | undefined {
  const candidates = ancestorsOf(host, folder).filter((path) => basename(join(path, "..")) === "tree");
  return candidates.map((path) => {
    const record = readRecord(worktreeFolder(host, basename(recordFolder({ path }))));
    return record?.path === path ? record : undefined;
  }).find(Boolean);
}

/** The folder in the project that a folder of a worktree is a copy of. Any other folder is its own origin. */
export function originOf(folder: string, host: Host): string {
  const record = recordHolding(folder, host);
  return record ? originOf(join(record.project, relative(record.path, folder)), host) : folder;
}

/** The newest apply or discard that has finished and has not been undone. */
export function lastApply({ applies }: WorktreeRecord): ApplyRecord | undefined {
  return applies?.findLast(({ state }) => state === "applied");
}

/** The apply that was stopped while it changed the project, or while it was being undone. */
export function interruptedApply({ applies }: WorktreeRecord): ApplyRecord | undefined {
  return applies?.find(({ state }) => state === "writing" || state === "undoing");
}

/** The copy's name, or else its run id, for a command that a message suggests. */
export function handleOfCopy({ name, run }: WorktreeRecord): string {
  return name ?? run;
}

/** The command that finishes or reverts an interrupted apply or undo. */
export function recoveryCommand(record: WorktreeRecord): string | undefined {
  const stopped = interruptedApply(record);
  if (!stopped) return undefined;
  return `summon apply ${handleOfCopy(record)}${
    stopped.state === "undoing" || stopped.branch || stopped.only ? " --undo" : ""
  }`;
}

export function withState({ applies = [] }: WorktreeRecord, id: string, state: ApplyRecord["state"]): ApplyRecord[] {
  return applies.map((apply) => apply.id === id ? { ...apply, state } : apply);
}

export function newApply(
  record: WorktreeRecord,
  details: Pick<ApplyRecord, "kind"> & Partial<ApplyRecord>,
): ApplyRecord {
  const id = crypto.randomUUID().slice(-12);
  const identity = details.kind === "discard" ? undefined : identityOf(record.project);
  return { id, at: Date.now(), state: "writing", worktreeCreatedAt: record.createdAt, identity, ...details };
}
