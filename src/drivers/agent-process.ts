import delay from "delay";
import { guard as attempt } from "radashi";
import { cannotStart, reasonOf } from "../base/errors.ts";
import { homeOf, tempOf } from "../base/host.ts";
import { REPORTED_OUTPUT_LENGTH } from "../base/limits.ts";
import { redactOutput } from "../base/secrets.ts";
import type { AgentCommand, SessionFolder } from "../launch/command.ts";
import { markerOf } from "../launch/environment.ts";
import type { HistoryContext } from "../launch/readers.ts";
import { endProcessTree, killLeftoverProcesses, stopGracefully, stopProgram } from "../os/process-tree.ts";
import type { Exit } from "../turn/events.ts";
import type { Streams } from "../turn/outcome.ts";
import { StdoutFile } from "./stdout-file.ts";

export type Stream = "stdout" | "stderr";

/** After the agent's exit, how long its pipes must be quiet, and how long a leftover child may keep them open. */
const QUIET_MS = 50;
const MAX_DRAIN_MS = 1000;
/** A signal for the whole process group can reach the agent before this process has handled it. */
export const SIGNAL_LAG_MS = 100;

/** The error of the shell that opens a stdout file, or of the `env` in a #! line, when the program is missing. */
const START_ERROR = /^(?:summon|(?:\/usr\/bin\/)?env): (?:(?:line )?\d+: )?(?:exec: )?(.*)/;

/** The running agent. Its output goes to a callback as it arrives, and only the tail is kept, for error reports. */
export class AgentProcess {
  #child: Deno.ChildProcess;
  #status: Promise<Deno.CommandStatus>;
  #startedAt: number;
  #exitedAt?: number;
  #stdin?: WritableStreamDefaultWriter<Uint8Array>;
  #file?: StdoutFile;
  #pipes: Stream[];
  #tails = { stdout: "", stderr: "" };
  #chunkCount = 0;

  /**
   * Starts the agent and writes its prompt. `onTerminal` lists the streams that go straight to the terminal.
   * @throws {SummonError} when the program cannot be started.
   */
  constructor(
    command: Omit<AgentCommand, "files" | "memo">,
    private folder: Pick<SessionFolder, "id" | "path">,
    onTerminal: Stream[] = [],
  ) {
    const file = this.#file = command.stdoutFolder ? new StdoutFile(command.stdoutFolder, folder.path) : undefined;
    const [program, ...args] = file?.redirect(command.argv) ?? command.argv;
    const streams: Stream[] = file ? ["stderr"] : ["stdout", "stderr"];
    this.#pipes = streams.filter((stream) => !onTerminal.includes(stream));
    try {
      this.#child = new Deno.Command(program, {
        args,
        cwd: command.cwd,
        env: command.env,
        clearEnv: true,
        stdin: command.stdin !== undefined ? "piped" : onTerminal.length > 0 ? "inherit" : "null",
        stdout: this.#pipes.includes("stdout") ? "piped" : "inherit",
        stderr: this.#pipes.includes("stderr") ? "piped" : "inherit",
      }).spawn();
    } catch (error) {
      file?.close();
      throw cannotStart(program, reasonOf(error));
    }
    this.#startedAt = Date.now();
    this.#status = this.#child.status.finally(() => this.#exitedAt = Date.now());
    if (command.stdin === undefined) return;
    this.#stdin = this.#child.stdin.getWriter();
    this.write(command.stdin);
  }

  get #exited(): boolean {
    return this.#exitedAt !== undefined;
  }

  /** The process id. Undefined after the exit, since another process may then get the same id. */
  get pid(): number | undefined {
    return this.#exited ? undefined : this.#child.pid;
  }

  /** Passes the output on, and settles when the agent has exited and all of it is read. Call it once. */
  async follow(onOutput: (stream: Stream, text: string) => void): Promise<Exit> {
    const pump = (stream: Stream, chunks: AsyncIterable<Uint8Array>): Promise<void> =>
      this.#pump(stream, chunks, onOutput);
    let drained = false;
    const draining = Promise.allSettled(this.#pipes.map((stream) => pump(stream, chunksOf(this.#child[stream]))))
      .then(() => drained = true);
    const file = this.#file && pump("stdout", this.#file.chunks(() => this.#exited));
    const [{ code, signal }] = await Promise.all([this.#status, file]);
    // A grandchild can keep the pipes open for ever. Time is counted in rounds, so a stalled machine loses no output.
    for (let quiet = 0, round = 0; !drained && quiet < 2 && round < MAX_DRAIN_MS / QUIET_MS; round++) {
      const seen = this.#chunkCount;
      await Promise.race([draining, delay(QUIET_MS)]);
      quiet = seen === this.#chunkCount ? quiet + 1 : 0;
    }
    const startError = [126, 127].includes(code) ? START_ERROR.exec(this.#tails.stderr)?.[1] : undefined;
    return { type: "exit", code, signal, ...startError && !this.#tails.stdout && { startError } };
  }

  /** Never awaited: the agent may write a lot before it reads, or exit without reading. False when stdin is closed. */
  write(text: string): boolean {
    if (text) this.#stdin?.write(new TextEncoder().encode(text)).catch(() => {});
    return this.#stdin !== undefined && !this.#exited;
  }

  /** Writes a last text to stdin and closes it; false when it is closed already. */
  closeStdin(text = ""): boolean {
    if (!this.#stdin) return false;
    this.write(text);
    this.#stdin.close().catch(() => {});
    this.#stdin = undefined;
    return true;
  }

  /** Ends the agent and all that it started. */
  endTree(): Promise<void> {
    const marker = markerOf(this.folder.id);
    return this.#exitedAt === undefined
      ? endProcessTree(marker, this.pid, this.#status)
      : killLeftoverProcesses(marker, { pid: this.#child.pid, startedAt: this.#startedAt }, this.#exitedAt);
  }

  /** Stops the idle agent and all that it started, with time to save its session and to run the user's hooks. */
  async stop(): Promise<void> {
    if (this.pid !== undefined) await stopGracefully(markerOf(this.folder.id), this.pid, this.#status);
  }

  /** Stops the processes of one program that the agent has started, and leaves the agent running. */
  async stopProgram(name: string): Promise<void> {
    if (this.pid !== undefined) await stopProgram(name, this.pid);
  }

  /** Sends SIGHUP, which some terminals send only to the worker when the window closes. Kills the agent after `graceMs`. */
  async hangUp(graceMs: number): Promise<void> {
    if (this.#exited) return;
    if (Deno.build.os !== "windows") {
      attempt(() => this.#child.kill("SIGHUP"));
      await Promise.race([this.#status, delay(graceMs)]);
    }
    if (!this.#exited) await this.endTree();
  }

  /** The end of what the agent wrote, with no key in it. */
  streams(secrets: string[]): Streams {
    const tail = (stream: Stream): string => {
      // Redact before cutting, so that the cut cannot leave half of a key.
      const text = redactOutput(this.#tails[stream], secrets);
      return text.length > REPORTED_OUTPUT_LENGTH
        ? `[earlier output left out]\n${text.slice(-REPORTED_OUTPUT_LENGTH)}`
        : text;
    };
    return { stdout: tail("stdout"), stderr: tail("stderr") };
  }

  async #pump(
    stream: Stream,
    chunks: AsyncIterable<Uint8Array>,
    onOutput: (stream: Stream, text: string) => void,
  ): Promise<void> {
    const decoder = new TextDecoder();
    const pass = (text: string): void => {
      this.#chunkCount++;
      const tail = this.#tails[stream] + text;
      this.#tails[stream] = tail.length > 4 * REPORTED_OUTPUT_LENGTH ? tail.slice(-2 * REPORTED_OUTPUT_LENGTH) : tail;
      if (text) onOutput(stream, text);
    };
    for await (const chunk of chunks) pass(decoder.decode(chunk, { stream: true }));
    pass(decoder.decode());
  }
}

/**
 * Runs a command of an agent's CLI that calls no model, such as an export, and returns all of its stdout.
 * @throws {SummonError} when it cannot be started.
 */
export async function captureOutput(
  argv: string[],
  { env, cwd, host }: Pick<HistoryContext, "env" | "cwd" | "host">,
): Promise<Streams & Exit> {
  // Stdout goes to a file, because a Node or Bun program may exit before it has flushed a pipe.
  const stdoutFolder = host.platform === "windows" ? undefined : homeOf(host);
  const folder = { id: crypto.randomUUID(), path: tempOf(host) };
  const printed = { stdout: "", stderr: "" };
  const exit = await new AgentProcess({ argv, env, cwd, stdoutFolder }, folder).follow((stream, text) =>
    printed[stream] += text
  );
  return { ...printed, ...exit };
}

/** One buffer serves every read, so a long log leaves no garbage outside the heap. */
async function* chunksOf(pipe: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = pipe.getReader({ mode: "byob" });
  for (let buffer = new ArrayBuffer(65_536);;) {
    const { done, value } = await reader.read(new Uint8Array(buffer));
    if (done) return;
    yield value;
    buffer = value.buffer;
  }
}
