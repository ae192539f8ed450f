import { join } from "node:path";
import { lstat } from "../disk.ts";
import { type Edit, git, isAncestor, resolveName, treeDifference } from "../git.ts";
import { repositoryHolding } from "../listing.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { measure, type OpenWorktree, type Snapshot } from "./baseline.ts";
import { ignoredWork, modesSet, providedFiles, respelledFiles } from "./unrecorded.ts";
import { withoutGitsLineEnds } from "./line-ends.ts";
import type { Baseline, RepositoryStart } from "./record.ts";
import { currentBranch, type HeadHistory, headHistory, restoredFiles, undoRewinds } from "./rewinds.ts";
import { hiddenWork, replacedWhileHidden } from "./sparse.ts";

/** All that the agent did in its worktree. */
export interface Work {
  baseline: Baseline;
  snapshot: Snapshot;
  edits: Map<string, Edit>;
  /** The modes that it set and that git cannot record. */
  modes: Map<string, number>;
  /** The folders in which it made a repository. */
  newRepositories: string[];
  /** The commits that it made in submodules and nested repositories, by repository. */
  commits: Map<string, string[]>;
  /** What cannot be carried to the project, with the reason. */
  obstacles: Map<string, string>;
  /** The same, for edits. Such a path stops nothing once the project has the agent's version of it. */
  doubts: Map<string, string>;
  warnings: string[];
}

const MAX_NAMED = 10;
const HISTORY_ELSEWHERE = "these new submodules or worktrees keep their history elsewhere; add them to the project";

/** Some paths in one short line. */
export function nameSome(paths: string[]): string {
  const more = paths.length - MAX_NAMED;
  return paths.slice(0, MAX_NAMED).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

/**
 * Finds the agent's work. It changes neither the project nor the worktree.
 * @throws {SummonError} when git fails.
 */
export async function findWork(open: OpenWorktree): Promise<Work> {
  const { baseline, snapshot } = await measure(open);
  const { listing } = snapshot;
  const known = baseline.repositories.map(({ path }) => path);
  const work: Work = {
    baseline,
    snapshot,
    edits: await treeDifference(open.store.repository(), baseline.tree, snapshot.tree),
    modes: modesSet(open.worktree, baseline, listing),
    newRepositories: [],
    commits: new Map(),
    obstacles: new Map(listing.unusable),
    doubts: new Map(),
    warnings: [],
  };
  for (const path of providedFiles(open.worktree, baseline, work.edits)) work.edits.delete(path);
  for (const path of respelledFiles(open.worktree, snapshot, work.edits)) {
    work.edits.delete(path);
    work.warnings.push(`the agent changed only the case of the name ${path}; do that by hand in the project`);
  }
  if (open.record.setupKilled) work.warnings.push("worktree_setup was killed, so what it wrote counts as work");
  for (const path of [...listing.repositories.keys()].filter((path) => !known.includes(path))) {
    if (lstat(join(open.worktree.root, path, ".git"))?.isDirectory) work.newRepositories.push(path);
    else work.obstacles.set(path, HISTORY_ELSEWHERE);
  }
  for (const start of baseline.repositories) {
    const edits = new Map([...work.edits].filter(([path]) => repositoryHolding(path, known) === start.path));
    if (!start.path || listing.repositories.get(start.path)) await reviewRepository(open, work, start, edits);
    else {
      const deleted = [...edits].filter(([, { after }]) => !after);
      for (const [path] of deleted) work.doubts.set(path, "the agent removed the repository that holds these");
    }
  }
  const ignored = await ignoredWork(open, baseline, listing);
  if (ignored.length > 0) work.warnings.push(`git ignores these, so they are not carried: ${nameSome(ignored)}`);
  return work;
}

/** Takes what git did in one repository out of the work, and looks for commits that would go with the worktree. */
async function reviewRepository(
  open: OpenWorktree,
  work: Work,
  start: RepositoryStart,
  edits: Map<string, Edit>,
): Promise<void> {
  const repository = nestedRepository(open.worktree, start.path);
  const { listing } = work.snapshot;
  const history = await headHistory(repository, start.head, open.record);
  // Moving a submodule to a newer commit is how it is updated, so that counts as work.
  if (start.path && start.head && !await isAncestor(repository, history.footing, start.head)) {
    history.footing = start.head;
  }
  // A file that a sparse checkout took away was not deleted, unless an undo gave that deletion back.
  const givenBack = new Set(work.baseline.carried);
  for (const [path, { after }] of edits) {
    if (after || !listing.skipped.has(path) || givenBack.has(path)) continue;
    edits.delete(path);
    work.edits.delete(path);
  }
  const rewinds = await undoRewinds(open, start, history, listing, edits);
  for (const [path, edit] of rewinds.edits) {
    if (edit.before === edit.after) work.edits.delete(path);
    else work.edits.set(path, edit);
  }
  for (const path of rewinds.doubtful) {
    work.doubts.set(path, "after a reset, a stash or a switch of branch, the agent replaced your own work in these");
  }
  for (const path of await hiddenWork(open, start.path, history.footing, work.snapshot)) {
    work.obstacles.set(
      path,
      "a sparse checkout hides the agent's work in these; `git sparse-checkout disable` shows it",
    );
  }
  for (const path of await replacedWhileHidden(open, start.path, edits, work.baseline.takenAt)) {
    work.doubts.set(path, "the agent hid these by a sparse checkout, and made other files in their place");
  }
  await keepLineEnds(open, work, start, history, [...edits.keys()].filter((path) => !givenBack.has(path)));
  const kept = [...rewinds.edits].filter(([path, { before }]) => before || start.uncommitted.includes(path));
  if (kept.length > 0) {
    const paths = nameSome(kept.map(([path]) => path));
    work.warnings.push(
      `a reset, a stash or a switch of branch took your own work out of the worktree; it stays in: ${paths}`,
    );
  }
  const deleted = start.uncommitted.filter((path) => work.edits.has(path) && !work.edits.get(path)!.after);
  if (deleted.length > 0) {
    work.warnings.push(`the agent deleted these, which held your uncommitted work: ${nameSome(deleted)}`);
  }
  if (history.footing !== start.head) {
    const where = start.path ? ` in ${start.path}` : "";
    work.warnings.push(`the agent switched to ${short(history.footing)}${where}; only its changes since then count`);
  }
  await (start.path ? reviewNestedCommits : reviewOwnCommits)(open, work, start, history);
}

/** Takes the line ends that git converted out of the work. What an undo gave back is work, so `paths` must leave it out. */
async function keepLineEnds(
  open: OpenWorktree,
  work: Work,
  start: RepositoryStart,
  history: HeadHistory,
  paths: string[],
): Promise<void> {
  const editsAt = (paths: string[]): Map<string, Edit> =>
    new Map(paths.filter((path) => work.edits.has(path)).map((path) => [path, work.edits.get(path)!]));
  const written = history.rewrote
    ? paths
    : await restoredFiles(open, start, history, work.snapshot.listing, editsAt(paths));
  if (written.length === 0) return;
  const kept: string[] = [];
  for (const [path, after] of await withoutGitsLineEnds(open, start.path, editsAt(written))) {
    const { before } = work.edits.get(path)!;
    if (before === after) work.edits.delete(path);
    else if (history.rewrote) work.edits.set(path, { before, after });
    else continue;
    kept.push(path);
  }
  if (kept.length > 0) work.warnings.push(`git converted line ends in the worktree; yours stay in: ${nameSome(kept)}`);
}

function short(commit: string): string {
  return commit.slice(0, 12);
}

/** The worktree shares its branches and stashes with the project. Other commits go with it. */
async function reviewOwnCommits(
  { worktree, record }: OpenWorktree,
  work: Work,
  start: RepositoryStart,
  { head, left, stashed }: HeadHistory,
): Promise<void> {
  const kept = [start.head, head, `--exclude=${record.branch}`, "--branches", "--tags", "--remotes"];
  const ownBranch = await resolveName(worktree, `refs/heads/${record.branch}`);
  for (const commit of await unreachable(worktree, [ownBranch, ...left], kept)) {
    const isElsewhere = ([path, { after }]: [string, Edit]): boolean =>
      !after || after === work.snapshot.original.get(path) || after === work.edits.get(path)?.after;
    if ([...await treeDifference(worktree, start.head, commit)].every(isElsewhere)) continue;
    const reason =
      "the agent left these commits behind; merge them in the worktree, or keep them with `git branch NAME ID`";
    work.obstacles.set(short(commit), reason);
  }
  if (stashed) work.warnings.push("`git stash list` has an entry from the time of this worktree, which is not applied");
  const branch = await currentBranch(worktree);
  if (!head || !branch || branch === record.branch) return;
  const committed = await treeDifference(worktree, start.head, head);
  const exposed = start.uncommitted.filter((path) => committed.get(path)?.after);
  if (exposed.length > 0) {
    work.warnings.push(
      `the agent's branch ${branch} stays, and may hold your uncommitted work in: ${nameSome(exposed)}`,
    );
  }
}

/** A nested repository of the worktree is a clone, so its new commits exist nowhere else. */
async function reviewNestedCommits(
  { worktree, project }: OpenWorktree,
  work: Work,
  { path, head: start }: RepositoryStart,
  { head, left, stashed, footing }: HeadHistory,
): Promise<void> {
  const repository = nestedRepository(worktree, path);
  const branches = (await git(repository, ["rev-parse", "--branches"])).split("\n");
  const stashes = stashed ? (await git(repository, ["rev-list", "--walk-reflogs", "refs/stash"])).split("\n") : [];
  const commits = await unreachable(repository, [head, ...branches, ...left, ...stashes], [start, "--remotes"]);
  const isEdited = [...work.edits.keys()].some((edited) => edited.startsWith(`${path}/`));
  if (lstat(join(project.root, path, ".git"))) work.commits.set(path, commits);
  else if (commits.length > 0 || isEdited) {
    work.obstacles.set(path, "the project has not checked these repositories out; try `git submodule update --init`");
  }
  if (head && head !== start && footing === start) {
    work.warnings.push(`the agent moved ${path} to commit ${short(head)}; the files follow, but HEAD there does not`);
  }
}

/** Those of some commits that the names in `kept` do not lead to. Empty strings in either list are passed over. */
async function unreachable(repository: Repository, commits: string[], kept: string[]): Promise<string[]> {
  const tips = [...new Set(commits.filter(Boolean))];
  if (tips.length === 0) return [];
  const found = await git(repository, ["rev-list", ...tips, "--not", ...kept.filter(Boolean), "--"]);
  return tips.filter((commit) => found.includes(commit));
}
