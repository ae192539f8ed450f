// What `log` shows of a turn.
import { callText, RecentCalls } from "./calls.ts";
import type { TurnEvent } from "./events.ts";
import { type PublicQuestion, publicQuestion } from "./question.ts";

/** One line of `log --json`. */
export type Step =
  /** `more` continues the message before it. It comes only while a turn is followed. */
  | { type: "message" | "more"; text: string }
  | { type: "tool" | "denied"; name: string; target: string | null }
  | { type: "result"; name: string; target: string | null; failed: boolean }
  | { type: "question"; question: PublicQuestion }
  /** The feed is bounded, and no longer holds the steps that belong here. */
  | { type: "skipped" };

/** Turns events into steps. The pieces of a message that have not been taken yet are joined. */
export class StepList {
  #steps: Step[] = [];
  #calls = new RecentCalls();
  #inMessage = false;
  /** Some agents list their refusals again at the turn's end. */
  #deniedIds = new Set<string>();

  add(step: Step): void {
    this.#steps.push(step);
  }

  accept(event: TurnEvent): void {
    if (event.type === "message" || event.type === "tool" || event.type === "discard") this.#inMessage = false;
    switch (event.type) {
      case "message":
      case "more":
        return this.#addText(event.text);
      case "tool":
        this.#calls.add(event);
        return this.add({ type: "tool", name: event.name, target: event.target ?? null });
      case "tool-result": {
        const call = this.#calls.find(event.id);
        return call && this.add({ type: "result", ...call, failed: event.failed });
      }
      case "denied":
        if (event.id && this.#deniedIds.has(event.id)) return;
        if (event.id) this.#deniedIds.add(event.id);
        return this.add({ type: "denied", ...this.#calls.denied(event) });
      case "question":
        return this.add({ type: "question", question: publicQuestion(event) });
    }
  }

  take(): Step[] {
    return this.#steps.splice(0);
  }

  #addText(text: string): void {
    if (!text) return;
    const open = this.#inMessage && this.#steps.findLast((step) => "text" in step);
    if (open && "text" in open) open.text += text;
    else this.add({ type: this.#inMessage ? "more" : "message", text });
    this.#inMessage = true;
  }
}

/** Writes steps as text: what the agent said as it is, and one marked line for each other step. */
export class StepWriter {
  #atLineStart = true;

  textOf(steps: Step[]): string {
    return steps.map((step) => {
      const body = "text" in step ? step.text : lineOf(step);
      if (!body) return "";
      const text = this.#atLineStart || step.type === "more" ? body : `\n${body}`;
      this.#atLineStart = text.endsWith("\n");
      return text;
    }).join("");
  }

  /** The line break that the last message lacks. */
  end(): string {
    return this.#atLineStart ? "" : "\n";
  }
}

function lineOf(step: Step): string {
  const line = (label: string, text: string): string => `[${label}] ${text.trim().replaceAll("\n", "\n    ")}\n`;
  if (step.type === "tool" || step.type === "denied") return line(step.type, callText(step));
  if (step.type === "result") return step.failed ? line("failed", callText(step)) : "";
  if (step.type === "question") return line(step.question.kind, step.question.text);
  return line("skipped", "some steps are no longer kept; `summon log` has them all once the turn is over");
}
