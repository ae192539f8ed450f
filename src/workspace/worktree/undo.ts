// `apply --undo` for an apply, a branch or a discard: the project gets its files back, and the work waits again.
import { dirname, join } from "node:path";
import { KEPT_DAYS } from "../../base/limits.ts";
import { Disk, haveSameContent, isWithin, removeFolder } from "../disk.ts";
import { type Files, git, resolveName } from "../git.ts";
import type { Repository } from "../repository.ts";
import { restore, type Undone } from "./apply.ts";
import { atPaths, type Edits, sideOf } from "./edits.ts";
import { Journal } from "./journal.ts";
import { isUsualMode } from "./modes.ts";
import { type Step, tryPlan } from "./plan.ts";
import { type ApplyRecord, type Baseline, keptFolder, updateRecord, withState, type WorktreeRecord } from "./record.ts";
import { type OpenWorktree, withWorktree } from "./snapshot.ts";
import { findWork } from "./work.ts";

/** What a record gains when its copy waits again. */
export const WAITING = { removed: undefined, kept: undefined, expiredAfter: undefined, unfinished: undefined };

/**
 * Takes back what was done with a copy's work, which then waits again.
 * @throws {SummonError} when a path cannot be written. The undo can then be run again.
 */
export function undoApply(record: WorktreeRecord, project: Repository, apply: ApplyRecord): Promise<Undone> {
  return { apply: undoFiles, branch: undoBranch, discard: undoDiscard }[apply.kind](record, project, apply);
}

/** Notes how far an undo has come. From its first note on, the copy waits. */
function note(
  record: WorktreeRecord,
  { id }: ApplyRecord,
  state: "undoing" | "undone",
  baseline = record.baseline,
): void {
  updateRecord(record, { baseline, ...WAITING, applies: withState(record, id, state) });
}

/** The copy gets the work before the project loses it, so a kill never leaves it in the journal alone. */
async function undoFiles(record: WorktreeRecord, project: Repository, apply: ApplyRecord): Promise<Undone> {
  const journal = Journal.open(record, apply.id);
  if (record.createdAt === apply.worktreeCreatedAt) {
    note(record, apply, "undoing");
    const undone = await restore(record, journal);
    const { tree, modes, carried: earlier = [] } = journal.baseline;
    // A repository of the agent's that stays in the project has its files committed, so git would not propose them.
    const staying = undone.left.filter((path) => path.endsWith("/.git")).map((path) => dirname(path));
    const inside = journal.steps.filter(({ path, after }) =>
      after?.version && staying.some((folder) => isWithin(path, folder))
    );
    const carried = [...earlier, ...inside.map(({ path }) => path)];
    note(record, apply, "undone", { ...withoutRepositories(record, undone.steps), tree, modes, carried });
    return undone;
  }
  // A fresh copy was made from the project since, and has the work as if it were the user's.
  return await withWorktree(record, project, async (open) => {
    // If the project lacked the work when it was copied, as under a stash, the copy gets that work now.
    const copied = await open.store.filesOf(record.baseline!.tree);
    const isOlder = ({ path, before }: Step): boolean =>
      Boolean(before?.version) && copied.get(path) === before!.version;
    // A file that a later turn has edited there cannot take the work, so the project keeps it.
    const edited = await journal.run(record.path, "after", journal.steps.filter(isOlder));
    const lacking = record.unfinished ? journal.steps : neverCopied(record, copied, journal.steps);
    // The user has gone on in such a repository, so it stays in the project, and the copy keeps its own.
    const isInUse = ({ path, after }: Step): boolean =>
      after?.kind === "repository" && Boolean(new Disk(record.project).at(path)) &&
      !haveSameContent(join(record.project, path), journal.copyOf(path, "after"));
    const due = lacking.filter((step) => !isInUse(step));
    const missed = new Set(await journal.overwrite(record.path, due));
    const baselineBefore = (steps: Step[]): Promise<Baseline> =>
      baselineWithout(open, steps.filter(({ path }) => !missed.has(path)));
    note(record, apply, "undoing", await baselineBefore(due));
    const undone = await restore(record, journal, edited);
    note(record, apply, "undone", await baselineBefore(undone.steps));
    return undone;
  });
}

async function undoBranch(record: WorktreeRecord, project: Repository, apply: ApplyRecord): Promise<Undone> {
  const { name, commit } = apply.branch!;
  const ref = `refs/heads/${name}`;
  const now = await resolveName(project, ref);
  const reason = now && await reasonToKeepBranch(record, project, apply, now);
  const isDeleted = Boolean(now) && !reason;
  // The copy must wait again first. After a kill it would otherwise expire, with the work nowhere else.
  if (isDeleted) {
    note(record, apply, "undoing");
    await git(project, ["update-ref", "-d", ref, commit]);
  }
  note(record, apply, "undone");
  const warnings = reason ? [`the branch ${name} stays, since ${reason}`] : [];
  return { steps: [], left: [], branch: isDeleted ? name : undefined, warnings };
}

async function reasonToKeepBranch(
  record: WorktreeRecord,
  project: Repository,
  { branch, worktreeCreatedAt }: ApplyRecord,
  tip: string,
): Promise<string | undefined> {
  if (worktreeCreatedAt !== record.createdAt) return "the copy that it was made from is gone";
  const worktrees = await git(project, ["worktree", "list", "--porcelain"]);
  if (worktrees.includes(`\nbranch refs/heads/${branch!.name}\n`)) return "it is checked out";
  return tip === branch!.commit ? undefined : "it has moved";
}

async function undoDiscard(record: WorktreeRecord, project: Repository, apply: ApplyRecord): Promise<Undone> {
  const isReplaced = apply.worktreeCreatedAt !== record.createdAt;
  const left = isReplaced && apply.discarded ? await mergeDiscarded(record, project, apply) : [];
  note(record, apply, "undone");
  const warnings: string[] = [];
  if (left.length > 0) {
    warnings.push(
      `a later turn's work is in the way of these, so they are only in the discarded copy: ${left.join(", ")}`,
    );
  }
  if (isReplaced) {
    warnings.push(
      `a reply made a fresh copy; until ${KEPT_DAYS} days after that, the discarded one, with its commits and ` +
        `ignored files, is in ${keptFolder(record, apply.worktreeCreatedAt)}`,
    );
  }
  return { steps: [], left, warnings };
}

/**
 * Merges discarded work into the fresh copy that a reply has made since. If it conflicts with that copy, the files come
 * back as they were, each with its old baseline, so that `apply` meets the same conflict as before the discard. Returns
 * the paths that were left out, since a later turn's work is in their way.
 */
function mergeDiscarded(record: WorktreeRecord, project: Repository, apply: ApplyRecord): Promise<string[]> {
  const { from, to } = apply.discarded!;
  return withWorktree(record, project, async (fresh) => {
    const { store, worktree } = fresh;
    const source = keptFolder(record, apply.worktreeCreatedAt);
    const open = {
      record: { ...record, path: source },
      store,
      project: worktree,
      worktree: { ...worktree, root: source },
    };
    const baseline = record.baseline!;
    const none = { modes: new Map(), newRepositories: [], obstacles: new Map(), suspectDeletions: new Map() };
    const planOf = (edits: Edits): ReturnType<typeof tryPlan> => tryPlan(open, { baseline, edits, ...none });
    const discarded = await store.difference(from, to);
    let [edits, plan] = [discarded, await planOf(discarded)];
    if (plan.obstacles.size > 0) {
      const [{ editsInCopy: later }, files] = await Promise.all([findWork(fresh), store.filesOf(baseline.tree)]);
      edits = new Map(
        [...discarded].map(([path, edit]) => [path, later.has(path) ? edit : { ...edit, before: files.get(path) }]),
      );
      for (plan = await planOf(edits); plan.obstacles.size > 0; plan = await planOf(edits)) {
        const blocked = [...plan.obstacles.keys()];
        const rest = atPaths(edits, (path) => !blocked.some((obstacle) => isWithin(path, obstacle)));
        // A conflict can be at a name that only the later turn gave a file.
        edits = rest.size < edits.size ? rest : new Map();
      }
      const whole = atPaths(discarded, (path) => edits.has(path) && !later.has(path));
      // The baseline goes first. After a kill, the files would otherwise seem to be edits of the user's newer lines.
      const tree = await store.treeOf(sideOf(whole, "before"), baseline.tree);
      const carried = [...new Set([...baseline.carried ?? [], ...whole.keys()])];
      await store.flush();
      updateRecord(record, { baseline: { ...baseline, tree, carried, beforeApplies: undefined } });
    }
    removeFolder(Journal.folderOf(record, apply.id));
    const journal = await Journal.write({ ...open, record }, apply.id, { steps: plan.steps, baseline });
    const changed = await journal.run(record.path, "after");
    return [...[...discarded.keys()].filter((path) => !edits.has(path)), ...changed];
  });
}

/** The steps whose files a fresh copy did not get from the project, because git ignores them there. */
function neverCopied(record: WorktreeRecord, copied: Files, steps: Step[]): Step[] {
  const [project, worktree] = [new Disk(record.project), new Disk(record.path)];
  return steps.filter(({ path, after }) => after && !copied.has(path) && !worktree.at(path) && project.at(path));
}

/** The baseline, less the repositories that some steps gave the project and that it has lost again. */
function withoutRepositories({ baseline, project }: WorktreeRecord, steps: Step[]): Baseline {
  const isTakenBack = (folder: string): boolean =>
    steps.some(({ path }) => path === `${folder}/.git`) && !new Disk(project).at(`${folder}/.git`);
  return { ...baseline!, repositories: baseline!.repositories.filter(({ path }) => !isTakenBack(path)) };
}

/** The baseline of a copy that was made after an apply, changed so that some of its steps count as work again. */
async function baselineWithout({ record, store }: OpenWorktree, steps: Step[]): Promise<Baseline> {
  const baseline = withoutRepositories(record, steps);
  const files = steps.filter(({ before, after }) => before?.version || after?.version);
  const paths = new Set(files.map(({ path }) => path));
  const tree = await store.treeOf(files.map(({ path, before }) => [path, before?.version]), baseline.tree);
  await store.flush();
  return {
    ...baseline,
    tree,
    modes: [
      ...baseline.modes.filter(([path]) => !paths.has(path)),
      ...files.filter(({ before }) => before?.kind === "file" && !isUsualMode(before.mode & 0o777))
        .map(({ path, before }): [string, number] => [path, before!.mode & 0o777]),
    ],
    carried: [...new Set([...baseline.carried ?? [], ...paths])],
    beforeApplies: undefined,
  };
}
