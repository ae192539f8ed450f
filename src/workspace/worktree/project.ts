import { basename, dirname, join } from "node:path";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { identityOf, statOf } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { resolveName } from "../git.ts";
import { isRepository } from "../listing.ts";
import { type Repository, repositoryOf } from "../repository.ts";
import type { ApplyRecord, WorktreeRecord } from "./record.ts";
import { headRef, isOwnFolder, mayBeProject, startOf } from "./refs.ts";

/** The repository at the project's recorded path, if one is there. */
export function recordedProject(record: WorktreeRecord, host: Host): Repository | undefined {
  const project = repositoryOf(record.project, host);
  return project?.root === record.project ? project : undefined;
}

/** The name of a work tree's git folder: `.git`, or the name that a linked worktree has in its repository. */
export function gitNameOf(root: string): string {
  const link = statOf(join(root, ".git"))?.isFile ? peekText(join(root, ".git")) : undefined;
  return basename(link?.replace(/^gitdir: /, "").trimEnd() ?? ".git");
}

/**
 * The very folder that the copy was made from, or else one that it was applied to. Failing that, as after a move to
 * another disk, a repository with its history. To take an apply back, it is the folder of that apply.
 */
export async function findProject(
  record: WorktreeRecord,
  host: Host,
  undone?: ApplyRecord,
): Promise<Repository | undefined> {
  const [recorded, here] = [recordedProject(record, host), repositoryOf(host.cwd, host)];
  const known = undone?.identity ? [undone] : [record, ...record.applies?.toReversed() ?? []];
  const [same] = known.flatMap((folder) => [recorded, here].filter((other) => other && isOwnFolder(folder, other)));
  if (same) return same;
  for (const other of [recorded, here && gitNameOf(here.root) === record.gitName ? here : undefined]) {
    if (other && await resolveName(other, headRef(record))) return other;
  }
  return recorded && await mayBeProject(record, recorded) ? recorded : undefined;
}

/**
 * The project that a copy belongs to. One that has been moved is found when the command is run inside it, even if
 * another repository has taken its place. Only a command that goes on to change the record stores the new place.
 * @throws {SummonError} saying where the work is, when there is no such project.
 */
export async function projectOf(record: WorktreeRecord, host: Host, undone?: ApplyRecord): Promise<Repository> {
  const project = await findProject(record, host, undone);
  if (project) {
    record.project = project.root;
    record.identity ??= identityOf(project.root);
    return project;
  }
  const message = recordedProject(record, host)
    ? `the repository at ${record.project} lacks commit ${startOf(record)}, which this copy was made from`
    : `the project that this copy was made from is no longer at ${record.project}`;
  const remedy = record.removed && !record.identity ? "move it back there" : "run this command inside it";
  const hint = `if the project has moved, ${remedy}; the agent's files are in ${record.path}`;
  throw new SummonError("no_repository", message, hint);
}

/** @throws {SummonError} when the copy, or its git folder, has been deleted. */
export async function requireCopy(record: WorktreeRecord, project: Repository): Promise<void> {
  if (statOf(record.path) && await isRepository({ ...project, root: dirname(record.path) }, basename(record.path))) {
    return;
  }
  const [message, hint] = statOf(record.path)
    ? ["is no longer a git repository, so its changes cannot be listed", "copy what you need, and then use --discard"]
    : ["has been deleted", "remove its record with --discard"];
  throw new SummonError("apply_conflict", `${record.path} ${message}`, hint);
}
