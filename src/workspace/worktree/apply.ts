// The write step of `apply`, and its rollback. Each notes in the record what it is about to do, so that the next
// command can settle one that was stopped.
import { isSystemError, reasonOf, SummonError } from "../../base/errors.ts";
import { flushBelow, isWithin, removeFolder } from "../disk.ts";
import { baselineAfter } from "./baseline.ts";
import { makeBranch, type PlannedBranch } from "./branch.ts";
import { Journal, StagingError } from "./journal.ts";
import { refusal, type Step } from "./plan.ts";
import { type ApplyRecord, handleOfCopy, newApply, updateRecord, withState, type WorktreeRecord } from "./record.ts";
import { keepNestedCommits } from "./refs.ts";
import type { OpenWorktree } from "./snapshot.ts";
import type { Work } from "./work.ts";

/** How an apply was asked for, and whether the copy still waits after it. */
interface Ending {
  only?: string[];
  stillWaits: boolean;
}

/** What the record gains with the note that an apply has finished, so that no kill comes between the two. */
function finished(
  record: WorktreeRecord,
  apply: ApplyRecord,
  work: Work,
  { stillWaits }: Ending,
): Partial<WorktreeRecord> {
  const kept = stillWaits ? undefined : { at: apply.at, after: apply.kind, tree: work.snapshot.tree };
  return { applies: withState(record, apply.id, "applied"), removed: !stillWaits, kept };
}

/** After an undo the copy and its store are all that holds the work, so a power cut must not have emptied them. */
async function flushWork({ record, store }: OpenWorktree, { editsInCopy }: Work): Promise<void> {
  await Promise.all([store.flush(), flushBelow(record.path, [...editsInCopy.keys()])]);
}

/**
 * Carries out the steps, all or none, and moves the baseline past the work. Returns what the user should be told.
 * @throws {SummonError} when a path cannot be written, or has changed since the plan.
 */
export async function writeSteps(open: OpenWorktree, work: Work, steps: Step[], ending: Ending): Promise<string[]> {
  const { record } = open;
  const warnings = await keepNestedCommits(open, work);
  // There would be nothing for an undo to take back.
  if (ending.stillWaits && work.editsInCopy.size + steps.length === 0) return warnings;
  const apply = newApply(record, { kind: "apply", only: ending.only });
  const { tree, modes, carried } = work.baseline;
  const [baseline, journal] = await Promise.all([
    baselineAfter(open, work),
    Journal.write(open, apply.id, { steps, baseline: { tree, modes, carried } }).catch((error) => {
      removeFolder(Journal.folderOf(record, apply.id));
      throw error;
    }),
  ]);
  await flushWork(open, work);
  updateRecord(record, { applies: [...record.applies ?? [], apply] });
  try {
    const changed = await journal.run(record.project, "after");
    if (changed.length > 0) {
      throw refusal(new Map(changed.map((path) => [path, "these files changed during the apply"])), record);
    }
    updateRecord(record, { baseline, setupKilled: undefined, ...finished(record, apply, work, ending) });
  } catch (error) {
    await rollBack(record, apply);
    throw asWriteFailure(error, record);
  }
  return warnings;
}

/**
 * Makes a planned branch in the project. The baseline stays, since the project's files have none of the work.
 * @throws {SummonError} when git fails.
 */
export async function writeBranch(
  open: OpenWorktree,
  work: Work,
  branch: PlannedBranch,
  ending: Ending,
): Promise<string[]> {
  const { record } = open;
  const warnings = await keepNestedCommits(open, work);
  const apply = newApply(record, {
    kind: "branch",
    only: ending.only,
    branch: { name: branch.name, commit: branch.commit },
  });
  await flushWork(open, work);
  updateRecord(record, { applies: [...record.applies ?? [], apply] });
  await makeBranch(open, branch);
  updateRecord(record, finished(record, apply, work, ending));
  return warnings;
}

function asWriteFailure(error: unknown, record: WorktreeRecord): unknown {
  const cause = error instanceof StagingError ? error.cause : error;
  if (error instanceof StagingError && cause instanceof Deno.errors.PermissionDenied) {
    return refusal(new Map([[error.path, "this cannot be written"]]), record);
  }
  if (!isSystemError(cause)) return error;
  const message = `cannot write ${error instanceof StagingError ? error.path : "to the project"}: ${briefly(cause)}`;
  return new SummonError("apply_failed", message, `nothing was changed; the work is still in ${record.path}`, {
    cause,
  });
}

/** Deno's message goes on with the paths of the journal and the draft, which mean nothing to the user. */
function briefly(systemError: unknown): string {
  return reasonOf(systemError).replace(/ \(os error.*/s, "");
}

export interface Undone {
  /** The steps that were taken back. */
  steps: Step[];
  /** The paths that have changed since, and that were left as they are. */
  left: string[];
  /** The branch that was deleted. */
  branch?: string;
  warnings: string[];
}

/**
 * Puts the project's files back as they were before an apply, except at and below the `spared` paths.
 * @throws {SummonError} when a path cannot be written.
 */
export async function restore(record: WorktreeRecord, journal: Journal, spared: string[] = []): Promise<Undone> {
  const saved = journal.copyOf("", "before");
  try {
    const due = journal.steps.filter(({ path }) => !spared.some((other) => isWithin(path, other)));
    const left = [...spared, ...await journal.run(record.project, "before", due)];
    const isLeft = new Set(left);
    const warning = `these have changed since the apply, and were left: ${left.join(", ")}; ` +
      `what they held before it is in ${saved}`;
    const steps = due.filter(({ path }) => !isLeft.has(path));
    return { steps, left, warnings: left.length > 0 ? [warning] : [] };
  } catch (error) {
    const cause = error instanceof StagingError ? error.cause : error;
    if (!isSystemError(cause)) throw error;
    const hint = `fix that, and run \`summon apply ${handleOfCopy(record)} --undo\`; the old files are in ${saved}`;
    throw new SummonError("apply_failed", `cannot put the project's files back: ${briefly(cause)}`, hint, { cause });
  }
}

/**
 * Takes back an apply that did not finish. Its copy and baseline are still as they were.
 * @throws {SummonError} when a path cannot be written.
 */
export async function rollBack(record: WorktreeRecord, { id }: ApplyRecord): Promise<Undone> {
  const undone = await restore(record, Journal.open(record, id));
  updateRecord(record, { applies: withState(record, id, "undone") });
  return undone;
}
