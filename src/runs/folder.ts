import { basename, dirname, join } from "node:path";
import { SummonError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import { attempt } from "../os/attempt.ts";
import { namesIn, removePath, statOf, touch, writeAtomically } from "../os/files.ts";
import type { Outcome } from "../turn/outcome.ts";
import type { RunRecord, WindowRecord, WorkerRecord } from "./record.ts";

/** A run that waits to be collected. */
export interface Run {
  folder: RunFolder;
  record: RunRecord;
}

interface Documents {
  run: RunRecord;
  plan: LaunchPlan;
  worker: WorkerRecord;
  outcome: Outcome;
  window: WindowRecord;
  /** The window's conversation went on without it, in this session. */
  bypassed: { session: string };
}

/** Empty files: `cancel` asks the worker to stop, and `full` says that it has an outcome and no room to store it. */
type Flag = "cancel" | "full";

const SESSION_FILES = ["scratch", "events", "inbox", "window.json", "bypassed.json"];

export function newRunId(): string {
  return crypto.randomUUID().slice(-12);
}

export function isRunId(text: string): boolean {
  return /^[0-9a-f]{12}$/.test(text);
}

/** One run's files. A run exists as long as its run.json does. */
export class RunFolder {
  constructor(readonly path: string) {}

  /** A new run's folder, which is not made yet. */
  static next(root: string, id = newRunId()): RunFolder {
    return new RunFolder(join(root, id));
  }

  /** Every run folder, including those of delivered runs whose window is still open. */
  static all(root: string): RunFolder[] {
    const paths = namesIn(root).filter(isRunId).map((name) => join(root, name));
    return paths.filter((path) => attempt(() => Deno.lstatSync(path).isDirectory)).map((path) => new RunFolder(path));
  }

  /** @throws {SummonError} when `id` is no run id, or no such run waits to be collected. */
  static open(root: string, id: string): Run {
    if (!isRunId(id)) {
      throw new SummonError(
        "usage",
        `${JSON.stringify(id)} is not a run id`,
        "pass the 12 characters that `summon run` printed",
      );
    }
    const folder = RunFolder.all(root).find((folder) => folder.id === id);
    const record = folder?.read("run");
    if (!folder || !record) throw unknownRun(id);
    return { folder, record };
  }

  get id(): string {
    return basename(this.path);
  }

  /** Where the hook leaves its files. */
  get events(): string {
    return join(this.path, "events");
  }

  /** The agent's private files, which a window can need after the answer is delivered. */
  get scratch(): string {
    return join(this.path, "scratch");
  }

  /** Where a reply is posted to this folder's window, as an empty file named after its run. */
  get inbox(): string {
    return join(this.path, "inbox");
  }

  /** The folder of another run. */
  beside(id: string): RunFolder {
    return new RunFolder(join(dirname(this.path), id));
  }

  get launcherLog(): string {
    return join(this.path, "launcher.log");
  }

  get startScript(): string {
    return join(this.path, "start.command");
  }

  create(record: RunRecord): void {
    if (!statOf(this.path)) Deno.mkdirSync(this.path, { mode: 0o700 });
    this.write("run", record);
  }

  read<Name extends keyof Documents>(name: Name): Documents[Name] | undefined {
    return parseJson(attempt(() => Deno.readTextFileSync(this.#file(name)))) as Documents[Name] | undefined;
  }

  write<Name extends keyof Documents>(name: Name, document: Documents[Name]): void {
    writeAtomically(this.#file(name), JSON.stringify(document));
  }

  /** When a file last changed, or undefined if it is not there. */
  changedAt(name: keyof Documents | Flag): number | undefined {
    return statOf(this.#file(name))?.mtime?.getTime();
  }

  pulse(name: "worker" | "window" = "worker"): void {
    touch(this.#file(name));
  }

  remove(name: keyof Documents): void {
    removePath(this.#file(name));
  }

  raise(flag: Flag): void {
    attempt(() => Deno.writeTextFileSync(this.#file(flag), "", { mode: 0o600 }));
  }

  /** Deletes the plan, with its keys and request. Only one process gets true: it alone may start or give up the run. */
  claimPlan(): boolean {
    return removePath(this.#file("plan"));
  }

  /** Removes the run. The files of a session that goes on in a window are left for its worker to remove. */
  discard(): void {
    removePath(this.#file("run"));
    for (const name of namesIn(this.path)) {
      if (!SESSION_FILES.some((kept) => name.startsWith(kept))) removePath(join(this.path, name));
    }
    attempt(() => Deno.removeSync(this.path));
  }

  /** Removes the folder once its session is over, if the run was delivered before. */
  release(): void {
    if (this.changedAt("run") === undefined) removePath(this.path);
  }

  #file(name: keyof Documents | Flag): string {
    return join(this.path, `${name}.json`);
  }
}

export function unknownRun(id: string): SummonError {
  return new SummonError(
    "unknown_run",
    `there is no run ${id}: it was already collected, or never existed`,
    "`summon status` lists the runs that wait",
  );
}

/** For a `catch`: a run can be collected while it is being looked at. */
export function unlessCollected(error: unknown): undefined {
  if (!(error instanceof SummonError && error.code === "unknown_run")) throw error;
}

/** The runs that have not ended and that `wanted` accepts. */
export function unfinishedRuns(root: string, wanted: (run: Run) => boolean): Run[] {
  return RunFolder.all(root).flatMap((folder) => {
    const record = folder.changedAt("outcome") === undefined && folder.read("run");
    return record && wanted({ folder, record }) ? [{ folder, record }] : [];
  });
}
