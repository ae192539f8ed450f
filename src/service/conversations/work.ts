// What `diff` and `apply` do with the work in one copy.
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { KEPT_DAYS } from "../../base/limits.ts";
import { namesIn, statOf } from "../../os/files.ts";
import type { FileChange } from "../../workspace/changes.ts";
import { type Edit, gitBytes } from "../../workspace/git.ts";
import { rollBack, type Undone, writeBranch, writeSteps } from "../../workspace/worktree/apply.ts";
import { planBranch } from "../../workspace/worktree/branch.ts";
import type { Edits } from "../../workspace/worktree/edits.ts";
import { planApply, type Step } from "../../workspace/worktree/plan.ts";
import { projectOf, recordedProject, requireCopy } from "../../workspace/worktree/project.ts";
import {
  type ApplyRecord,
  handleOfCopy,
  interruptedApply,
  lastApply,
  newApply,
  pathsBesideCopy,
  recordFolder,
  updateRecord,
  type WorktreeRecord,
} from "../../workspace/worktree/record.ts";
import { publishHead, withdrawHead } from "../../workspace/worktree/refs.ts";
import { pathInCopy, type Selection, selectWork } from "../../workspace/worktree/selection.ts";
import { type OpenWorktree, withWorktree } from "../../workspace/worktree/snapshot.ts";
import { undoApply } from "../../workspace/worktree/undo.ts";
import { shortPathList, type Work } from "../../workspace/worktree/work.ts";
import { renewWorktree } from "../steps/worktree.ts";

export interface ApplyOptions {
  action: "apply" | "dry-run" | "discard" | "undo";
  only?: string[];
  branch?: string;
}

/** It is what `apply --json` prints. */
export interface Application {
  status: "applied" | "discarded" | "would_apply" | "undone";
  project: string;
  /** What happened to the project's files or the branch's, what would, or what was discarded. */
  changes: FileChange[];
  /** The branch that was made, would be, or was deleted by `--undo`. */
  branch: string | null;
  /** The agent's ignored files and folders, which stay in the copy. */
  ignored: string[];
  /** The paths that `--undo` left alone, because they have changed since the apply. */
  left: string[];
  /** The copy, if work still waits there. */
  worktree: string | null;
  /** The copy, if it no longer waits and is kept for some days. */
  kept: string | null;
  /** The command that takes this back. */
  undo: string | null;
  warnings: string[];
}

/** It is what `diff --json` prints, with the patch as text. */
export interface WorkDiff {
  project: string;
  worktree: string;
  changes: FileChange[];
  ignored: string[];
  patch: Uint8Array;
  warnings: string[];
}

type ActionResult = Pick<Application, "status"> & Partial<Application>;

/** @throws {SummonError} when no work waits, or it cannot be carried. */
export async function runApplyAction(record: WorktreeRecord, options: ApplyOptions, host: Host): Promise<Application> {
  const only = options.only?.map((word) => pathInCopy(word, record, host.cwd));
  const earlier = record.applies?.at(-1)?.id;
  const act = { apply, "dry-run": apply, discard, undo }[options.action];
  const { status, changes = [], branch = null, ignored = [], left = [], warnings = [] } = await act(record, {
    ...options,
    only,
  }, host);
  const isDone = status === "applied" || status === "discarded";
  if (isDone && record.removed) warnings.push(...await cleanUpAfterCopy(record, host));
  return {
    status,
    project: record.project,
    changes,
    branch,
    ignored,
    left,
    worktree: record.removed ? null : record.path,
    kept: record.kept ? record.path : null,
    undo: isDone && record.applies?.at(-1)?.id !== earlier ? `summon apply ${handleOfCopy(record)} --undo` : null,
    warnings,
  };
}

/** Takes Summon's ref out of the project, and names what the agent made beside its copy. */
async function cleanUpAfterCopy(record: WorktreeRecord, host: Host): Promise<string[]> {
  const project = recordedProject(record, host);
  if (project) await withdrawHead(project, record).catch(() => {});
  const beside = pathsBesideCopy(record);
  return beside.length > 0 ? [`the agent made these outside its copy, and they stay there: ${beside.join(", ")}`] : [];
}

/** Calls `use` with the work in a copy that is not yet applied, or that has changed since it was applied. */
async function withWork<T>(
  record: WorktreeRecord,
  { only, branch }: Pick<ApplyOptions, "only" | "branch">,
  host: Host,
  use: (open: OpenWorktree, selection: Selection) => Promise<T>,
): Promise<T> {
  if (record.unfinished || (record.removed && (record.kept?.after ?? "discard") === "discard")) {
    throw noWorktree(record);
  }
  const project = await projectOf(record, host);
  await requireCopy(record, project);
  if (!record.baseline) throw noWorktree(record);
  return await withWorktree(record, project, async (open) => {
    const selection = await selectWork(open, only, branch !== undefined);
    const { edits, modes, newRepositories } = selection.work;
    if (record.removed && edits.size + modes.size + newRepositories.length === 0) throw noWorktree(record);
    return await use(open, selection);
  });
}

/** What the user should know of some work, and of what stays behind in the copy. */
function warningsAbout({ warnings, ignored, sideRefs }: Work, record: WorktreeRecord): string[] {
  return [
    ...warnings,
    ...ignored.length > 0
      ? [
        `git ignores these, so they stay in the copy: ${shortPathList(ignored)}; to take one: summon apply ${
          handleOfCopy(record)
        } --only PATH`,
      ]
      : [],
    ...sideRefs.length > 0
      ? [
        `the copy is kept until you discard it, because the agent left other commits in it: ${shortPathList(sideRefs)}`,
      ]
      : [],
  ];
}

async function apply(
  record: WorktreeRecord,
  { action, only, branch }: ApplyOptions,
  host: Host,
): Promise<ActionResult> {
  const isDry = action === "dry-run";
  const status = isDry ? "would_apply" : "applied";
  const earlier = !isDry
    ? await recoverStoppedApply(record, host)
    : interruptedApply(record)
    ? ["an earlier apply or undo was interrupted; `summon apply` finishes it first"]
    : [];
  return await withWork(record, { only, branch }, host, async (open, { work, hasRest, chosen }) => {
    const warnings = [...earlier, ...warningsAbout(work, record)];
    const stillWaits = hasRest || work.sideRefs.length > 0;
    if (branch === undefined) {
      const steps = await planApply(open, work);
      if (!isDry) warnings.push(...await writeSteps(open, work, steps, { only, stillWaits }));
      return { status, changes: changesOfSteps(steps), ignored: work.ignored, warnings };
    }
    const planned = await planBranch(open, work, branch, chosen);
    const { leftOut, builtOn } = planned;
    if (builtOn.length > 0) {
      warnings.push(
        "the agent built on your uncommitted work, so the branch's first commit has these files as you had them when " +
          `the copy was made: ${builtOn.join(", ")}`,
      );
    }
    if (leftOut.length > 0) {
      warnings.push(`the branch cannot hold the work inside other repositories: ${shortPathList(leftOut)}`);
    }
    if (!isDry) {
      warnings.push(...await writeBranch(open, work, planned, { only, stillWaits: stillWaits || planned.hasRest }));
    }
    return { status, changes: changesOf(planned.edits), branch, ignored: work.ignored, warnings };
  });
}

async function discard(record: WorktreeRecord, _: ApplyOptions, host: Host): Promise<ActionResult> {
  const warnings = await recoverStoppedApply(record, host);
  if (record.removed) throw noWorktree(record);
  // A copy that cannot be read can be discarded too.
  const found = await withWork(record, {}, host, async ({ store }, { work }) => {
    const [from, to] = await store.treesOf(work.editsInCopy);
    await store.flush();
    return { work, discarded: { from, to } };
  }).catch((error: unknown) => {
    if (error instanceof SummonError && error.code === "cancelled") throw error;
    return undefined;
  });
  const ending = newApply(record, { kind: "discard", state: "applied", discarded: found?.discarded });
  updateRecord(record, {
    removed: true,
    kept: { at: ending.at, after: "discard", tree: found?.work.snapshot.tree },
    applies: [...record.applies ?? [], ...record.unfinished ? [] : [ending]],
  });
  const { edits = new Map(), ignored = [] } = found?.work ?? {};
  if (ignored.length > 0) warnings.push(`these ignored files are removed with the copy: ${shortPathList(ignored)}`);
  return { status: "discarded", changes: changesOf(edits), ignored, warnings };
}

async function undo(record: WorktreeRecord, { only, branch }: ApplyOptions, host: Host): Promise<ActionResult> {
  const last = interruptedApply(record) ?? lastApply(record);
  if (!last) {
    const hint = `an apply can be undone for ${KEPT_DAYS} days, once`;
    throw new SummonError("unknown_conversation", "this conversation has no apply to undo", hint);
  }
  const isOther = (branch !== undefined && branch !== last.branch?.name) ||
    (only && only.toSorted().join("\0") !== last.only?.toSorted().join("\0"));
  if (isOther) {
    const message = "--undo reverses the whole of the last apply, and that apply had other options";
    throw new SummonError("usage", message, `run: summon apply ${handleOfCopy(record)} --undo`);
  }
  return await revertApply(record, last, host);
}

/** A stopped apply is taken back, and a stopped undo is finished. Either way, all the work is then in the copy. */
async function recoverStoppedApply(record: WorktreeRecord, host: Host): Promise<string[]> {
  const stopped = interruptedApply(record);
  return stopped ? (await revertApply(record, stopped, host)).warnings! : [];
}

async function revertApply(record: WorktreeRecord, last: ApplyRecord, host: Host): Promise<ActionResult> {
  const project = await projectOf(record, host, last);
  if (last.state === "writing" && !last.branch) return resultOfUndo(await rollBack(record, last));
  const isMissing = record.unfinished || !record.baseline || !statOf(record.path);
  const notes = isMissing ? await renewWorktree(record, project, { isForUndo: true }) : [];
  const undone = await undoApply(record, project, last);
  const warnings = [...notes, ...undone.warnings, ...await publishHead(recordFolder(record), project)];
  return resultOfUndo({ ...undone, warnings });
}

function resultOfUndo({ steps, ...rest }: Undone): ActionResult {
  const reversed = steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
  return { status: "undone", changes: changesOfSteps(reversed), ...rest };
}

/** @throws {SummonError} when no work waits. */
export function diffOfWork(
  record: WorktreeRecord,
  { stat, only }: { stat?: boolean; only?: string[] },
  host: Host,
): Promise<WorkDiff> {
  return withWork(
    record,
    { only: only?.map((word) => pathInCopy(word, record, host.cwd)) },
    host,
    async ({ store }, { work }) => {
      const { edits, obstacles, suspectDeletions, newRepositories, ignored } = work;
      const trees = await store.treesOf(edits);
      const format = stat ? ["--stat=80", "--summary"] : ["--patch", "--binary"];
      return {
        project: record.project,
        worktree: record.path,
        changes: changesOf(edits),
        ignored,
        patch: await gitBytes(store.repository(), ["diff-tree", "-r", "-M", ...format, ...trees]),
        warnings: [
          ...warningsAbout(work, record),
          ...newRepositories.map((path) =>
            `the agent made a repository in ${path}, which a patch cannot hold; \`summon apply\` copies it`
          ),
          ...[...obstacles, ...suspectDeletions].map(([path, reason]) => `${reason}: ${path}`),
        ],
      };
    },
  );
}

function changeOf(path: string, { before, after }: Edit): FileChange {
  return { path, kind: !before ? "added" : after ? "modified" : "deleted" };
}

function changesOf(edits: Edits): FileChange[] {
  return [...edits].map(([path, edit]) => changeOf(path, edit));
}

/** Folders come and go with their files, so they are not listed. */
function changesOfSteps(steps: Step[]): FileChange[] {
  return steps.flatMap(({ path, ...sides }) => {
    const [before, after] = [sides.before, sides.after].map((entry) =>
      entry?.kind === "folder" ? undefined : entry?.kind
    );
    return before || after ? [changeOf(path, { before, after })] : [];
  });
}

export function noWorktree(record?: WorktreeRecord): SummonError {
  const last = record && lastApply(record);
  const hint = record?.unfinished && !record.removed
    ? "its copy was never finished, so there is nothing to apply; remove it with --discard"
    : record?.removed && !record.kept && namesIn(record.path).length > 0
    ? `files were written in ${record.path} after the copy's removal; take what you need from there`
    : last
    ? `its work has been ${last.kind === "discard" ? "discarded" : "applied"}, and \`summon apply ${
      handleOfCopy(record!)
    } --undo\` undoes that`
    : "`summon status` lists the conversations that have one";
  return new SummonError("unknown_conversation", "this conversation has no worktree with changes to apply", hint);
}
