import { dirname, join, sep } from "node:path";
import { reasonOf } from "../base/errors.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Outcome } from "../turn/outcome.ts";
import { watchChanges } from "../workspace/changes.ts";
import { publishHead } from "../workspace/worktree/refs.ts";
import { type Run, type RunRecord, unfinishedRuns } from "./folder.ts";
import { stateOf } from "./state.ts";
import { namesIn } from "../os/files.ts";

/**
 * Notes the state of the project as a turn begins. Returns a function that adds the changed files to the turn's outcome,
 * with a warning if another run could have changed them.
 */
export async function trackChanges(
  run: Run,
  { repository, copy }: LaunchPlan,
): Promise<(outcome: Outcome) => Promise<Outcome>> {
  const others = new Set(otherEditors(run));
  const warnings: string[] = [];
  const warn = (error: unknown): undefined => void warnings.push(`the changed files are not known: ${reasonOf(error)}`);
  const listChanges = repository &&
    await watchChanges(repository).catch(warn);
  return async (outcome) => {
    const changes = await listChanges?.().catch(warn);
    if (copy?.repository) warnings.push(...await publishHead(copy.folder, copy.repository));
    for (const id of otherEditors(run)) others.add(id);
    const runs = [...others].join(" and ");
    if (runs) {
      warnings.push(`run ${runs} may have edited the same folder at the same time; --worktree keeps runs apart`);
    }
    if (changes?.length && run.record.settings?.permissions === "read-only") {
      warnings.push("files changed during this read-only turn, whether by the agent or by something else");
    }
    return { ...outcome, changes, warnings: [...outcome.warnings, ...warnings] };
  };
}

/** The handles of the other live runs in this run's folder, if both can edit. A conversation's own turns never overlap. */
function otherEditors({ folder, record }: Run): string[] {
  const canEdit = ({ settings }: RunRecord): boolean => settings?.permissions !== "read-only";
  const contains = (outer: string, inner: string): boolean => (inner + sep).startsWith(join(outer, sep));
  const overlaps = ({ record: other }: Run): boolean =>
    canEdit(other) && !other.after?.includes(record.id) &&
    !record.after?.includes(other.id) && Boolean(other.worktree) === Boolean(record.worktree) &&
    (contains(other.cwd, record.cwd) || contains(record.cwd, other.cwd));
  if (!canEdit(record)) return [];
  const root = dirname(folder.conversation);
  const conversations = namesIn(root).map((id) => join(root, id)).filter((path) => path !== folder.conversation);
  return conversations.flatMap(unfinishedRuns)
    .filter((other) => overlaps(other) && !other.folder.has("job") && !stateOf(other).outcome)
    .map((other) => other.record.handle ?? other.record.id);
}
