import delay from "delay";
import type { AgentCommand, SessionFolder } from "../launch/command.ts";
import type { Watcher } from "../launch/readers.ts";
import type { SessionContext } from "../launch/session.ts";
import { type Exit, isVerdict, type TurnEvent } from "../turn/events.ts";
import { AgentProcess, SIGNAL_LAG_MS } from "./agent-process.ts";
import type { EventQueue } from "./event-queue.ts";
import { removeScratch, scrubScratch, takeHookPayloads, writeScratch } from "./scratch.ts";
import { SilenceWatch } from "./silence.ts";

/** How often hooks and transcripts are read in Summon's turn, which bounds the delay of its answer, and between turns. */
const POLL_MS = 15;
const IDLE_POLL_MS = 250;

/** One process of an agent's own interface, watched from its start to its exit. */
export class RunningInterface {
  readonly agent: AgentProcess;
  /** Settles when the agent has exited and its files are gone. */
  readonly gone: Promise<void>;
  #turn?: { events: EventQueue; silence: SilenceWatch };
  #timer?: ReturnType<typeof setTimeout>;

  /** @throws {SummonError} when the agent cannot be started. */
  constructor(
    private command: AgentCommand,
    private folder: SessionFolder,
    private watcher: Watcher,
    private context: SessionContext,
  ) {
    try {
      writeScratch(command, folder, true);
      this.agent = new AgentProcess(command, folder, watcher.drawsOnStderr ? ["stdout", "stderr"] : ["stdout"]);
    } catch (error) {
      removeScratch(folder);
      throw error;
    }
    this.agent.closeStdin();
    context.onProcess?.(this.agent.pid!);
    this.gone = this.agent.follow((_, text) => context.screen?.passThrough(text)).then((exit) => this.#exited(exit));
    this.#look();
  }

  get inTurn(): boolean {
    return this.#turn !== undefined;
  }

  /** Passes on what happens from now, up to the turn's verdict. */
  follow(events: EventQueue, signalTimeoutMs: number): void {
    this.#turn = { events, silence: new SilenceWatch(signalTimeoutMs) };
    this.#look();
  }

  /** Stops passing events on, and leaves the agent as it is. */
  unfollow(error?: unknown): void {
    if (!this.#turn) return;
    scrubScratch(this.command);
    this.watcher.tidy?.();
    this.#turn.events.end(error);
    this.#turn = undefined;
  }

  #look(): void {
    clearTimeout(this.#timer);
    try {
      for (const payload of takeHookPayloads(this.folder)) this.#hear(this.watcher.hook?.(payload));
      this.#hear(this.watcher.poll?.());
      for (const event of this.#turn?.silence.check() ?? []) this.#pass(event);
    } catch (error) {
      this.unfollow(error);
    }
    if (this.agent.pid !== undefined) this.#timer = setTimeout(() => this.#look(), this.#turn ? POLL_MS : IDLE_POLL_MS);
  }

  #hear(events: Iterable<TurnEvent> = []): void {
    for (const event of events) {
      this.#turn?.silence.hear(event);
      this.#pass(event);
    }
  }

  #pass(event: TurnEvent): void {
    this.#turn?.events.push(event);
    if (isVerdict(event) || event.type === "unconfirmed") this.unfollow();
  }

  async #exited(exit: Exit): Promise<void> {
    this.#look();
    if (this.#turn) {
      await delay(SIGNAL_LAG_MS);
      if (exit.signal) await this.agent.endTree();
      this.#turn?.events.push({ ...exit, unexpected: true });
    }
    removeScratch(this.folder);
    this.unfollow();
  }
}
