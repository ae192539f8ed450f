import delay from "delay";
import { tempError } from "../base/errors.ts";
import { attempt } from "../os/attempt.ts";
import { removePath } from "../os/files.ts";

const POLL_MS = 25;

// Deno.Command cannot give a child a file, so sh does and then becomes the agent. The words are never part of this text.
const REDIRECT = 'exec >>"$1"; command -p rm -f "$1"; shift; exec "$@"';

/**
 * An agent's stdout as a file. Node and Bun drop what a pipe has not taken when a program exits, but write to a file at
 * once. The file loses its name before the agent starts, so no way of ending a run leaves its text behind.
 */
export class StdoutFile {
  #path: string;
  #file: Deno.FsFile;

  /**
   * Home comes first: the agent keeps its transcript there anyway, and a temp folder that fills must not cost an answer.
   * @throws {SummonError} when neither folder can be written.
   */
  constructor(home: string, runFolder: string) {
    const makeIn = (dir: string): string => Deno.makeTempFileSync({ dir, prefix: ".summon-stdout-" });
    try {
      this.#path = attempt(() => makeIn(home)) ?? makeIn(runFolder);
      this.#file = Deno.openSync(this.#path);
    } catch (error) {
      throw tempError(runFolder, error);
    }
  }

  /** The words that run `argv` with this file as its stdout. */
  redirect(argv: string[]): string[] {
    return ["/bin/sh", "-c", REDIRECT, "summon", this.#path, ...argv];
  }

  /** Gives what is written, up to the agent's exit. A chunk is valid until the next one is asked for. */
  async *chunks(hasExited: () => boolean): AsyncGenerator<Uint8Array> {
    const buffer = new Uint8Array(65_536);
    try {
      // A process that the agent left can go on writing for ever, so the end is the size at the exit.
      for (let offset = 0, end = Infinity; offset < end;) {
        if (end === Infinity && hasExited()) end = this.#file.statSync().size;
        const size = await this.#file.read(buffer) ?? 0;
        offset += size;
        if (size > 0) yield buffer.subarray(0, size);
        else if (end === Infinity) await delay(POLL_MS);
        else return;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#file.close();
    removePath(this.#path);
  }
}
