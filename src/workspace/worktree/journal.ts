// The only code that changes the user's files. A journal holds each path's contents before and after an apply, so the
// same steps run forwards to apply and backwards to undo, and can be run again after a kill at any line. Each stage is
// flushed to disk before the next begins, so the same holds after a power cut.
import { dirname, join } from "node:path";
import { guard as attempt } from "radashi";
import { retryWhileInUse, writeDurably } from "../../os/files.ts";
import {
  copyPath,
  Disk,
  flushAll,
  flushBelow,
  haveSameContent,
  lstat,
  makeParents,
  modeOf,
  parentsOf,
  pathsBelow,
  removeFolder,
  setMode,
} from "../disk.ts";
import type { Step } from "./plan.ts";
import { type Baseline, recordFolder, type WorktreeRecord } from "./record.ts";
import type { OpenWorktree } from "./snapshot.ts";

type Side = "before" | "after";

interface Contents {
  steps: Step[];
  /** The copy's baseline before the apply. */
  baseline: Pick<Baseline, "tree" | "modes" | "carried">;
}

/** Thrown before any path has changed, when a path's new contents cannot be written beside it. */
export class StagingError extends Error {
  constructor(readonly path: string, override readonly cause: unknown) {
    super(cause instanceof Error ? cause.message : String(cause));
  }
}

export class Journal {
  readonly steps: Step[];
  readonly baseline: Contents["baseline"];

  private constructor(readonly folder: string, private id: string, { steps, baseline }: Contents) {
    this.steps = steps;
    this.baseline = baseline;
  }

  static folderOf(record: WorktreeRecord, id = ""): string {
    return join(recordFolder(record), "applies", id);
  }

  /** Saves both versions of every path that the steps change. The project is not touched. */
  static async write({ record, store, worktree }: OpenWorktree, id: string, contents: Contents): Promise<Journal> {
    const journal = new Journal(Journal.folderOf(record, id), id, contents);
    await Promise.all((["before", "after"] as const).map((side) => {
      const files = contents.steps.filter((step) => step[side]?.version);
      return store.extract(new Map(files.map((step) => [step.path, step[side]!.version!])), join(journal.folder, side));
    }));
    for (const { path } of contents.steps.filter(({ after }) => after?.kind === "repository")) {
      makeParents(journal.copyOf(path, "after"));
      copyPath(join(worktree.root, path), journal.copyOf(path, "after"));
    }
    const saved = [...pathsBelow(journal.folder)].map(({ path }) => join(journal.folder, path));
    await flushAll([...saved, Journal.folderOf(record)]);
    writeDurably(join(journal.folder, "journal.json"), JSON.stringify(contents));
    return journal;
  }

  static open(record: WorktreeRecord, id: string): Journal {
    const folder = Journal.folderOf(record, id);
    return new Journal(folder, id, JSON.parse(Deno.readTextFileSync(join(folder, "journal.json"))));
  }

  /** Where a path's contents on one side are saved. */
  copyOf(path: string, side: Side): string {
    return join(this.folder, side, path);
  }

  /**
   * Brings each path below `root` to the side `to`, if it is as the other side has it. Returns the paths that were
   * neither, which are left alone.
   * @throws {StagingError} when nothing has changed yet, or any other error when some paths have.
   */
  async run(root: string, to: Side, steps = this.steps): Promise<string[]> {
    const from = to === "after" ? "before" : "after";
    this.#removeDrafts(root);
    const due = steps.filter((step) => !this.#holds(root, step, to));
    const refused = new Set<string>();
    try {
      const drafts = this.#stage(root, due, to);
      await flushAll([...drafts.values()].flatMap((draft) => [
        draft,
        ...lstat(draft)!.isDirectory ? [...pathsBelow(draft)].map(({ path }) => join(draft, path)) : [],
      ]));
      // A rename replaces a file or a link in one step. Anything else has to go first, the innermost paths first.
      const goesFirst = (step: Step): boolean => Boolean(step[from]) && !(step[from]!.version && step[to]?.version);
      for (const step of due.filter(goesFirst).reverse()) if (!this.#remove(root, step, from)) refused.add(step.path);
      for (const step of due.filter((step) => step[to] && !refused.has(step.path))) {
        const isAsExpected = goesFirst(step) ? !new Disk(root).at(step.path) : this.#holds(root, step, from);
        if (!isAsExpected || new Disk(root).blockerOf(step.path)) refused.add(step.path);
        else this.#place(root, step, to, drafts.get(step));
      }
    } finally {
      this.#removeDrafts(root);
    }
    // Not only the steps that were due: a run that was killed has flushed none of its own.
    await flushAll(steps.map(({ path }) => dirname(join(root, path))));
    return [...refused].sort();
  }

  /**
   * Gives a copy the paths as the apply left them, whatever it has there. Returns the paths at which a folder, or a
   * parent that is none, kept it from that.
   */
  async overwrite(root: string, steps: Step[]): Promise<string[]> {
    const missed: string[] = [];
    for (const { path, after } of steps.toReversed().filter(({ path }) => new Disk(root).at(path))) {
      if (after?.kind === "repository") removeFolder(join(root, path));
      else attempt(() => Deno.removeSync(join(root, path)));
    }
    for (const { path, after } of steps.filter(({ after }) => after && after.kind !== "folder")) {
      if (new Disk(root).at(path) || new Disk(root).blockerOf(path)) {
        missed.push(path);
        continue;
      }
      // Half a file that a kill left in the copy would pass for the agent's edit.
      const draft = join(this.folder, "draft");
      removeFolder(draft);
      copyPath(this.copyOf(path, "after"), draft);
      if (after!.kind === "file") setMode(draft, after!.mode);
      makeParents(join(root, path));
      retryWhileInUse(() => Deno.renameSync(draft, join(root, path)));
    }
    await flushBelow(root, steps.map(({ path }) => path));
    return missed;
  }

  /** Whether a path is, right now, as one side has it. */
  #holds(root: string, step: Step, side: Side): boolean {
    const [entry, info] = [step[side], new Disk(root).at(step.path)];
    if (!entry || !info) return !entry && !info;
    if (entry.kind === "folder") return info.isDirectory;
    const differInModeAlone = step.before?.version?.slice(7) === step.after?.version?.slice(7);
    if (entry.kind === "file" && differInModeAlone && modeOf(info) !== entry.mode) return false;
    return haveSameContent(join(root, step.path), this.copyOf(step.path, side));
  }

  /** Writes all new contents as drafts near their paths, so that a full disk shows before anything has changed. */
  #stage(root: string, steps: Step[], to: Side): Map<Step, string> {
    const disk = new Disk(root);
    const drafts = new Map<Step, string>();
    for (const step of steps.filter((step) => step[to] && step[to]!.kind !== "folder")) {
      const draft = join(root, disk.nearestFolder(step.path), `${this.#draftPrefix}${drafts.size}`);
      drafts.set(step, draft);
      try {
        // The draft of a private file must never be readable by others, and a copy starts with its source's mode.
        if (step[to]!.kind === "file") setMode(this.copyOf(step.path, to), step[to]!.mode & 0o777 | 0o400);
        copyPath(this.copyOf(step.path, to), draft);
        if (step[to]!.kind === "file") adopt(draft, step[to]!.mode, disk.at(step.path));
      } catch (error) {
        throw new StagingError(step.path, error);
      }
    }
    return drafts;
  }

  /** False when the path is no longer as the side has it. A folder that holds something else stays, as it should. */
  #remove(root: string, step: Step, side: Side): boolean {
    const path = join(root, step.path);
    if (!new Disk(root).at(step.path)) return true;
    if (!this.#holds(root, step, side)) return false;
    const { kind } = step[side]!;
    if (kind === "folder") attempt(() => Deno.removeSync(path));
    else if (kind !== "repository") retryWhileInUse(() => Deno.removeSync(path));
    else {
      // Half a repository would be neither side, so it leaves its place in one step.
      const aside = join(dirname(path), `${this.#draftPrefix}removed`);
      retryWhileInUse(() => Deno.renameSync(path, aside));
      removeFolder(aside);
    }
    return true;
  }

  #place(root: string, step: Step, side: Side, draft?: string): void {
    const path = join(root, step.path);
    makeParents(path);
    if (draft) return retryWhileInUse(() => Deno.renameSync(draft, path));
    Deno.mkdirSync(path, { mode: step[side]!.mode });
    setMode(path, step[side]!.mode);
  }

  get #draftPrefix(): string {
    return `.summon-${this.id}-`;
  }

  #removeDrafts(root: string): void {
    const disk = new Disk(root);
    for (const folder of new Set(["", ...this.steps.flatMap(({ path }) => parentsOf(path))])) {
      if (!attempt(() => disk.isFolder(folder))) continue;
      const names = attempt(() => Array.from(Deno.readDirSync(join(root, folder)), ({ name }) => name)) ?? [];
      for (const name of names) if (name.startsWith(this.#draftPrefix)) removeFolder(join(root, folder, name));
    }
  }
}

/** Gives a draft its mode, and the owner of the file that it replaces where that is allowed. */
function adopt(draft: string, mode: number, replaced?: Deno.FileInfo): void {
  const own = lstat(draft)!;
  if (replaced?.isFile && (replaced.uid !== own.uid || replaced.gid !== own.gid)) {
    attempt(() => Deno.chownSync(draft, replaced.uid, replaced.gid));
  }
  if (modeOf(own) !== mode) setMode(draft, mode);
}
