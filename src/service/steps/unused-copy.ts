import type { ErrorCode } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { openWindows } from "../../conversation/windows.ts";
import { readConversations } from "../../conversation/record.ts";
import type { Run } from "../../runs/folder.ts";
import type { Outcome } from "../../turn/outcome.ts";
import type { Repository } from "../../workspace/repository.ts";
import { recordedProject } from "../../workspace/worktree/project.ts";
import {
  interruptedApply,
  lastApply,
  pathsBesideCopy,
  recordHolding,
  updateRecord,
  type WorktreeRecord,
} from "../../workspace/worktree/record.ts";
import { withdrawHead } from "../../workspace/worktree/refs.ts";
import { withWorktree } from "../../workspace/worktree/snapshot.ts";
import { changedPaths, findWork, type Work } from "../../workspace/worktree/work.ts";
import { refuseWorkIn } from "./idle-folder.ts";
import { deleteAll, withRecord } from "./worktree.ts";

const START_FAILURES: ErrorCode[] = ["cli_missing", "temp_unusable", "agent_exit", "worker_died"];

/**
 * A copy in which the agent never began has nothing to review. A first run's is deleted, and a later turn's stops waiting.
 * Either is taken out of the run's record.
 */
export async function dropUnusedCopy(
  { record }: Run,
  { failure, sessionId, request }: Outcome,
  host: Host,
): Promise<void> {
  const copy = recordHolding(record.cwd, host);
  const isFirst = copy?.run === record.id;
  if (!copy || (isFirst && sessionId) || !failure) return;
  if (request !== "unsent" && !START_FAILURES.includes(failure.code)) return;
  // A copy that cannot be judged goes on waiting.
  await withRecord(copy, host, async (locked) => {
    // A run is collected at any later time, when another turn may have begun.
    await refuseWorkIn(locked.path, host);
    const project = recordedProject(locked, host);
    if (project && !locked.removed) await (isFirst ? deleteIfUntouched : closeIfUntouched)(locked, project, host);
  }).catch(() => {});
  const left = recordHolding(record.cwd, host);
  if (!left || left.removed) record.worktree = undefined;
}

async function deleteIfUntouched(record: WorktreeRecord, project: Repository): Promise<void> {
  if (record.applies?.length || pathsBesideCopy(record).length > 0) return;
  if (record.unfinished || isUntouched(await withWorktree(record, project, findWork))) await deleteAll(record, project);
}

/** For a copy that a reply has opened again. It stays on disk, since an undo or a reply may need it. */
async function closeIfUntouched(record: WorktreeRecord, project: Repository, host: Host): Promise<void> {
  const after = lastApply(record)?.kind;
  const hasWindow = readConversations(host).some((other) => other.copy === record.run && openWindows(other).length > 0);
  if (!after || hasWindow || record.unfinished || interruptedApply(record)) return;
  const work = await withWorktree(record, project, findWork);
  if (!isUntouched(work)) return;
  updateRecord(record, { removed: true, kept: { at: Date.now(), after, tree: work.snapshot.tree } });
  await withdrawHead(project, record);
}

function isUntouched(work: Work): boolean {
  const hasMovedHead = work.snapshot.repositories.some(({ start, head }) => head !== start.commit);
  const parts = [changedPaths(work), work.ignored, work.sideRefs, ...work.commits.values()];
  return !hasMovedHead && parts.every((part) => part.length === 0);
}
