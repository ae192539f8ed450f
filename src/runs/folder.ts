// A run's folder, `turns/RUN` in its conversation's. It holds the run from its posting until its outcome is delivered.
import { basename, dirname, join } from "node:path";
import { guard as attempt } from "radashi";
import { SummonError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import type { RunMode } from "../config/choices.ts";
import { namesIn, removePath, retryWhileInUse, statOf, writeAtomically, writeDurably } from "../os/files.ts";
import type { CarriedSettings } from "../route/resumption.ts";
import type { Outcome } from "../turn/outcome.ts";
import type { Job } from "./job.ts";

/** What is known of a run from its start. It holds no request and no key. */
export interface RunRecord {
  id: string;
  task: string;
  profile: string;
  executor: string;
  model: string | null;
  skill: string | null;
  runMode: RunMode;
  endpoint: string;
  cwd: string;
  resumable: boolean;
  startedAt: number;
  timeoutMs: number;
  terminal?: string;
  /** The terminal's launcher exits before its window opens, so that exit is no sign of a failed start. */
  returnsAtOnce?: boolean;
  /** The route's settings, which its token carries to the next turn. */
  settings?: CarriedSettings;
  /** The command that started the run is also its worker. */
  attached?: boolean;
  /** The session that its conversation had when it was posted. */
  continues?: string;
  /** The unfinished runs of its conversation, which go first. */
  after?: string[];
  /** Its turn can take more words. */
  steerable?: boolean;
  /** The run whose turn takes its words. Unset again if that turn does not. */
  steers?: string;
  /** The worker that has it, if that was started for an earlier run: a window, or the worker of a steered turn. */
  worker?: string;
  /** The id of the conversation that it forks. `after` then names runs of that one. */
  forks?: string;
  /** The word that finds its conversation. A result's is looked up anew, since a name can move. */
  handle?: string;
  worktree?: { path: string; branch: string };
}

/** A run that waits to be collected. */
export interface Run {
  folder: RunFolder;
  record: RunRecord;
}

/** The JSON files of a run's folder. */
interface Documents {
  run: RunRecord;
  /** There until a worker takes it. */
  job: Job;
  outcome: Outcome;
  /** The question that a wait last reported. */
  asked: { question: string };
  /** The dialog that a wait last ended for, by the number of its notice. */
  told: { notice: number };
}

/** `full` is an empty file, which fits on a full disk. It says that the worker has no room to store its outcome. */
type FileName = keyof Documents | "full";

export function newRunId(): string {
  return crypto.randomUUID().slice(-12);
}

export function isRunId(text: string): boolean {
  return /^[0-9a-f]{12}$/.test(text);
}

/** One run's files. A run exists as long as its run.json does. */
export class RunFolder {
  constructor(readonly path: string) {}

  /** `conversation` is the path of that conversation's folder. */
  static in(conversation: string, id: string): RunFolder {
    return new RunFolder(join(conversation, "turns", id));
  }

  static all(conversation: string): RunFolder[] {
    return namesIn(join(conversation, "turns")).map((id) => RunFolder.in(conversation, id));
  }

  get id(): string {
    return basename(this.path);
  }

  /** The path of its conversation's folder. */
  get conversation(): string {
    return dirname(dirname(this.path));
  }

  /** The folder of another run of the conversation. */
  beside(id: string): RunFolder {
    return RunFolder.in(this.conversation, id);
  }

  get launcherLog(): string {
    return join(this.path, "launcher.log");
  }

  get startScript(): string {
    return join(this.path, Deno.build.os === "windows" ? "start.js" : "start.command");
  }

  /** Undefined once it has been collected. */
  open(): Run | undefined {
    const record = this.read("run");
    return record && { folder: this, record };
  }

  read<Name extends keyof Documents>(name: Name): Documents[Name] | undefined {
    return parseJson(attempt(() => Deno.readTextFileSync(this.#file(name)))) as Documents[Name] | undefined;
  }

  /** What `wait` needs after a power cut is flushed to the disk. */
  write<Name extends keyof Documents>(name: Name, document: Documents[Name]): void {
    (name === "run" || name === "outcome" ? writeDurably : writeAtomically)(this.#file(name), JSON.stringify(document));
  }

  /** When a file last changed, or undefined if it is not there. */
  changedAt(name: FileName): number | undefined {
    return statOf(this.#file(name))?.mtime?.getTime();
  }

  has(name: FileName): boolean {
    return statOf(this.#file(name)) !== undefined;
  }

  markFull(): void {
    attempt(() => Deno.writeTextFileSync(this.#file("full"), "", { mode: 0o600 }));
  }

  /** Deletes the job, with its keys and request. Only one process gets true, and that one acts on it. */
  claimJob(): boolean {
    return attempt(() => (retryWhileInUse(() => Deno.removeSync(this.#file("job"))), true)) ?? false;
  }

  /** Leaves a warning from another run, for this run's outcome. */
  leaveWarning(from: string, text: string): void {
    attempt(() => writeAtomically(join(this.path, `warning-${from}.txt`), text));
  }

  leftWarnings(): string[] {
    return namesIn(this.path).filter((name) => /^warning-\w+\.txt$/.test(name))
      .flatMap((name) => attempt(() => Deno.readTextFileSync(join(this.path, name))) ?? []);
  }

  discard(): void {
    removePath(this.#file("run"));
    removePath(this.path);
  }

  #file(name: FileName): string {
    return join(this.path, `${name}.json`);
  }
}

/** The folder of the conversation whose session a run resumes: its own, or the one that it forks. */
export function resumedConversation({ folder, record }: Run): string {
  return record.forks ? join(dirname(folder.conversation), record.forks) : folder.conversation;
}

/** Whether a run has no stored outcome. `stateOf` says whether it is still alive. */
export function isUnfinished({ folder }: Pick<Run, "folder">): boolean {
  return !folder.has("outcome");
}

/** The unfinished runs in a conversation's folder, in no order. */
export function unfinishedRuns(conversation: string): Run[] {
  return RunFolder.all(conversation).filter((folder) => isUnfinished({ folder })).flatMap((folder) =>
    folder.open() ?? []
  );
}

export function unknownRun(id: string): SummonError {
  return new SummonError(
    "unknown_run",
    `there is no run ${id}: it was already collected, or never existed`,
    "`summon status` lists the runs that are not yet collected",
  );
}

/** For a `catch`: a run can be collected while it is being looked at. */
export function unlessCollected(error: unknown): undefined {
  if (!(error instanceof SummonError && error.code === "unknown_run")) throw error;
}
