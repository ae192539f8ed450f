import delay from "delay";
import { asSummonError, type SummonError } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Session } from "../launch/session.ts";
import { attempt } from "../os/attempt.ts";
import { conclude } from "../turn/conclusion.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome } from "../turn/outcome.ts";
import { advance, type Progress } from "../turn/progress.ts";
import { Turn } from "../turn/turn.ts";
import type { Run, RunFolder } from "./folder.ts";
import { cancelledError, timeoutError, type WorkerRecord } from "./record.ts";

const CHORES_MS = 250;
const PULSE_MS = 1000;

/** Follows one turn of a session to its outcome, and keeps the run's files up to date meanwhile. */
export class Worker {
  #turn = new Turn();
  #error?: SummonError;
  #stopping?: Promise<void>;
  #session?: Session;
  #saved?: Progress;
  #pulsedAt = Date.now();

  constructor(
    private run: Run,
    private plan: LaunchPlan,
    private record: WorkerRecord,
    private onProgress?: (progress: Progress) => void,
  ) {}

  /** Ends the agent with all its descendants, and the turn with this error. */
  abort(error: SummonError): void {
    this.#error ??= error;
    this.#stopping = Promise.all([this.#stopping, this.#session?.close()]).then();
  }

  noteProcess(pid: number): void {
    this.record.agent = { pid, startedAt: Date.now() };
  }

  async takeTurn(session: Session): Promise<Outcome> {
    const timer = setInterval(() => this.#chores(), CHORES_MS);
    try {
      this.#session = session;
      if (!this.#error) { for await (const event of session.prompt(this.plan)) this.#accept(event); }
    } catch (error) {
      this.#giveUp(asSummonError(error));
    }
    await this.#stopping;
    clearInterval(timer);
    this.#session = undefined;
    return conclude(this.#turn, this.plan, session.streams(), this.#error);
  }

  #accept(event: TurnEvent): void {
    this.#turn.accept(event);
    const shown = "detail" in event ? { ...event, detail: redact(event.detail, this.plan.secrets) } : event;
    const progress = advance(this.record.progress, shown);
    if (progress !== this.record.progress) this.onProgress?.(progress);
    this.record.progress = progress;
  }

  #giveUp(error: SummonError): void {
    if (this.#error) return;
    this.#error = error;
    this.#stopping = this.#session?.cancel();
  }

  #chores(): void {
    const { folder, record: run } = this.run;
    if (folder.changedAt("cancel") !== undefined) this.#giveUp(cancelledError(run));
    if (Date.now() - this.record.startedAt >= run.timeoutMs) this.#giveUp(timeoutError(run));
    if (this.#saved !== this.record.progress) {
      this.#saved = this.record.progress;
      // Progress is not worth failing a turn for.
      attempt(() => folder.write("worker", this.record));
    }
    if (Date.now() - this.#pulsedAt < PULSE_MS) return;
    this.#pulsedAt = Date.now();
    folder.pulse();
  }
}

/** Stores an outcome for `wait`. An answer that was paid for waits in memory until the disk has room for it. */
export async function storeOutcome(folder: RunFolder, outcome: Outcome): Promise<void> {
  while (folder.changedAt("run") !== undefined && folder.changedAt("outcome") === undefined) {
    if (attempt(() => (folder.write("outcome", outcome), true))) return;
    folder.raise("full");
    folder.pulse();
    await delay(500);
  }
}
