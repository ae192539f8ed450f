import { join } from "node:path";
import { SummonError } from "../base/errors.ts";
import { statOf } from "../os/files.ts";
import type { FileChange } from "./changes.ts";
import { git, gitLine, type GitOptions, headOf, treeDifference, withIndexCopy } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Worktree {
  path: string;
  branch: string;
  /** The commit that it started from, which is the project as it then was. */
  base: string;
}

const AUTHOR = {
  GIT_AUTHOR_NAME: "Summon",
  GIT_AUTHOR_EMAIL: "summon@localhost",
  GIT_COMMITTER_NAME: "Summon",
  GIT_COMMITTER_EMAIL: "summon@localhost",
};

/** The files as they are, as a commit on no branch. It fills the index that `options` names. */
async function commitFiles(repository: Repository, options: GitOptions, parent: string): Promise<string> {
  await git(repository, ["add", "--all", "--ignore-errors"], options);
  const tree = await gitLine(repository, ["write-tree"], options);
  if (parent && tree === await gitLine(repository, ["rev-parse", `${parent}^{tree}`])) return parent;
  const args = ["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", ...parent ? ["-p", parent] : [], tree];
  return await gitLine(repository, args, { env: AUTHOR });
}

/** The project as it is, uncommitted work included, as a commit for a worktree to start from. */
export function commitProject(project: Repository): Promise<string> {
  return withIndexCopy(project, async (options) => await commitFiles(project, options, await headOf(project)));
}

/** @throws {SummonError} when git fails. */
export async function addWorktree(project: Repository, { path, branch, base }: Worktree): Promise<void> {
  await git(project, ["worktree", "add", "--quiet", "--no-track", "-b", branch, path, base]);
}

/**
 * Merges what was changed in a worktree into the project's files, all or nothing. The project's index is not touched.
 * @throws {SummonError} naming the files that conflict.
 */
export async function mergeWorktree(project: Repository, { path, base }: Worktree): Promise<FileChange[]> {
  const tree = { ...project, root: path };
  const theirs = await withIndexCopy(tree, (options) => commitFiles(tree, options, base));
  return await withIndexCopy(project, async (options) => {
    const ours = await commitFiles(project, options, base);
    const merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const [merged, ...conflicts] = (await git(project, merge, { mayRefuse: true })).split("\0").filter(Boolean);
    const difference = await treeDifference(project, ours, merged);
    // Git would write over a file that the project ignores.
    const inTheWay = difference.filter(({ status, path }) =>
      status === "A" && statOf(join(project.root, path))?.isFile
    );
    const names = [...new Set([...conflicts, ...inTheWay.map(({ path }) => path)])];
    if (names.length > 0) {
      const hint = `nothing was changed; the agent's version is in ${path}, and --discard removes it`;
      throw new SummonError("apply_conflict", `the project has changed in the same places: ${names.join(", ")}`, hint);
    }
    await git(project, ["read-tree", "-m", "-u", ours, merged], options).catch(async (error) => {
      // A file that cannot be written stops git after it has written others.
      await commitFiles(project, options, base);
      await git(project, ["read-tree", "--reset", "-u", ours], options).catch(() => {});
      throw error;
    });
    return difference.map(({ path, status }) => ({
      path,
      kind: status === "A" ? "added" : status === "D" ? "deleted" : "modified",
    }));
  });
}

/** Makes the project forget a worktree, and its branch. Either may be gone already. */
export async function removeWorktree(project: Repository, { path, branch }: Worktree): Promise<void> {
  await git(project, ["worktree", "remove", "--force", "--force", path]).catch(() => {});
  await git(project, ["branch", "--quiet", "-D", branch], { mayRefuse: true });
}
