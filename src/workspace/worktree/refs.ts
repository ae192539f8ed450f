// The refs that Summon keeps in the project, all below refs/summon, where `git push --all` does not look.
import { reasonOf } from "../../base/errors.ts";
import { identityOf, statOf } from "../../os/files.ts";
import { git, headOf, resolveName } from "../git.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { readRecord, type WorktreeRecord } from "./record.ts";
import type { OpenWorktree } from "./snapshot.ts";
import type { Work } from "./work.ts";

export function headRef({ branch }: WorktreeRecord): string {
  return `refs/${branch}`;
}

/** The project's commit that the copy started from, if it had one. */
export function startOf({ baseline }: WorktreeRecord): string | undefined {
  return baseline?.repositories[0]?.head;
}

/** Whether a repository is in the very folder that a copy was made from or applied to, whatever its path is now. */
export function isOwnFolder({ identity }: { identity?: string }, { root }: Repository): boolean {
  return identity !== undefined && identityOf(root) === identity;
}

/** False for an unrelated repository that has taken the project's place. */
export async function mayBeProject(record: WorktreeRecord, repository: Repository): Promise<boolean> {
  const start = startOf(record);
  return !start || isOwnFolder(record, repository) || Boolean(await resolveName(repository, `${start}^{commit}`));
}

async function fetchInto(project: Repository, copy: string, specs: string[]): Promise<void> {
  const flags = [
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-prune",
  ];
  await git(project, ["fetch", ...flags, copy, ...specs], {
    settings: ["protocol.file.allow=always", "protocol.version=2", "fetch.writeCommitGraph=false"],
  });
}

/**
 * Makes `worktree.branch` resolve in the project to the copy's HEAD, and returns a warning if it cannot. `folder` holds
 * the copy's record, and `repository` is any, for its git program.
 */
export async function publishHead(folder: string, repository: Repository): Promise<string[]> {
  const record = readRecord(folder);
  if (!record || record.removed || ![record.path, record.project].every((root) => statOf(`${root}/.git`))) return [];
  const [project, copy] = [{ ...repository, root: record.project }, { ...repository, root: record.path }];
  try {
    const [head, published] = await Promise.all([headOf(copy), resolveName(project, headRef(record))]);
    if (head && head !== published && await mayBeProject(record, project)) {
      await fetchInto(project, copy.root, [`+HEAD:${headRef(record)}`]);
    }
    return [];
  } catch (error) {
    return [`${record.branch} in the project does not show the copy's commits: ${reasonOf(error)}`];
  }
}

export async function withdrawHead(project: Repository, record: WorktreeRecord): Promise<void> {
  await git(project, ["update-ref", "--no-deref", "-d", headRef(record)]);
}

/** Fetches the commits that exist only in the copy's nested repositories. Returns what the user should be told. */
export async function keepNestedCommits({ project, worktree, record }: OpenWorktree, work: Work): Promise<string[]> {
  const warnings: string[] = [];
  for (const [path, ids] of [...work.commits].filter(([, ids]) => ids.length > 0)) {
    const refs = ids.map((id) => `refs/summon/${record.run}/${id.slice(0, 12)}`);
    const specs = ids.map((id, index) => `+${id}:${refs[index]}`);
    await fetchInto(nestedRepository(project, path), nestedRepository(worktree, path).root, specs);
    warnings.push(`the agent's commits in ${path} are kept there as ${refs.join(", ")}`);
  }
  return warnings;
}
