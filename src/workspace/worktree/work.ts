// The agent's work is the difference between the copy's files and the baseline.
import { join } from "node:path";
import { realPath } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { haveSameContent, lstat, parentsOf, pathsBelow } from "../disk.ts";
import { type Files, filesOf, git, gitLine, treeDifference } from "../git.ts";
import { isRegularFile, repositoryHolding } from "../listing.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { atPaths, type Edits, filesOn } from "./edits.ts";
import { withLinksToProject } from "./links.ts";
import { changedModes } from "./modes.ts";
import type { Baseline } from "./record.ts";
import { type OpenWorktree, type RepositoryState, type Snapshot, takeSnapshot } from "./snapshot.ts";

/** All that the agent did in its copy, or the part of it that was chosen. */
export interface Work {
  baseline: Baseline;
  snapshot: Snapshot;
  /** The paths at which the two trees differ, whether or not that is work. */
  differing: string[];
  /** As the project should get them. */
  edits: Edits;
  /** As the copy has them, which differs for a link into the copy. */
  editsInCopy: Edits;
  /** The modes that it set and that git cannot record. */
  modes: Map<string, number>;
  /** The folders in which it made a repository. */
  newRepositories: string[];
  /** The commits that it made in submodules and nested repositories, by repository. */
  commits: Map<string, string[]>;
  /** The newest commit that the copy's HEAD shares with the baseline. */
  sharedCommit: string;
  /** The branches, the stash and the detached HEADs in which it left commits that are not in the copy's files. */
  sideRefs: string[];
  /** The ignored files and folders that it made or changed. */
  ignored: string[];
  /** What cannot be carried to the project, with the reason. */
  obstacles: Map<string, string>;
  /** Deletions that the agent may not have meant, with the reason. Each stops an apply while the project has that file. */
  suspectDeletions: Map<string, string>;
  warnings: string[];
}

const MAX_NAMED = 10;
const HISTORY_ELSEWHERE = "these new submodules or worktrees keep their history elsewhere; add them to the project";

/** Some paths in one short line. */
export function shortPathList(paths: string[]): string {
  const more = paths.length - MAX_NAMED;
  return paths.slice(0, MAX_NAMED).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

/** Each path at which there is work, whether or not it can be carried. Ignored files are left out. */
export function changedPaths({ edits, modes, newRepositories, obstacles }: Work): string[] {
  return [...edits.keys(), ...modes.keys(), ...newRepositories, ...obstacles.keys()];
}

/**
 * Finds the agent's work, with the ignored files in `also`. It changes neither the project nor the copy.
 * @throws {SummonError} when git fails.
 */
export async function findWork(open: OpenWorktree, also: string[] = []): Promise<Work> {
  const { record, store, worktree } = open;
  const baseline = record.baseline!;
  const snapshot = await takeSnapshot(open, baseline, also);
  const edits = await store.difference(baseline.tree, snapshot.tree);
  const modes = changedModes(worktree.root, baseline, snapshot.files);
  const work: Work = {
    baseline,
    snapshot,
    differing: [...edits.keys()],
    edits,
    editsInCopy: edits,
    modes: modes.set,
    newRepositories: [],
    commits: new Map(),
    sharedCommit: "",
    sideRefs: [],
    ignored: [],
    obstacles: new Map(snapshot.unusable),
    suspectDeletions: new Map(),
    warnings: record.setupKilled ? ["worktree_setup has not finished, so what it wrote counts as work"] : [],
  };
  await separateIgnoredFiles(open, work, also);
  for (const path of await caseOnlyRenames(open, work)) {
    edits.delete(path);
    work.warnings.push(`the agent changed only the case of the name ${path}; do that by hand in the project`);
  }
  const widened = modes.reset.filter((path) => !edits.has(path));
  if (widened.length > 0) {
    work.warnings.push(`these keep the project's mode, not the copy's: ${shortPathList(widened)}`);
  }
  for (const path of snapshot.newRepositories) {
    if (lstat(join(worktree.root, path, ".git"))?.isDirectory) work.newRepositories.push(path);
    else work.obstacles.set(path, HISTORY_ELSEWHERE);
  }
  const roots = [...snapshot.repositories.map(({ start }) => start.path), ...snapshot.lost];
  for (const state of snapshot.repositories) {
    await reviewRepository(open, work, state, (path) => repositoryHolding(path, roots) === state.start.path);
  }
  for (const [path, { after }] of edits) {
    if (after || !snapshot.lost.includes(repositoryHolding(path, roots))) continue;
    work.suspectDeletions.set(path, "the agent removed the repository that holds these");
  }
  work.edits = await withLinksToProject(store, edits, baseline, record);
  return work;
}

/**
 * Lists the ignored files that are the agent's. Those that the copy was given are not work, even if git has stopped
 * ignoring them, unless they are asked for in `also`.
 */
async function separateIgnoredFiles(
  { store, worktree, project }: OpenWorktree,
  work: Work,
  also: string[],
): Promise<void> {
  const { baseline, snapshot, edits } = work;
  const provided = new Set(baseline.provided);
  const taken = new Set([...also, ...baseline.carried ?? []]);
  const wasProvided = (path: string): boolean =>
    provided.has(path) || parentsOf(path).some((folder) => provided.has(`${folder}/`));
  const noLongerIgnored = [...edits].filter(([path, { before }]) => !before && wasProvided(path) && !taken.has(path));
  for (const [path] of noLongerIgnored) edits.delete(path), work.modes.delete(path);

  const included: Files = baseline.included && also.length > 0 ? await store.filesOf(baseline.included) : new Map();
  for (const [path, { before, after }] of atPaths(edits, (path) => included.has(path))) {
    if (!before) edits.set(path, { before: included.get(path), after });
  }
  const holdsProvided = new Set([...provided].flatMap(parentsOf).map((folder) => `${folder}/`));
  const isAgentsFile = (path: string): boolean => {
    const [own, users] = [join(worktree.root, path), join(project.root, path)];
    if (path.endsWith("/")) return !wasProvided(path) && !(holdsProvided.has(path) && haveSameContent(own, users));
    return !haveSameContent(own, users) && (!provided.has(path) || Boolean(lstat(users)));
  };
  const holdsTaken = new Set([...taken].flatMap(parentsOf).map((folder) => `${folder}/`));
  const isTaken = (place: string): boolean => {
    if (!holdsTaken.has(place)) return snapshot.files.has(place);
    for (const { path, isFolder } of pathsBelow(join(worktree.root, place))) {
      if (!isFolder && !snapshot.files.has(place + path)) return false;
    }
    return true;
  };
  const ignored = snapshot.ignored.filter((path) => !isTaken(path));
  work.ignored = [...ignored, ...noLongerIgnored.map(([path]) => path)].filter(isAgentsFile);
}

/** The new names of files that were renamed in case alone, on a file system where the old name still finds them. */
async function caseOnlyRenames(
  { worktree, store }: OpenWorktree,
  { baseline, snapshot, edits }: Work,
): Promise<string[]> {
  const added = [...edits].filter(([path, { before }]) => !before && isRegularFile(snapshot.files.get(path) ?? 0));
  if (added.length === 0 || !lstat(join(worktree.root, ".GIT"))) return [];
  const oldNames = new Map([...(await store.filesOf(baseline.tree)).keys()].map((path) => [path.toLowerCase(), path]));
  return added.map(([path]) => path).filter((path) => {
    const old = oldNames.get(path.toLowerCase());
    return old && realPath(join(worktree.root, old)) === realPath(join(worktree.root, path));
  });
}

/** Finds what one repository's history means for the work. `isOwn` says which paths it holds. */
async function reviewRepository(
  open: OpenWorktree,
  work: Work,
  state: RepositoryState,
  isOwn: (path: string) => boolean,
): Promise<void> {
  const { start, head, isNewlyCheckedOut } = state;
  const repository = nestedRepository(open.worktree, start.path);
  const prefix = start.path && `${start.path}/`;
  const shared = head === start.commit ? head : await sharedCommit(repository, start.commit, head);
  const hasLeftBaseline = shared !== start.commit;
  if (isNewlyCheckedOut) {
    for (const path of work.snapshot.absent) {
      if (isOwn(path) && !work.baseline.carried?.includes(path)) work.edits.set(path, {});
    }
  }
  if (hasLeftBaseline || isNewlyCheckedOut) await compareWithCommit(open, work, state, shared, isOwn);
  if (hasLeftBaseline) {
    const where = start.path ? `in ${start.path}` : "in the copy";
    work.warnings.push(
      `HEAD ${where} no longer descends from the commit that the agent started on, so ${
        shared ? `its work counts from ${short(shared)}, the newest that they share` : "it deletes nothing"
      }`,
    );
  } else if (start.commit !== start.head && [...work.edits.values()].some(({ after }) => !after)) {
    const changed = start.head ? await treeDifference(repository, start.head, start.commit) : undefined;
    const deleted = [...work.edits].map(([path, { after }]) => after ? "" : path)
      .filter((path) => path && isOwn(path) && (changed?.has(path.slice(prefix.length)) ?? true));
    if (deleted.length > 0) {
      work.warnings.push(`the agent deleted these, which held your uncommitted work: ${shortPathList(deleted)}`);
    }
  }
  const sideRefs = await refsWithUnmergedCommits(repository, state);
  if (start.path) return reviewNestedCommits(open, work, state, [...sideRefs.values()]);
  work.sharedCommit = shared;
  work.sideRefs = [...sideRefs.keys()];
}

/** Empty when they share none, or the agent has replaced the repository by one that lacks the first. */
async function sharedCommit(repository: Repository, first: string, head: string): Promise<string> {
  if (!first || !head) return "";
  return await gitLine(repository, ["merge-base", first, head], { mayRefuse: true }).catch((error: Error) => {
    if (!/Not a valid (commit|object) name/.test(error.message)) throw error;
    return "";
  });
}

/** Measures one repository's edits from a commit, where that differs from the baseline. */
async function compareWithCommit(
  { worktree, store }: OpenWorktree,
  { edits, baseline }: Work,
  { start, isNewlyCheckedOut }: RepositoryState,
  commit: string,
  isOwn: (path: string) => boolean,
): Promise<void> {
  const [repository, prefix] = [nestedRepository(worktree, start.path), start.path && `${start.path}/`];
  const differing = commit && !isNewlyCheckedOut ? await treeDifference(repository, start.commit, commit) : undefined;
  const carried = new Set(baseline.carried);
  // A path that differs between this repository's commits is tracked here, even if a nested repository holds it too.
  const isConcerned = (path: string): boolean =>
    differing ? path.startsWith(prefix) && differing.has(path.slice(prefix.length)) : isOwn(path);
  const paths = new Set([...edits.keys()].filter((path) => isConcerned(path) && !carried.has(path)));
  if (paths.size === 0) return;
  const committed = differing ? filesOn(differing, "after") : commit ? await filesOf(repository, commit) : new Map();
  const files = await store.addCheckedOut(repository, atPaths(committed, (name) => paths.has(prefix + name)), prefix);
  for (const path of paths) {
    const [before, { after }] = [files.get(path), edits.get(path)!];
    if (before === after) edits.delete(path);
    else edits.set(path, { before, after });
  }
}

function short(commit: string): string {
  return commit.slice(0, 12);
}

/** The branches, the stash and the detached HEADs that have commits of the agent's which HEAD lacks, each with its newest. */
async function refsWithUnmergedCommits(
  repository: Repository,
  { start, head }: RepositoryState,
): Promise<Map<string, string>> {
  const format = "--format=%(objectname) %(refname:short)";
  const listing = await git(repository, ["for-each-ref", format, "refs/heads", "refs/stash"]);
  const known = [head, start.commit, ...start.tips].filter(Boolean);
  // A commit on a detached HEAD has no ref once the agent has switched away from it.
  const moves = peekText(join(repository.root, ".git", "logs", "HEAD")) ?? "";
  const detached = [...moves.matchAll(/\tcheckout: moving from ([0-9a-f]{40,}) /g)].map(([, id]) => [id, short(id)]);
  const refs = [...listing.split("\n").map((line) => line.split(" ")), ...detached]
    .filter(([id]) => id && !known.includes(id));
  const own = await commitsNotReachedFrom(repository, refs.map(([id]) => id), known);
  return new Map(refs.filter(([id]) => own.includes(id)).map(([id, name]) => [name, id]));
}

/** The files of a nested repository are carried like any others, so its new commits need another way. */
async function reviewNestedCommits(
  { worktree, project }: OpenWorktree,
  work: Work,
  { start, head }: RepositoryState,
  sideCommits: string[],
): Promise<void> {
  const { path } = start;
  const hasMoved = Boolean(head) && head !== start.commit;
  const known = [start.commit, ...start.tips].filter(Boolean);
  const commits = [
    ...await commitsNotReachedFrom(nestedRepository(worktree, path), hasMoved ? [head] : [], known),
    ...sideCommits,
  ];
  const isEdited = [...work.edits.keys()].some((edited) => edited.startsWith(`${path}/`));
  if (lstat(join(project.root, path, ".git"))) work.commits.set(path, commits);
  else if (commits.length > 0 || isEdited) {
    work.obstacles.set(path, "the project has not checked these repositories out; try `git submodule update --init`");
  }
  if (hasMoved) {
    work.warnings.push(`the agent moved ${path} to commit ${short(head)}; its edits follow, but HEAD there does not`);
  }
}

/** The commits that are reachable neither from the `known` commits nor from a remote's branches. */
async function commitsNotReachedFrom(repository: Repository, commits: string[], known: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const input = [...commits, ...known.map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
  const found = await git(repository, ["rev-list", "--ignore-missing", "--stdin", "--not", "--remotes"], { input });
  return [...new Set(commits)].filter((commit) => found.includes(commit));
}
