import type { LaunchPlan } from "../launch/plan.ts";
import type { Session, SessionContext } from "../launch/session.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome, Streams } from "../turn/outcome.ts";
import { EventQueue } from "./event-queue.ts";
import { RunningInterface } from "./running-interface.ts";

/** How long an agent gets to save its session after its window has closed. */
const HANGUP_GRACE_MS = 3000;

/** A session in the agent's own interface, which stays in the window after a turn. */
export class InterfaceSession implements Session {
  #running?: RunningInterface;
  #events?: EventQueue;
  #secrets: string[] = [];
  /** The agent did not outlast its last turn, so what it printed must stay to be read. */
  #leftEarly = true;

  constructor(private context: SessionContext) {}

  async *prompt(plan: LaunchPlan): AsyncGenerator<TurnEvent> {
    const events = this.#events = new EventQueue();
    this.#secrets = plan.secrets;
    const { watchInterface } = await this.context.protocol.readers();
    if (events.ended) return;
    const watcher = watchInterface!({ memo: plan.memo, since: Date.now() });
    this.#running = new RunningInterface(plan, plan.folder, watcher, this.context);
    this.#running.follow(events, plan.signalTimeoutMs);
    try {
      yield* events;
    } finally {
      this.#leftEarly = this.#running.agent.pid === undefined;
    }
  }

  cancel(): Promise<void> {
    this.#running?.unfollow();
    this.#events?.end();
    return Promise.resolve();
  }

  async close(): Promise<void> {
    const running = this.#running;
    const inTurn = running?.inTurn;
    await this.cancel();
    await (inTurn ? running.agent.endTree() : running?.agent.hangUp(HANGUP_GRACE_MS));
    await running?.gone;
  }

  streams(): Streams | undefined {
    return this.#running?.agent.streams(this.#secrets);
  }

  async linger(last: Outcome, signal: AbortSignal): Promise<void> {
    await this.#running?.gone;
    if (this.#leftEarly) await this.context.screen?.hold(last, signal);
  }
}
