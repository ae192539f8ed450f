import { reasonOf } from "../base/errors.ts";
import type { AgentCommand } from "../launch/command.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Session, SessionContext } from "../launch/session.ts";
import { limitHeadStart } from "../os/head-start.ts";
import { shownRequest } from "../route/handoff.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome, Streams } from "../turn/outcome.ts";
import { EventQueue } from "./event-queue.ts";
import { RunningInterface } from "./running-interface.ts";
import { StreamSession } from "./stream.ts";

/** How long an agent gets to save its session after its window has closed. */
const HANGUP_GRACE_MS = 3000;

/**
 * How long an interface may load while the one before it leaves. It must not draw so soon, and must set the terminal's
 * modes when it does, because the window is reset in between.
 */
const HEAD_START_MS = 150;

/**
 * A session in the agent's own interface, which stays in the window. A further turn is sent to it where it can take
 * one. Otherwise it is stopped, idle as it is, and started again on the same conversation.
 */
export class InterfaceSession implements Session {
  #running?: RunningInterface;
  #setup?: string;
  /** Takes a turn that the interface cannot. */
  #detour?: StreamSession;
  #reopening?: Promise<void>;
  /** Settles when the last agent that was asked to leave has gone, and the window is plain again. */
  #vacated = Promise.resolve();
  #events?: EventQueue;
  #secrets: string[] = [];
  /** The agent did not outlast its last turn, so what it printed must stay to be read. */
  #leftEarly = true;
  #closed = false;

  constructor(private context: SessionContext) {}

  isBusy(): boolean {
    return Boolean(this.#detour?.isBusy() || this.#running?.isBusy);
  }

  async *prompt(plan: LaunchPlan): AsyncGenerator<TurnEvent> {
    const events = this.#events = new EventQueue();
    this.#secrets = plan.secrets;
    await this.#reopening;
    this.#detour = undefined;
    try {
      const sent = !plan.restart && !plan.reopen && plan.setup === this.#setup && this.#running?.send(plan, events);
      if (!sent) {
        await this.#makeWay();
        // A detour needs no terminal, and where its turn waits for the end of its stdin, it can start up meanwhile.
        if (plan.reopen && !plan.stdin) await this.#vacated;
        if (events.ended) return;
        if (plan.reopen) return yield* this.#takeDetour(plan, plan.reopen);
        const running = await this.#start(plan, plan);
        running?.follow(events, plan.signalTimeoutMs);
        if (running?.agent.pid) this.#vacated = limitHeadStart(running.agent.pid, HEAD_START_MS, this.#vacated);
      }
      if (events.ended) this.#running?.unfollow();
      yield* events;
    } finally {
      this.#leftEarly = !this.#detour && this.#running?.agent.pid === undefined;
    }
  }

  async cancel(): Promise<void> {
    this.#running?.unfollow();
    this.#events?.end();
    await this.#detour?.cancel();
  }

  async close(): Promise<void> {
    this.#closed = true;
    const running = this.#running;
    const inTurn = running?.inTurn;
    running?.unfollow();
    this.#events?.end();
    await this.#detour?.close();
    await (inTurn ? running.agent.endTree() : running?.agent.hangUp(HANGUP_GRACE_MS));
    await running?.gone;
    await this.#vacated;
  }

  streams(): Streams | undefined {
    return this.#detour ? this.#detour.streams() : this.#running?.agent.streams(this.#secrets);
  }

  async linger(last: Outcome, signal: AbortSignal): Promise<void> {
    await this.#reopening;
    await this.#vacated;
    await this.#running?.gone;
    if (this.#leftEarly && !signal.aborted) await this.context.screen?.hold(last, signal);
  }

  async #start(command: AgentCommand, plan: LaunchPlan): Promise<RunningInterface | undefined> {
    const { watchInterface } = await this.context.protocol.readers();
    if (this.#closed) return undefined;
    this.#setup = plan.setup;
    const watcher = watchInterface!({ memo: command.memo, since: Date.now() });
    return this.#running = new RunningInterface(command, plan.folder, watcher, this.context);
  }

  async #makeWay(): Promise<void> {
    await this.#vacated;
    if (!this.#running) return;
    const { left } = await this.#running.makeWay();
    this.#running = undefined;
    this.#vacated = left.then(() => this.context.screen?.reset());
  }

  #takeDetour(plan: LaunchPlan, reopen: AgentCommand): AsyncIterable<TurnEvent> {
    const detour = this.#detour = new StreamSession(this.context);
    const ready = this.#vacated.then(() =>
      this.context.screen?.show({ type: "log", text: `${shownRequest(plan.handoff)}\n` })
    );
    const events = detour.prompt(plan, ready);
    this.#reopening = Promise.all([ready, detour.over()]).then(async () => {
      this.context.screen?.reset();
      await this.#start(reopen, plan);
    }).catch((error) => {
      this.#leftEarly = true;
      this.context.screen?.write(`${reasonOf(error)}\n`);
    });
    return events;
  }
}
