import delay from "delay";
import { guard as attempt } from "radashi";
import { formatDuration } from "../../base/duration.ts";
import { SummonError } from "../../base/errors.ts";
import type { LaunchPlan } from "../../launch/plan.ts";
import type { ServerClient, ServerReader } from "../../launch/readers.ts";
import type { SessionContext } from "../../launch/session.ts";
import type { Exit, TurnEvent } from "../../turn/events.ts";
import type { Streams } from "../../turn/outcome.ts";
import { AgentProcess, SIGNAL_LAG_MS } from "../agent-process.ts";
import { removeScratch, writeScratch } from "../scratch.ts";
import { Relay } from "./relay.ts";

const SOCKET_POLL_MS = 10;
/** How long a server gets to exit by itself, and so to give its exit code, after its connection has closed. */
const EXIT_LAG_MS = 2000;

/** An agent's server, Summon's connection to it, and the interface that shows it. When one of them ends, all do. */
export class RunningServer {
  readonly client: ServerClient<unknown>;
  /** Settles when all the processes have exited and their files are removed. */
  readonly exited: Promise<void>;
  #reader: ServerReader<unknown>;
  #server: AgentProcess;
  #interface?: AgentProcess;
  #relay?: Relay;
  #socket?: string;
  #isEnding = false;
  /** Resolves with the exit that ends the rest, or with nothing when Summon ends them. */
  #ending = Promise.withResolvers<Exit | undefined>();

  /** @throws {SummonError} when the server cannot be started. */
  constructor(private plan: LaunchPlan, private context: SessionContext, emit: (events: TurnEvent[]) => void) {
    this.#reader = context.protocol.readers.server!;
    try {
      writeScratch(plan, plan.folder, true);
      this.#server = new AgentProcess({ ...plan, stdin: undefined }, plan.folder);
    } catch (error) {
      removeScratch(plan.folder);
      throw error;
    }
    context.onProcess?.(this.#server.pid!);
    this.#server.follow(() => {}).then((exit) => this.#end(exit));
    this.client = this.#reader.connect({
      memo: plan.memo,
      argv: plan.argv,
      send: (message) => this.#relay?.send(message),
      emit,
      stopProgram: (name) => this.#server.stopProgram(name),
      onSession: (id) => context.onSession?.(id),
    });
    this.exited = this.#ending.promise.then(async (exit) => {
      const inTurn = this.client.isBusy();
      this.client.unfollow();
      if (exit) await delay(SIGNAL_LAG_MS);
      if (!inTurn) await this.client.endCommands();
      // Every process has the session's marker, by which these calls find the interface and the relay too.
      await (inTurn || this.#server.pid === undefined ? this.#server.endTree() : this.#server.stop());
      removeScratch(plan.folder);
      if (exit) emit([{ ...exit, unexpected: true }]);
    });
  }

  get isRunning(): boolean {
    return !this.#isEnding;
  }

  /**
   * Connects, and opens the session. Undefined when the server has refused that, or has ended.
   * @throws {SummonError} when the server does not listen in time.
   */
  async open(): Promise<string | undefined> {
    const socket = this.#socket = await this.#awaitSocket();
    if (!socket) return undefined;
    const argv = this.#reader.relay(this.plan.argv, socket);
    this.#relay = new Relay({ ...this.plan, argv }, (message) => this.client.receive(message));
    this.#relay.closed.then(async () => {
      await Promise.race([this.#ending.promise, delay(EXIT_LAG_MS)]);
      this.#end({ type: "exit", code: 0, signal: null });
    });
    return await this.whileRunning(this.client.open());
  }

  /** The result of a call to the server, or undefined if the server ends first. */
  whileRunning<Result>(call: Promise<Result>): Promise<Result | undefined> {
    return Promise.race([call, this.exited.then(() => undefined)]);
  }

  /** @throws {SummonError} when the interface cannot be started. */
  show(session: string): void {
    if (this.#isEnding) return;
    const argv = this.#reader.interface(this.plan.argv, this.#socket!, session, this.plan.memo);
    this.#interface = new AgentProcess({ ...this.plan, argv, stdin: undefined }, this.plan.folder, ["stdout"]);
    this.#interface.follow((_, text) => this.#isEnding || this.context.screen?.passThrough(text))
      .then((exit) => this.#end(exit));
  }

  stop(): Promise<void> {
    this.#end();
    return this.exited;
  }

  streams(secrets: string[]): Streams {
    const [server, shown] = [this.#server.streams(secrets), this.#interface?.streams(secrets)];
    return { ...server, stderr: server.stderr + (shown?.stderr ?? "") };
  }

  #end(exit?: Exit): void {
    this.#isEnding = true;
    this.#ending.resolve(exit);
  }

  /** The socket's real path. That of a link to it can be too long to connect to. */
  async #awaitSocket(): Promise<string | undefined> {
    const { memo, signalTimeoutMs } = this.plan;
    // Time is counted in rounds, so that a suspended machine does not run into the limit.
    for (let round = 0; round < signalTimeoutMs / SOCKET_POLL_MS; round++, await delay(SOCKET_POLL_MS)) {
      if (this.#isEnding) return undefined;
      const socket = attempt(() => Deno.realPathSync(this.#reader.socket(memo)));
      if (socket) return socket;
    }
    throw new SummonError(
      "no_signal",
      `the agent's server did not listen within ${formatDuration(signalTimeoutMs)}`,
      "`summon doctor` compares the CLI with the tested version, and --run-mode background needs no socket",
    );
  }
}
