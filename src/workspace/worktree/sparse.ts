// A sparse checkout takes files off the worktree's disk. The agent has not deleted those, and it cannot see them.
import { join } from "node:path";
import { statOf } from "../../os/files.ts";
import { lstat } from "../disk.ts";
import { type Edit, git, gitEntries, gitLine, gitPath, headOf } from "../git.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { filesOn, type OpenWorktree, type Snapshot } from "./baseline.ts";
import { linesOf } from "./line-ends.ts";
import { fillIndex, type Store } from "./store.ts";

/** The hidden paths of one repository in which the agent has staged or committed work since the commit `footing`. */
export async function hiddenWork(
  { worktree, project, store }: OpenWorktree,
  root: string,
  footing: string,
  { listing, original }: Snapshot,
): Promise<string[]> {
  if (listing.skipped.size === 0 || !footing) return [];
  const [repository, prefix] = [nestedRepository(worktree, root), root && `${root}/`];
  const stagedSince = (commit: string): Promise<string[]> =>
    gitEntries(repository, ["diff-index", "--cached", "--name-only", "--ignore-submodules", "-z", commit, "--"]);
  // The project's later commits, which the agent may have merged, are not its work.
  const projectsHead = root ? "" : await headOf(project);
  const notInProject = new Set(await stagedSince(projectsHead || footing));
  const names = (await stagedSince(footing)).filter((name) =>
    notInProject.has(name) && listing.skipped.has(prefix + name) && !listing.files.has(prefix + name)
  );
  const staged = new Map(names.map((name) => [name, listing.staged.get(prefix + name)!]));
  const files = await store.addCheckedOut(repository, staged, prefix);
  return [...files.keys()].filter((path) => files.get(path) !== original.get(path));
}

/**
 * Those of one repository's `edits` in which the agent's own sparse checkout, made after the time `since`, had hidden a
 * file, and the agent then made another at that path. A line that both versions have shows that it saw the file after all.
 */
export async function replacedWhileHidden(
  { worktree, store }: OpenWorktree,
  root: string,
  edits: Map<string, Edit>,
  since: number,
): Promise<string[]> {
  const changed = [...edits].filter(([, { before, after }]) => before && after).map(([path]) => path);
  if (changed.length === 0) return [];
  const [repository, prefix] = [nestedRepository(worktree, root), root && `${root}/`];
  const writtenAt = async (name: string): Promise<number> =>
    statOf(await gitPath(repository, name))?.mtime?.getTime() ?? 0;
  const patternsAt = await writtenAt("info/sparse-checkout");
  if (patternsAt <= since) return [];
  // Git writes this setting when a sparse checkout begins, and the patterns each time that they change.
  const begunAt = Math.min(patternsAt, await writtenAt("config.worktree"));
  const names = changed.filter((path) => lstat(join(worktree.root, path))!.mtime!.getTime() >= begunAt)
    .map((path) => path.slice(prefix.length));
  const hidden = (await outsidePatterns(store, repository, names)).map((name) => prefix + name);
  const before = await store.extract(filesOn(new Map(hidden.map((path) => [path, edits.get(path)!])), "before"));
  return hidden.filter((path) => {
    const agents = linesOf(join(worktree.root, path));
    return ![...linesOf(join(before, path))].some((line) => agents.has(line));
  });
}

/**
 * Git forgets that a path was hidden once a file is there again. So it is asked to apply its patterns to a new index of
 * these names, over an empty folder.
 */
async function outsidePatterns(store: Store, repository: Repository, names: string[]): Promise<string[]> {
  const isOn = await gitLine(repository, ["config", "--bool", "core.sparseCheckout"], { mayRefuse: true });
  if (isOn !== "true") return [];
  const root = store.newFolder();
  const env = {
    ...repository.env,
    ...store.newIndex().env,
    GIT_DIR: await gitLine(repository, ["rev-parse", "--absolute-git-dir"]),
    GIT_WORK_TREE: root,
    GIT_OBJECT_DIRECTORY: store.newFolder(),
  };
  const [trial, options] = [{ ...repository, root, env }, { settings: ["index.sparse=false"] }];
  const empty = await gitLine(trial, ["hash-object", "-w", "--stdin"], { input: "" });
  await fillIndex(trial, names.map((name) => [name, `100644 ${empty}`]), options);
  await git(trial, ["sparse-checkout", "reapply"], options);
  const entries = await gitEntries(trial, ["ls-files", "-z", "-t"], options);
  return entries.filter((entry) => entry.startsWith("S ")).map((entry) => entry.slice(2));
}
