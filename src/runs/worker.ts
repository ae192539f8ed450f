// A worker is the process that a run was given to: the command itself, a detached process, or the one in a window. It
// holds a kernel lock for as long as it lives, and its record says what to clear away if it is killed.
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { parseJson } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import type { SessionFolder } from "../launch/command.ts";
import { namesIn, removePath, statOf, writeAtomically } from "../os/files.ts";
import { holdLock, isLocked } from "../os/kernel-lock.ts";
import type { NotedProcess } from "../os/processes.ts";
import { peekText } from "../os/text.ts";
import { type Run, RunFolder } from "./folder.ts";

export interface WorkerRecord extends NotedProcess {
  version: string;
  /** The temporary files of its session. */
  folder: SessionFolder;
  hasWindow?: boolean;
  /** The agent's process, for Windows and macOS, where its environment may not give it away. */
  agent?: NotedProcess;
  /** On Windows, the agent's descendants during its latest long tool call. Their parents can die with the worker. */
  commands?: NotedProcess[];
  /** The ledger in which it has borrowed trust. */
  ledger?: string;
}

/** A worker, as any process sees it. Its id is that of the first run that it was given. */
export class Worker {
  /** `conversation` is the path of that conversation's folder. */
  constructor(readonly conversation: string, readonly id: string) {}

  /** Those that live, and those that were killed and have not been cleared away. */
  static all(conversation: string): Worker[] {
    const ids = namesIn(join(conversation, "workers")).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
    return ids.map((id) => new Worker(conversation, id));
  }

  /** A worker can pass a run on to another, so the run's record is read anew. */
  static of({ folder }: Run): Worker {
    return new Worker(folder.conversation, folder.read("run")?.worker ?? folder.id);
  }

  get firstRun(): RunFolder {
    return RunFolder.in(this.conversation, this.id);
  }

  get inbox(): string {
    return join(this.conversation, "inbox");
  }

  /** The paths of the messages for it, oldest first. */
  messageFiles(): string[] {
    return namesIn(this.inbox).filter((name) => name.startsWith(this.id) && name.endsWith(".json")).map((name) =>
      join(this.inbox, name)
    );
  }

  read(): WorkerRecord | undefined {
    return parseJson(peekText(this.file("json"))) as WorkerRecord | undefined;
  }

  /** When it last wrote its record. */
  get seenAt(): number {
    return statOf(this.file("json"))?.mtime?.getTime() ?? 0;
  }

  isAlive(): boolean {
    return isLocked(this.file("lock"));
  }

  /** Removes its files, with the messages that it has not read. */
  remove(): void {
    const temporary = this.read()?.folder.path;
    if (temporary) removePath(temporary);
    for (const file of [...this.messageFiles(), this.file("json"), this.file("lock")]) removePath(file);
  }

  protected file(kind: string): string {
    return join(this.conversation, "workers", `${this.id}.${kind}`);
  }
}

/** The worker that this process is. */
export class OwnWorker extends Worker {
  readonly record: WorkerRecord;
  #release = holdLock(this.file("lock"));

  /** @throws {Error} when its files cannot be written. */
  constructor(run: RunFolder, folder: SessionFolder, hasWindow?: boolean) {
    super(run.conversation, run.id);
    this.record = { pid: Deno.pid, startedAt: Date.now(), version: VERSION, folder, hasWindow };
    try {
      writeAtomically(this.file("json"), JSON.stringify(this.record));
    } catch (error) {
      this.retire();
      throw error;
    }
  }

  /** A failed write never fails a turn. */
  note(change: Partial<WorkerRecord>): void {
    Object.assign(this.record, change);
    attempt(() => writeAtomically(this.file("json"), JSON.stringify(this.record)));
  }

  retire(): void {
    this.#release();
    this.remove();
  }
}
