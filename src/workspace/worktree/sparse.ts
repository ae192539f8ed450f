// A sparse checkout takes files off the worktree's disk. The agent has not deleted those, and it cannot see them.
import { join } from "node:path";
import { peekText } from "../../os/text.ts";
import { lstat } from "../disk.ts";
import { type Edit, git, gitEntries, gitPath } from "../git.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { filesOn, type OpenWorktree } from "./baseline.ts";
import { linesOf } from "./line-ends.ts";
import { fillIndex, type Store } from "./store.ts";

/**
 * Those of one repository's `edits` in which the agent's own sparse checkout had hidden a file, and the agent then made
 * another at that path. A line that both versions have shows that it saw the file after all.
 */
export async function replacedWhileHidden(
  { worktree, project, store }: OpenWorktree,
  root: string,
  edits: Map<string, Edit>,
): Promise<string[]> {
  const changed = new Map([...edits].filter(([, { before, after }]) => before && after));
  if (changed.size === 0) return [];
  const repository = nestedRepository(worktree, root);
  const patterns = await patternsOf(repository);
  if (patterns === undefined) return [];
  // A worktree starts with the project's patterns, and with any file that the user has outside them.
  if (lstat(join(project.root, root, ".git")) && patterns === await patternsOf(nestedRepository(project, root))) {
    return [];
  }
  const prefix = root && `${root}/`;
  const hidden = await outsidePatterns(store, repository, [...changed.keys()].map((path) => path.slice(prefix.length)));
  const suspects = new Map(hidden.map((name) => [prefix + name, changed.get(prefix + name)!]));
  const before = await store.extract(filesOn(suspects, "before"));
  return [...suspects.keys()].filter((path) => {
    const agents = linesOf(join(worktree.root, path));
    return ![...linesOf(join(before, path))].some((line) => agents.has(line));
  });
}

async function patternsOf(repository: Repository): Promise<string | undefined> {
  return peekText(await gitPath(repository, "info/sparse-checkout"));
}

/**
 * Git forgets that a path was hidden once a file is there again. So it is asked to apply its patterns to a new index of
 * these names, over an empty folder.
 */
async function outsidePatterns(store: Store, repository: Repository, names: string[]): Promise<string[]> {
  const [gitFolder, blob] = await Promise.all([
    git(repository, ["rev-parse", "--absolute-git-dir"]),
    git(repository, ["hash-object", "--stdin"], { input: "" }),
  ]);
  const root = store.newFolder();
  const trial = { ...repository, root, env: { ...repository.env, GIT_DIR: gitFolder.trim(), GIT_WORK_TREE: root } };
  const options = { env: store.newIndex().env, settings: ["index.sparse=false"] };
  const isOn = await git(trial, ["config", "--bool", "core.sparseCheckout"], { mayRefuse: true });
  if (isOn.trim() !== "true") return [];
  await fillIndex(trial, names.map((name) => [name, `100644 ${blob.trim()}`]), options);
  await git(trial, ["sparse-checkout", "reapply"], options);
  const entries = await gitEntries(trial, ["ls-files", "-z", "-t"], options);
  return entries.filter((entry) => entry.startsWith("S ")).map((entry) => entry.slice(2));
}
