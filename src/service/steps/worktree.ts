// Gives a run its copy of the project: a new one for `--worktree`, and a fresh one for a reply after `apply`.
import { Buffer } from "node:buffer";
import { basename, join, relative, sep } from "node:path";
import { guard as attempt } from "radashi";
import { isSystemError, reasonOf, RERUN_WITH_APPROVAL, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { identityOf, namesIn, realPath, touch } from "../../os/files.ts";
import { isLocked, withKernelLock } from "../../os/kernel-lock.ts";
import type { Route } from "../../route/route.ts";
import { Disk, makeParents, moveContents, removeFolder } from "../../workspace/disk.ts";
import { gitLine } from "../../workspace/git.ts";
import { gitFor, type Repository, requireRepository } from "../../workspace/repository.ts";
import { createWorktree } from "../../workspace/worktree/create.ts";
import { expire, hasExpiredParts, hasNewWork } from "../../workspace/worktree/expiry.ts";
import { migrate } from "../../workspace/worktree/migrations.ts";
import { findProject, gitNameOf, projectOf } from "../../workspace/worktree/project.ts";
import {
  allRecords,
  FORMAT,
  interruptedApply,
  keptFolder,
  readRecord,
  recordFolder,
  recordHolding,
  updateRecord,
  worktreeFolder,
  type WorktreeRecord,
} from "../../workspace/worktree/record.ts";
import { withdrawHead } from "../../workspace/worktree/refs.ts";
import { withWorktree } from "../../workspace/worktree/snapshot.ts";
import { WAITING } from "../../workspace/worktree/undo.ts";
import { findWork } from "../../workspace/worktree/work.ts";

async function lockOf(project: string, host: Host): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-1", new TextEncoder().encode(project));
  return worktreeFolder(host, `.lock-${Buffer.from(digest).toString("hex")}`);
}

/**
 * Runs `work` while no other command makes, applies or removes a copy of a project, and first deletes what has expired.
 * @throws {SummonError} also for a refusal by the system, such as a full disk.
 */
async function withProjectLock<T>(
  project: string,
  host: Host,
  work: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  try {
    Deno.mkdirSync(worktreeFolder(host), { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new SummonError("git_failed", `cannot make ${worktreeFolder(host)}: ${reasonOf(error)}`, RERUN_WITH_APPROVAL);
  }
  for (const record of allRecords(host).filter(hasExpiredParts)) await expireUnlessLocked(record, host).catch(() => {});
  return await withKernelLock(await lockOf(project, host), work, onWait).catch((cause) => {
    if (!isSystemError(cause)) throw cause;
    const hint = `no work is lost; \`summon status\` shows the next step; ${RERUN_WITH_APPROVAL}`;
    throw new SummonError("apply_failed", reasonOf(cause), hint, { cause });
  });
}

async function expireUnlessLocked(found: WorktreeRecord, host: Host): Promise<void> {
  const lock = await lockOf(found.project, host);
  if (isLocked(lock) || found.format > FORMAT) return;
  await withKernelLock(lock, async () => {
    const record = readRecord(recordFolder(found));
    if (record) await expire(record, gitFor(recordFolder(record), host));
  });
}

/**
 * Calls `work` with a record as it is once its project is locked, in the present format.
 * @throws {SummonError} also for a refusal by the system, such as a full disk.
 */
export async function withRecord<T>(
  found: WorktreeRecord,
  host: Host,
  work: (record: WorktreeRecord) => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  // The command that follows a moved project stores its new path, and the next command takes the lock of that path.
  const project = await findProject(found, host).catch(() => undefined);
  return await withProjectLock(project?.root ?? found.project, host, async () => {
    const record = readRecord(recordFolder(found));
    if (!record) throw new SummonError("unknown_conversation", `${found.path} has been deleted`, "start a new run");
    await migrate(record, host);
    return await work(Object.assign(record, { name: found.name }));
  }, onWait);
}

/**
 * Makes a run's copy, of the project's files or of the commit `base`, and gives `prepare` the route that works there. If
 * that fails, the copy goes again.
 * @throws {SummonError} outside git, when `base` is no commit, or when git fails.
 */
export function inNewWorktree<T>(
  run: string,
  route: Route,
  host: Host,
  prepare: (route: Route, notes: string[]) => Promise<T>,
  base?: string,
): Promise<T> {
  const project = requireRepository(route.cwd, "--worktree", host);
  return withProjectLock(project.root, host, async () => {
    const record: WorktreeRecord = {
      format: FORMAT,
      run,
      path: join(realPath(worktreeFolder(host))!, run, "tree", basename(project.root)),
      branch: `summon/${run}`,
      project: project.root,
      gitName: gitNameOf(project.root),
      identity: identityOf(project.root),
      profile: route.profile.value,
      executor: route.executor.value,
      createdAt: 0,
      startsFrom: base === undefined ? undefined : await resolveBase(project, base),
    };
    try {
      Deno.mkdirSync(recordFolder(record), { recursive: true });
      const notes = await fillWorktree(project, record);
      const cwd = join(record.path, relative(project.root, route.cwd));
      Deno.mkdirSync(cwd, { recursive: true });
      return await prepare({ ...route, cwd }, notes);
    } catch (error) {
      await deleteAll(record, project);
      throw error;
    }
  });
}

async function resolveBase(project: Repository, base: string): Promise<WorktreeRecord["startsFrom"]> {
  const resolve = (...args: string[]): Promise<string> =>
    gitLine(project, ["rev-parse", "-q", "--verify", ...args], { mayRefuse: true });
  const commit = await resolve("--end-of-options", `${base}^{commit}`);
  if (!commit) {
    throw new SummonError(
      "no_repository",
      `"${base}" is not a commit in ${project.root}`,
      "name a branch, a tag or a commit",
    );
  }
  const name = await resolve("--symbolic-full-name", "--end-of-options", base);
  return { commit, branch: name.startsWith("refs/heads/") ? name : "" };
}

/** With `isForUndo`, the record stays `unfinished` until the undo has put the work in. */
async function fillWorktree(project: Repository, record: WorktreeRecord, isForUndo = false): Promise<string[]> {
  // The record comes first, so that a kill leaves nothing that `status` does not list.
  updateRecord(record, { ...WAITING, createdAt: Date.now(), unfinished: true, setupDue: true, setupKilled: undefined });
  const { baseline, notes } = await createWorktree(project, record);
  updateRecord(record, { baseline, unfinished: isForUndo || undefined });
  return notes;
}

/** Deletes a copy, its record and its ref. */
export async function deleteAll(record: WorktreeRecord, project: Repository): Promise<void> {
  attempt(() => updateRecord(record, { unfinished: true }));
  await withdrawHead(project, record).catch(() => {});
  removeFolder(record.path);
  removeFolder(recordFolder(record));
}

/**
 * Makes a fresh copy at the path where one was, since agents file their sessions by folder. The old one is kept beside it.
 * `cwd` stays the same folder, for a window that is open there.
 * @throws {SummonError} when git fails.
 */
export async function renewWorktree(
  record: WorktreeRecord,
  project: Repository,
  { cwd = record.path, isForUndo = false } = {},
): Promise<string[]> {
  const [aside, wasApplied] = [keptFolder(record, record.createdAt), record.kept?.after === "apply"];
  const isStray = record.removed && !record.kept && namesIn(record.path).length > 0;
  const ignored = wasApplied && !record.unfinished
    ? await withWorktree(record, project, findWork).then(({ ignored }) => ignored, () => [])
    : [];
  updateRecord(record, { unfinished: true });
  moveContents(record.path, aside, relative(record.path, cwd).split(sep));
  touch(aside);
  const notes = await fillWorktree(project, record, isForUndo);
  // The agent goes on with the ignored files that it made, since the project never got them.
  for (const path of ignored.map((path) => path.replace(/\/$/, ""))) {
    if (new Disk(record.path).at(path) || new Disk(record.path).blockerOf(path)) continue;
    makeParents(join(record.path, path));
    attempt(() => Deno.renameSync(join(aside, path), join(record.path, path)));
  }
  return [...notes, ...isStray ? [`files were written after the copy's removal; they are now in ${aside}`] : []];
}

/**
 * Makes a conversation's copy wait again if it was applied or discarded, and calls `use` with what the user should know.
 * No `apply` can come between. If `use` throws, the copy does not wait after all.
 * @throws {SummonError} when a fresh copy cannot be made.
 */
export async function inOpenWorktree<T>(cwd: string, host: Host, use: (notes: string[]) => T | Promise<T>): Promise<T> {
  const found = recordHolding(cwd, host);
  if (!found) return await use([]);
  return await withRecord(found, host, async (record) => {
    if (interruptedApply(record)?.state === "undoing") {
      const hint = `finish it with: summon apply ${record.run} --undo`;
      throw new SummonError("apply_conflict", "an undo in this conversation's project was interrupted", hint);
    }
    const { removed, kept } = record;
    const notes: string[] = [];
    const isFresh = await needsFreshCopy(record, host);
    if (isFresh) {
      notes.push(...missingWorkNotes(record), ...await renewWorktree(record, await projectOf(record, host), { cwd }));
    } else if (removed) updateRecord(record, WAITING);
    if (realPath(record.path)) Deno.mkdirSync(cwd, { recursive: true });
    try {
      return await use(notes);
    } catch (error) {
      const empty = { at: Date.now(), after: kept?.after ?? "apply", tree: record.baseline?.tree };
      if (removed) updateRecord(record, { removed, kept: isFresh ? empty : kept });
      throw error;
    }
  });
}

/** A fresh copy has the agent's earlier work only if that was applied, and the copy is made from the project's files. */
function missingWorkNotes({ kept, expiredAfter, applies, startsFrom, project }: WorktreeRecord): string[] {
  const ending = kept?.after ?? expiredAfter ?? applies?.at(-1)?.kind;
  if (!ending || (ending === "apply" && !startsFrom)) return [];
  const fate = { apply: "was applied", branch: "went to a branch", discard: "was discarded" }[ending];
  return [`this turn runs in a fresh copy of ${project}, without the work that ${fate}`];
}

/** A copy goes on as it is while it holds work that the project's files lack. */
async function needsFreshCopy(record: WorktreeRecord, host: Host): Promise<boolean> {
  const { removed, kept, unfinished, startsFrom, path } = record;
  if (unfinished || !removed) return Boolean(unfinished);
  if (!kept || kept.after === "discard" || !realPath(path)) return true;
  return kept.after === "apply" && !startsFrom && !await hasNewWork(record, await projectOf(record, host));
}
