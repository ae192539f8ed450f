import delay from "delay";
import type { AgentCommand, SessionFolder } from "../launch/command.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Watcher } from "../launch/readers.ts";
import type { SessionContext } from "../launch/session.ts";
import { type Exit, isVerdict, type TurnEvent } from "../turn/events.ts";
import type { Reply } from "../turn/question.ts";
import { AgentProcess, SIGNAL_LAG_MS } from "./agent-process.ts";
import type { EventQueue } from "./event-queue.ts";
import { removeRequestFiles, removeScratch, takeJsonFiles, writeScratch } from "./scratch.ts";
import { SignalTimeouts } from "./signal-timeouts.ts";
import { removePath } from "../os/files.ts";
import { requestIn } from "../route/handoff.ts";

/** How often hooks and transcripts are read: during Summon's turn, where this delays the answer, and between turns. */
const POLL_MS = 15;
const IDLE_POLL_MS = 250;

/** An agent sets the window's title as a turn ends, so Summon restores its own title this much later. */
const RETITLE_MS = 500;

/** One process of an agent's own interface, watched from its start to its exit. */
export class RunningInterface {
  readonly agent: AgentProcess;
  /** Settles when the agent has exited and its files are removed. */
  readonly exited: Promise<void>;
  /** `pendingPrompt` was sent, but its turn has not begun. Until then, events belong to a turn that the user typed. */
  #turn?: { events: EventQueue; timeouts: SignalTimeouts; pendingPrompt?: string; begun?: boolean };
  #busy = false;
  /** The prompt that this process was given, until it shows. A later one with the same words was sent elsewhere. */
  #unseenPrompt?: string;
  #session?: string;
  #timer?: ReturnType<typeof setTimeout>;
  /** The agent is being stopped for a restart, so its last hook calls and stderr are ignored. */
  #stopping = false;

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
    this.#unseenPrompt = command.handoff;
    this.agent.closeStdin();
    context.onProcess?.(this.agent.pid!);
    this.exited = this.agent.follow((_, text) => this.#stopping || context.screen?.passThrough(text))
      .then((exit) => this.#stopping ? undefined : this.#onExit(exit));
    this.#poll();
  }

  get inTurn(): boolean {
    return this.#turn !== undefined;
  }

  get isLoading(): boolean {
    return this.agent.pid !== undefined && Boolean(this.watcher.isLoading?.());
  }

  get isBusy(): boolean {
    if (this.agent.pid === undefined) return false;
    this.#poll();
    return this.watcher.isBusy?.() ?? this.#busy;
  }

  /**
   * Gives the agent a prompt, and follows that turn. False if the agent cannot take a prompt while it runs. If it turns
   * the prompt down later, `onRefused` is called and the events end.
   */
  send(plan: LaunchPlan, events: EventQueue, onRefused: () => void): boolean {
    const isReady = this.#session !== undefined || this.watcher.namesSessionLate;
    if (!this.watcher.send || this.agent.pid === undefined || !isReady) return false;
    Promise.resolve(this.watcher.send(plan.handoff)).then((entered) => {
      if (entered !== false || this.#turn?.events !== events) return;
      onRefused();
      this.unfollow();
    });
    this.#unseenPrompt = plan.handoff;
    this.#turn = { events, timeouts: new SignalTimeouts(plan.signalTimeoutMs), pendingPrompt: plan.handoff };
    if (this.#session) events.push({ type: "session", id: this.#session });
    this.#poll();
    return true;
  }

  /** Pushes the agent's events to `events`, from now until the turn's verdict. */
  follow(events: EventQueue, signalTimeoutMs: number): void {
    this.#turn = { events, timeouts: new SignalTimeouts(signalTimeoutMs) };
    this.#poll();
  }

  async steer(text: string): Promise<boolean> {
    const turn = this.#turn;
    // An interface names its session before it has read the prompt, which a steer must not overtake.
    while (turn && turn === this.#turn && !turn.begun) await delay(POLL_MS);
    return turn !== undefined && turn === this.#turn && (await this.watcher.steer?.(text) ?? false);
  }

  answer(id: string, reply: Reply): boolean {
    // The user may just have answered in the window.
    this.#poll();
    return this.watcher.answer?.(id, reply) ?? false;
  }

  /** Ends the turn's event queue. The agent keeps running. */
  unfollow(error?: unknown): void {
    if (!this.#turn) return;
    removeRequestFiles(this.command);
    this.watcher.tidy?.();
    this.#turn.events.end(error);
    this.#turn = undefined;
  }

  /** Stops the agent, and settles when it has exited and its files are removed. In a turn it gets no time to go on. */
  async stopForRestart({ inTurn = false } = {}): Promise<void> {
    // If the agent has just exited, the events of its last turn may still be unread.
    if (this.agent.pid === undefined) await this.exited;
    this.#stopping = true;
    clearTimeout(this.#timer);
    // An agent can call a waiting hook as it exits. With its folder gone, that hook returns at once.
    removePath(this.folder.events);
    await (inTurn ? this.agent.endTree() : this.agent.stop());
    removeScratch(this.folder);
  }

  #poll(): void {
    clearTimeout(this.#timer);
    if (this.#stopping) return;
    try {
      for (const payload of takeJsonFiles(this.folder.events)) this.#handle(this.watcher.hook?.(payload));
      this.#handle(this.watcher.poll?.());
      for (const event of this.#turn?.timeouts.check() ?? []) this.#emit(event);
    } catch (error) {
      this.unfollow(error);
    }
    if (this.agent.pid !== undefined) this.#timer = setTimeout(() => this.#poll(), this.#turn ? POLL_MS : IDLE_POLL_MS);
  }

  /** A turn in the background or in another window writes to the same transcript, and says nothing about this window. */
  #wasSentElsewhere(prompt: string): boolean {
    const isOwn = this.#unseenPrompt !== undefined && isSamePrompt(prompt, this.#unseenPrompt);
    if (isOwn) this.#unseenPrompt = undefined;
    return !isOwn && !this.#turn && requestIn(prompt) !== prompt;
  }

  #handle(events: Iterable<TurnEvent> = []): void {
    for (const event of events) {
      if (event.type === "prompt" && this.#wasSentElsewhere(event.text)) continue;
      // The input box is empty at the start, and once the user has sent it. A prompt from Summon leaves a draft there.
      const isBoxEmpty = event.type === "session"
        ? !this.#session
        : event.type === "prompt" && !this.#turn?.pendingPrompt;
      if (isBoxEmpty) this.context.screen?.forgetTyping();
      if (event.type === "session") this.context.onSession?.(this.#session = event.id);
      if (event.type === "prompt" || isVerdict(event)) this.#busy = event.type === "prompt";
      if (isVerdict(event)) setTimeout(() => this.context.screen?.retitle(), RETITLE_MS);
      if (this.#turn?.pendingPrompt && event.type !== "session") {
        if (event.type !== "prompt" || !isSamePrompt(event.text, this.#turn.pendingPrompt)) continue;
        this.#turn.pendingPrompt = undefined;
      }
      if (this.#turn && event.type === "prompt") this.#turn.begun = true;
      this.#turn?.timeouts.record(event);
      this.#emit(event);
    }
  }

  #emit(event: TurnEvent): void {
    this.#turn?.events.push(event);
    if (event.type === "unconfirmed") this.#busy = false;
    if (isVerdict(event) || event.type === "unconfirmed") this.unfollow();
  }

  async #onExit(exit: Exit): Promise<void> {
    this.#poll();
    if (this.#turn) {
      await delay(SIGNAL_LAG_MS);
      if (exit.signal) await this.agent.endTree();
      this.#turn?.events.push({ ...exit, unexpected: true });
    }
    removeScratch(this.folder);
    this.unfollow();
  }
}

/** An interface may trim a prompt, change its line ends, or append the file that an @mention names. */
function isSamePrompt(recorded: string, sent: string): boolean {
  const start = (text: string): string => text.slice(0, 2000).replace(/\s+/g, "").slice(0, 600);
  return start(recorded).startsWith(start(sent));
}
