import { basename, dirname, join } from "node:path";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { statOf } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { resolveName } from "../git.ts";
import { isRepository } from "../listing.ts";
import { type Repository, repositoryOf } from "../repository.ts";
import { updateRecord, type WorktreeRecord } from "./record.ts";
import { headRef } from "./refs.ts";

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
 * The project that a copy belongs to. One that has been moved is found when the command is run inside it, even if
 * another repository has taken its place.
 * @throws {SummonError} saying where the work is, when there is no such project.
 */
export async function projectOf(record: WorktreeRecord, host: Host): Promise<Repository> {
  const project = recordedProject(record, host);
  if (project && (record.removed || await resolveName(project, headRef(record)))) return project;
  const here = repositoryOf(host.cwd, host);
  if (here && gitNameOf(here.root) === record.gitName && await resolveName(here, headRef(record))) {
    updateRecord(record, { project: here.root });
    return here;
  }
  // The user may have deleted the ref. The commit that the copy started from then shows that this is the project.
  const start = record.baseline?.repositories[0].head;
  if (project && (!start || await resolveName(project, `${start}^{commit}`))) return project;
  throw new SummonError(
    "no_repository",
    `the project that this copy was made from is no longer at ${record.project}`,
    `${
      record.removed ? "move it back there" : "if it has moved, run this command inside it"
    }; the agent's files are in ${record.path}`,
  );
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
