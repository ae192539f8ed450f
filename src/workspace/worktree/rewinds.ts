// A switch of branch, a reset or a stash changes files on the worktree's disk without being an edit. Such a rewind takes
// the user's own work out of the worktree, and must not take it out of the project.
import { join } from "node:path";
import { type Edit, type Files, filesOf, git, gitEntries, gitLine, resolveName, treeDifference } from "../git.ts";
import type { Listing } from "../listing.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { filesOn, type OpenWorktree } from "./baseline.ts";
import { linesOf } from "./line-ends.ts";
import { mergeFiles, type Sides } from "./merge.ts";
import type { RepositoryStart, WorktreeRecord } from "./record.ts";

/** How the agent moved one repository's HEAD. */
export interface HeadHistory {
  head: string;
  /** The commit that the agent's own work stands on: where it started, or the one that it switched or reset to. */
  footing: string;
  /** It ran a git command that can replace files. */
  rewound: boolean;
  /** It reset, stashed, merged or left a commit, so git has written files there. */
  rewrote: boolean;
  stashed: boolean;
  /** The commits that HEAD was on when the agent switched away. */
  left: string[];
}

const MAX_COMMITS_SEARCHED = "--max-count=5000";

export async function headHistory(repository: Repository, start: string, record: WorktreeRecord): Promise<HeadHistory> {
  const since = Math.floor(record.createdAt / 1000);
  const [head, resetFrom, merged, stash] = await Promise.all(
    ["HEAD", "ORIG_HEAD", "AUTO_MERGE", "refs/stash"].map((name) => resolveName(repository, name)),
  );
  const log = ["log", "--no-show-signature"];
  const reflog = head ? await git(repository, [...log, "--walk-reflogs", "--format=%H %gs", "HEAD", "--"]) : "";
  const moves = [...reflog.matchAll(/^(\w+) (\S*)/gm)].reverse().map(([, commit, verb]) => ({ commit, verb }));
  const seen = new Set([start]), arrivals = new Map<string, string>(), left: string[] = [];
  moves.forEach(({ commit, verb }, index) => {
    if ((verb === "checkout:" || verb === "reset:") && !seen.has(commit)) arrivals.set(commit, verb);
    if (verb === "checkout:" && index > 0 && moves[index - 1].commit !== commit) left.push(moves[index - 1].commit);
    seen.add(commit);
  });
  // Some ways of squashing make a commit first and then reset to it. That is the agent's own work, not a footing.
  for (const [commit, verb] of arrivals) {
    const current = verb === "reset:" ? await currentBranch(repository) : "";
    const others = [record.branch, current].filter(Boolean).map((branch) => `--exclude=${branch}`);
    const known = [start, ...others, "--branches", "--tags", "--remotes"].filter(Boolean);
    const isOwn = await gitLine(repository, ["rev-list", "-1", `--max-age=${since}`, commit, "--not", ...known, "--"]);
    if (isOwn) arrivals.delete(commit);
  }
  let footing = start;
  if (arrivals.size > 0) {
    const line = (await git(repository, ["rev-list", "--first-parent", MAX_COMMITS_SEARCHED, head, "--"])).split("\n");
    footing = line.find((commit) => commit === start || arrivals.has(commit)) ?? start;
  } else if (moves.length === 0 && head && start) {
    footing = await gitLine(repository, ["merge-base", start, head], { mayRefuse: true }) || start;
  }
  // All worktrees share one stash list, so the user's own stash counts too. That only keeps more of their files.
  const stashedAt = stash ? Number(await gitLine(repository, [...log, "-1", "--format=%ct", stash, "--"])) : 0;
  const stashed = stashedAt >= since;
  // `git switch --orphan` empties the work tree, and leaves HEAD with no commit.
  const switched = moves.some(({ verb }) => verb === "checkout:");
  const rewound = Boolean(resetFrom) || stashed || switched || footing !== start || Boolean(start && !head);
  const rewrote = Boolean(resetFrom || merged) || left.length > 0 || moves.some(({ verb }) => verb === "reset:");
  return { head, footing, rewound, rewrote, stashed, left };
}

/** Empty when HEAD is detached. */
export function currentBranch(repository: Repository): Promise<string> {
  return gitLine(repository, ["symbolic-ref", "-q", "--short", "HEAD"], { mayRefuse: true });
}

/** Those of one repository's `edits` that are on disk as its index had them from the start, as after a `git restore`. */
export async function restoredFiles(
  { worktree }: OpenWorktree,
  start: RepositoryStart,
  { head }: HeadHistory,
  { staged }: Listing,
  edits: Map<string, Edit>,
): Promise<string[]> {
  const tracked = [...edits].filter(([path, { before, after }]) => before && after && staged.has(path));
  if (tracked.length === 0 || !start.head) return [];
  const differing = async (command: string, ...more: string[]): Promise<Set<string>> => {
    const args = [command, "--name-only", "--ignore-submodules", "-z", ...more, "--"];
    const names = await gitEntries(nestedRepository(worktree, start.path), args);
    return new Set(names.map((name) => start.path ? `${start.path}/${name}` : name));
  };
  const [unstaged, uncommitted] = await Promise.all([
    differing("diff-files"),
    differing("diff-index", "--cached", start.head),
  ]);
  const usersOwn = new Set(head === start.head ? start.uncommitted : []);
  return tracked.map(([path]) => path)
    .filter((path) => !unstaged.has(path) && (!uncommitted.has(path) || usersOwn.has(path)));
}

export interface Rewinds {
  /** The edits to apply in place of those on disk. One whose sides are equal is no edit. */
  edits: Map<string, Edit>;
  /** The paths in which the agent replaced the user's uncommitted work, perhaps without having seen it. */
  doubtful: string[];
}

/** Puts the user's work back into those of one repository's `edits` that a rewind took it out of. */
export async function undoRewinds(
  open: OpenWorktree,
  start: RepositoryStart,
  history: HeadHistory,
  listing: Listing,
  edits: Map<string, Edit>,
): Promise<Rewinds> {
  const { suspects, committed } = await findSuspects(open, start, history, listing, edits);
  const result: Rewinds = { edits: new Map(), doubtful: [] };
  const edited = new Map<string, Edit>();
  const restored = await restoredByStashPop(open, start, suspects, committed, edits);
  for (const path of suspects) {
    const { before, after } = edits.get(path)!;
    if (restored.has(path)) continue;
    if (after === committed.get(path)) result.edits.set(path, { before, after: before });
    else if (!before || before === committed.get(path)) continue;
    else if (after) edited.set(path, { before, after });
    else result.doubtful.push(path);
  }
  if (edited.size === 0) return result;

  const base = new Map([...committed].filter(([path]) => edited.has(path)));
  const sides: Sides = [base, filesOn(edited, "before"), filesOn(edited, "after")];
  const { files, conflicts } = await mergeFiles(open.store, open.worktree.root, ...sides);
  const folders = conflicts.length > 0 ? await Promise.all(sides.map((side) => open.store.extract(side))) : [];
  for (const [path, { before, after }] of edited) {
    if (conflicts.includes(path)) {
      const [old, users, agents] = folders.map((folder, side) =>
        sides[side].has(path) ? linesOf(join(folder, path)) : new Set<string>()
      );
      // A line of the user's that is still there shows that the agent edited their version, not the committed one.
      if (![...users].some((line) => !old.has(line) && agents.has(line))) result.doubtful.push(path);
    } else if (files.get(path) !== after) result.edits.set(path, { before, after: files.get(path) });
  }
  return result;
}

/**
 * The suspects that had the user's work again after a `git stash pop`, so that what differs now is the agent's edit.
 * Git keeps the tree that a pop gave as AUTO_MERGE, until the next reset or commit.
 */
async function restoredByStashPop(
  { worktree, store }: OpenWorktree,
  start: RepositoryStart,
  suspects: string[],
  committed: Files,
  edits: Map<string, Edit>,
): Promise<Set<string>> {
  const repository = nestedRepository(worktree, start.path);
  const tree = suspects.length > 0 && await resolveName(repository, "AUTO_MERGE");
  if (!tree) return new Set();
  const prefix = start.path && `${start.path}/`;
  const users = filesOn(new Map(suspects.map((path) => [path, edits.get(path)!])), "before");
  const files = [...await filesOf(repository, tree)].filter(([name]) => users.has(prefix + name));
  const popped = await store.addCheckedOut(repository, new Map(files), prefix);
  const merge = await mergeFiles(store, worktree.root, committed, users, popped);
  const hasUsersWork = (path: string): boolean =>
    !merge.conflicts.includes(path) && merge.files.get(path) === popped.get(path);
  return new Set([...popped.keys()].filter(hasUsersWork));
}

/** The edited paths that a rewind may have touched, and what it would have put there. */
async function findSuspects(
  { worktree, store, record }: OpenWorktree,
  start: RepositoryStart,
  { footing, rewound }: HeadHistory,
  { staged }: Listing,
  edits: Map<string, Edit>,
): Promise<{ suspects: string[]; committed: Files }> {
  const repository = nestedRepository(worktree, start.path);
  const prefix = start.path && `${start.path}/`;
  const moved = start.head && footing !== start.head ? await treeDifference(repository, start.head, footing) : [];
  const usersOwn = new Set([...start.uncommitted, ...[...moved].map(([name]) => prefix + name)]);
  // A tracked file that the worktree began without was outside a sparse checkout, unless an undo gave it back.
  const givenBack = new Set(record.baseline?.carried);
  const wasLeftOut = (path: string): boolean => !edits.get(path)!.before && staged.has(path) && !givenBack.has(path);
  const candidates = [...edits.keys()].filter((path) => usersOwn.has(path) || wasLeftOut(path));
  const atFooting: Files = candidates.length > 0 && footing ? await filesOf(repository, footing) : new Map();
  const versionOf = (path: string): string | undefined => atFooting.get(path.slice(prefix.length));
  // The user's edits began staged, so an index that is back at the commit shows a rewind of that one file.
  const suspects = candidates.filter((path) => rewound || (versionOf(path) && staged.get(path) === versionOf(path)));
  const files = suspects.filter((path) => /^1[02]0/.test(versionOf(path) ?? ""))
    .map((path) => [path.slice(prefix.length), versionOf(path)!] as const);
  return { suspects, committed: await store.addCheckedOut(repository, new Map(files), prefix) };
}
