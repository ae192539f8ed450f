import { redact } from "../base/secrets.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Screen } from "../launch/session.ts";
import type { RunRecord } from "../runs/record.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome } from "../turn/outcome.ts";
import { plain, writeRaw } from "./print.ts";

/** The worker's own terminal. It shows a turn as readable text, for an agent that has no interface there. */
export class TerminalScreen implements Screen {
  #held = "";
  #atLineStart = true;
  private secrets: string[];

  constructor(run: RunRecord, plan: LaunchPlan) {
    this.secrets = plan.secrets;
    if (plan.view === "live") this.note(`Summon run ${run.id}: ${run.executor}, profile ${run.profile}, in ${run.cwd}`);
  }

  show(event: TurnEvent): void {
    if (event.type === "message" && event.text) this.#line("");
    if (event.type === "message" || event.type === "more" || event.type === "log") this.write(event.text);
    if (event.type === "tool") this.note(`tool: ${event.name}`);
    if (event.type === "denied") this.note(`denied: ${event.tool}`);
    if (event.type === "retry") this.note(`retrying: ${event.detail}`);
  }

  /** Writes text as it streams. An end that could be the start of a key waits for what follows. */
  write(text: string): void {
    const all = redact(this.#held + text, this.secrets);
    let held = Math.min(all.length, this.secrets[0]?.length ?? 0);
    while (held > 0 && !this.secrets.some((secret) => secret.startsWith(all.slice(-held)))) held--;
    this.#held = all.slice(all.length - held);
    this.#print(all.slice(0, all.length - held));
  }

  note(text: string): void {
    this.#line(`\x1b[2m· ${plain(redact(text, this.secrets))}\x1b[0m`);
  }

  passThrough(text: string): void {
    writeRaw(Deno.stderr, text);
  }

  async hold({ failure }: Outcome): Promise<void> {
    this.#line("");
    this.note(failure ? failure.message : "the answer has gone back to the caller");
    this.note("press Enter to close this window");
    await Deno.stdin.read(new Uint8Array(1024)).catch(() => {});
  }

  #line(text: string): void {
    this.#print(this.#held);
    this.#held = "";
    writeRaw(Deno.stdout, `${this.#atLineStart ? "" : "\n"}${text}\n`);
    this.#atLineStart = true;
  }

  #print(text: string): void {
    if (!text) return;
    writeRaw(Deno.stdout, plain(text));
    this.#atLineStart = text.endsWith("\n");
  }
}
