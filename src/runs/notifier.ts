import { guard as attempt } from "radashi";
import type { NoticePlan } from "../launch/notices.ts";
import type { Screen } from "../launch/session.ts";
import type { Outcome } from "../turn/outcome.ts";
import type { StateName } from "../turn/progress.ts";
import type { RunRecord } from "./folder.ts";

/** Whoever started a shorter run is still looking at it. */
const LONG_RUN_MS = 30_000;
const WORDING = { needs_user: "needs you", answered: "has answered", failed: "has failed" };

/** Tells the user when a run needs them, and when a long one ends. A notice holds no text of the conversation. */
export class Notifier {
  #state?: StateName;

  constructor(private plan: NoticePlan, private record: RunRecord, private screen?: Screen) {}

  follow(state: StateName): void {
    if (state === "needs_user" && this.#state !== state) this.#send(state);
    this.#state = state;
  }

  /** The user knows of a run that they have cancelled, or whose window they have closed. */
  end({ answer, failure }: Outcome): void {
    const isKnown = failure?.code === "cancelled" || failure?.code === "window_closed";
    if (!isKnown && Date.now() - this.record.startedAt > LONG_RUN_MS) this.#send(answer ? "answered" : "failed");
  }

  #send(state: keyof typeof WORDING): void {
    const { command, desktop, bell } = this.plan;
    const { handle = this.record.id, profile } = this.record;
    if (command?.length) this.#start([...command, handle, state]);
    if (desktop) this.#start([...desktop, `Summon: ${handle}`, `${profile} ${WORDING[state]}`]);
    if (bell === "own") this.screen?.ringBell();
    else if (bell) this.#start(bell);
  }

  /** Nothing waits for a notifier or hears from it, so one that fails or hangs costs the run nothing. */
  #start([command, ...args]: string[]): void {
    const options = { stdin: "null", stdout: "null", stderr: "null", clearEnv: true, detached: true } as const;
    attempt(() => new Deno.Command(command, { ...options, args, env: this.plan.env }).spawn().unref());
  }
}
