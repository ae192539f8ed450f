// A steer has no turn and no process of its own. The worker of the running turn gives its words to the agent, and gives
// the steer that turn's progress and outcome.
import type { SummonError } from "../base/errors.ts";
import type { Session } from "../launch/session.ts";
import { failureOf, type Outcome, type RequestState } from "../turn/outcome.ts";
import { type Progress, STARTING } from "../turn/progress.ts";
import { FeedWriter } from "./feed.ts";
import type { Run } from "./folder.ts";
import { Interruption, reportStop, requestText, stoppedOutcome, timeoutError } from "./stops.ts";

interface Steer {
  run: Run;
  words: string;
  request: RequestState;
  remainingMs: number;
  /** An interrupt that has come for it. */
  error?: SummonError;
  feed: FeedWriter;
  end(outcome?: Outcome): void;
}

/** The steers of one turn. Their words go to the agent in order, once it has named its session. */
export class Steering {
  #steers = new Map<string, Steer>();
  #progress = STARTING;
  #ready = Promise.withResolvers<void>();
  #session?: Session;
  #sending: Promise<void> = this.#ready.promise;
  #isOpen = true;

  /** `stoppedBy` says why Summon has stopped the turn, if it has. */
  constructor(private stoppedBy: () => SummonError | undefined) {}

  /** The steer's outcome. Undefined if the turn has not taken the words, which then need a turn of their own. */
  carry(run: Run, words: string): Promise<Outcome | undefined> | undefined {
    if (!this.#isOpen) return undefined;
    const { id, timeoutMs: remainingMs } = run.record;
    const { promise, resolve } = Promise.withResolvers<Outcome | undefined>();
    const end = (outcome?: Outcome): void => {
      if (!this.#steers.delete(id)) return;
      steer.feed.close(outcome);
      resolve(outcome);
    };
    const steer: Steer = { run, words, request: "unsent", remainingMs, feed: new FeedWriter(run.folder), end };
    this.#steers.set(id, steer);
    this.follow(this.#progress);
    this.#inOrder(async () => {
      if (!this.#steers.has(id)) return;
      steer.request = "unconfirmed";
      if (!this.stoppedBy() && await this.#session?.steer?.(words).catch(() => false)) steer.request = "handed";
      else this.#takeBack(steer);
    });
    return promise;
  }

  begin(session: Session): void {
    this.#session = session;
    this.#ready.resolve();
  }

  /** Whoever steers a turn may be the only one who still waits for it, and must see its questions. */
  follow(progress: Progress): void {
    this.#progress = progress;
    for (const { feed, run } of this.#steers.values()) {
      // An answer to one of these must not count for a question in a later turn of the steer's own.
      const questions = progress.questions?.map((asked) => ({ ...asked, id: `${run.record.steers}-${asked.id}` }));
      feed.copy({ ...progress, questions });
    }
  }

  /** Counts time towards each steer's own timeout. */
  elapse(ms: number): void {
    for (const [id, steer] of this.#steers) {
      if ((steer.remainingMs -= ms) <= 0) this.stop(id, timeoutError(steer.run.record));
    }
  }

  /** The agent has put words before its model, or has turned them down after it took them. */
  note(type: "steer" | "steer-refused", text: string): void {
    // Either can overtake the session's word that they were taken.
    this.#inOrder(() => {
      const steer = [...this.#steers.values()].find(({ request, words }) =>
        request === "handed" && (type === "steer" ? text.includes(words.trim()) : text === words)
      );
      if (steer && type === "steer") steer.request = "received";
      else if (steer) this.#takeBack(steer);
    });
  }

  /** Ends one steer, and leaves the turn running. */
  stop(id: string, error: SummonError): void {
    const steer = this.#steers.get(id);
    // An interrupt ends the turn too, and only then is it known whether the model read the words that the agent has.
    if (steer && error instanceof Interruption && steer.request !== "unsent") steer.error = error;
    else steer?.end(stoppedOutcome(steer.run, error, steer.request, this.#progress.sessionId));
  }

  /** No more words go to the agent. `unread` is the new state of those that its model is not known to have read. */
  async close(unread: RequestState): Promise<void> {
    [this.#isOpen, this.#session] = [false, undefined];
    this.#ready.resolve();
    await this.#sending;
    for (const steer of this.#steers.values()) if (steer.request === "handed") steer.request = unread;
  }

  /** Gives the turn's outcome to the steers that are left. */
  share(outcome: Outcome): void {
    const error = outcome.failure && this.stoppedBy();
    for (const { run, request, end } of this.#steers.values()) {
      let { failure } = outcome;
      if (error) failure = failureOf(reportStop(run, error, request));
      else if (failure && request !== "received") {
        // An agent that outlasts its failed turn may drop the words, or take them up by itself.
        const text = requestText(run.record, request === "handed" ? "unconfirmed" : request);
        failure = { ...failure, message: `${failure.message}; ${text}` };
      }
      end(failure || request !== "unsent" ? { ...outcome, failure, request } : undefined);
    }
  }

  /** Words that were meant for a turn that has been stopped end with it. */
  #takeBack(steer: Steer): void {
    steer.request = "unsent";
    if (steer.error) this.stop(steer.run.record.id, steer.error);
    else if (!this.stoppedBy()) steer.end();
  }

  #inOrder(step: () => void | Promise<void>): void {
    this.#sending = this.#sending.then(step);
  }
}
