import { dirname, join, sep } from "node:path";
import { reasonOf } from "../base/errors.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Outcome } from "../turn/outcome.ts";
import { type Run, unfinishedRuns } from "./folder.ts";
import type { RunRecord } from "./record.ts";

/** A worker with an older pulse is not taken to be working. */
const PULSE_MS = 5000;

/** Looks at a run's folder as its turn begins, and returns the means to add to its outcome what happened there. */
export async function watchSurroundings(
  run: Run,
  { repository }: LaunchPlan,
): Promise<(outcome: Outcome) => Promise<Outcome>> {
  const others = new Set(otherEditors(run));
  const warnings: string[] = [];
  const giveUp = (error: unknown): undefined =>
    void warnings.push(`the changed files are not known: ${reasonOf(error)}`);
  const listChanges = repository &&
    await (await import("../workspace/changes.ts")).watchChanges(repository).catch(giveUp);
  return async (outcome) => {
    const changes = await listChanges?.().catch(giveUp);
    for (const id of otherEditors(run)) others.add(id);
    if (others.size > 0) {
      warnings.push(
        `run ${[...others].join(" and ")} could edit the same folder meanwhile; --worktree keeps runs apart`,
      );
    }
    if (changes?.length && run.record.settings?.permissions === "read-only") {
      warnings.push("files changed during this read-only turn, whether by the agent or by something else");
    }
    return { ...outcome, changes, warnings: [...outcome.warnings, ...warnings] };
  };
}

/** The other runs that are at work where this one is, if both can edit. A conversation's turns never overlap. */
function otherEditors({ folder, record }: Run): string[] {
  const edits = ({ settings }: RunRecord): boolean => settings?.permissions !== "read-only";
  const holds = (outer: string, inner: string): boolean => (inner + sep).startsWith(join(outer, sep));
  return !edits(record)
    ? []
    : unfinishedRuns(dirname(folder.path), ({ folder, record: other }) =>
      other.id !== record.id && edits(other) && !other.after?.includes(record.id) &&
      !record.after?.includes(other.id) &&
      Boolean(other.worktree) === Boolean(record.worktree) &&
      (holds(other.cwd, record.cwd) || holds(record.cwd, other.cwd)) &&
      Date.now() - (folder.changedAt("worker") ?? 0) < PULSE_MS).map(({ record }) =>
        record.id
      );
}
