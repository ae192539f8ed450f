import { SummonError } from "../base/errors.ts";
import { MAX_OUTPUT_LENGTH } from "../base/limits.ts";
import { outputTooLarge } from "../os/lines.ts";
import { utf8Size } from "../os/text.ts";
import { callText, RecentCalls } from "./calls.ts";
import type { Exit, TurnEvent, Verdict } from "./events.ts";

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cost_usd?: number;
}

export interface Answer {
  text: string;
  /** The text starts with an earlier, longer message, because the last message was only a closing note. */
  restored: boolean;
}

export const NO_SIGNAL_HINT =
  "look at the window; `summon doctor` compares the CLI with the tested version, and --run-mode background needs no signal";

const MAX_DENIED_CALLS = 10;
const CLOSING_NOTE_MAX_BYTES = 300;
const DELIVERABLE_MIN_BYTES = 400;
const DELIVERABLE_MIN_RATIO = 3;

/** Two texts with a blank line between them. */
function joined(first: string, second: string): string {
  return first + (first.endsWith("\n\n") ? "" : first.endsWith("\n") ? "\n" : "\n\n") + second;
}

/** Gathers one turn's events, and holds only the messages that can still be part of the answer. */
export class Turn {
  sessionId?: string;
  usage?: Usage;
  model?: string;
  /** The highest count of input tokens that the agent has reported at once. */
  largestInput = 0;
  /** The latest verdict. An agent can give several in one turn. */
  verdict?: Verdict;
  exit?: Exit;
  #warnings = new Set<string>();
  #denied = new Set<string>();
  #deniedCalls = new Set<string>();
  #calls = new RecentCalls();
  #open = "";
  #previous = "";
  #label?: "answer" | "commentary";
  /** The parts of the answer that are complete: earlier endings, and closed messages that are labelled as answer. */
  #parts: { plain?: Answer; restored?: Answer }[] = [];
  #structured?: string;
  #deliverables: { text: string; size: number }[] = [];

  /** @throws {SummonError} when a message passes the limit, or the turn is over and its answer cannot be read. */
  accept(event: TurnEvent): void {
    switch (event.type) {
      case "session":
        this.sessionId = event.id;
        break;
      case "message":
        this.#closeMessage();
        this.#label = event.label;
        this.#append(event.text);
        if (event.structured) this.#structured = event.text;
        break;
      case "more":
        return this.#append(event.text);
      case "tool":
        this.#calls.add(event);
        return this.#closeMessage();
      case "ending":
        return this.#closePart();
      case "discard":
        this.#open = "";
        break;
      case "prompt":
        return this.#startAnswer();
      case "superseded":
        this.verdict = undefined;
        return this.#startAnswer(this.partial());
      case "denied": {
        this.#denied.add(event.tool);
        const call = this.#calls.denied(event);
        if (call.target && call.target !== event.tool && this.#deniedCalls.size < MAX_DENIED_CALLS) {
          this.#deniedCalls.add(callText(call));
        }
        break;
      }
      case "warning":
        this.#warnings.add(event.text);
        break;
      case "usage":
        this.usage ??= { input_tokens: 0, output_tokens: 0 };
        this.usage.input_tokens += event.input;
        this.largestInput = Math.max(this.largestInput, event.input);
        this.usage.output_tokens += event.output;
        if (event.cost) this.usage.cost_usd = Number(((this.usage.cost_usd ?? 0) + event.cost).toFixed(10));
        this.model = event.model || this.model;
        break;
      case "unconfirmed":
        return this.#endUnconfirmed(event.text);
      case "exit":
        this.exit = event;
        break;
      case "end":
      case "failure":
        this.verdict = event;
    }
  }

  get warnings(): string[] {
    const denied = this.#denied.size > 0 ? [`the agent was denied these tools: ${[...this.#denied].join(", ")}`] : [];
    return [...this.#warnings, ...denied, ...[...this.#deniedCalls].map((call) => `denied: ${call}`)];
  }

  /** Each part, in order. With `restore`, a part that is only a closing note has its deliverable in front of it. */
  answer(restore: boolean): Answer | undefined {
    if (this.#structured) return { text: this.#structured, restored: false };
    const earlier = this.#parts.map((part) => restore ? part.restored : part.plain);
    const parts = [...earlier, this.#lastPart(restore)].filter((part) => part !== undefined);
    if (parts.length === 0) return undefined;
    return { text: parts.map(({ text }) => text).reduce(joined), restored: parts.some(({ restored }) => restored) };
  }

  /** For a turn that failed: the text that would have been its answer, or else its last message before a tool call. */
  partial(): string | undefined {
    return this.answer(true)?.text ?? (/\S/.test(this.#open) ? this.#open : this.#previous || undefined);
  }

  /** The open message. When it is only a closing note, the nearest much longer one is restored in front of it. */
  #lastPart(restore: boolean): Answer | undefined {
    const last = this.#label !== "commentary" && /\S/.test(this.#open) ? this.#open : "";
    const size = utf8Size(last);
    const longer = restore && !this.#label && size <= CLOSING_NOTE_MAX_BYTES
      ? this.#deliverables.findLast((message) => message.size >= size * DELIVERABLE_MIN_RATIO)?.text
      : undefined;
    if (longer === undefined) return last ? { text: last, restored: false } : undefined;
    return { text: last ? joined(longer, last) : longer, restored: true };
  }

  #startAnswer(previous = ""): void {
    this.#open = "";
    this.#previous = previous;
    this.#deliverables = [];
    this.#parts = [];
    this.#structured = this.#label = undefined;
  }

  #closePart(): void {
    this.#parts.push({ plain: this.#lastPart(false), restored: this.#lastPart(true) });
    this.#open = "";
    this.#deliverables = [];
  }

  /** @throws {SummonError} always. The text so far is then the failure's `partial`. */
  #endUnconfirmed(text?: string): never {
    if (text && text.trim() !== this.#open.trim()) this.accept({ type: "message", text });
    throw new SummonError("no_signal", "the agent did not confirm the end of its turn", NO_SIGNAL_HINT);
  }

  #append(text: string): void {
    if (this.#open.length + text.length > MAX_OUTPUT_LENGTH) {
      this.#startAnswer();
      throw outputTooLarge("the agent's message is");
    }
    this.#open += text;
  }

  #closeMessage(): void {
    if (this.#label === "answer") return this.#closePart();
    const text = this.#open;
    this.#open = "";
    if (!/\S/.test(text)) return;
    this.#previous = text;
    const size = utf8Size(text);
    if (this.#label || size < DELIVERABLE_MIN_BYTES) return;
    // Drop the earlier messages that `answer` could never choose, now that this later one exists.
    const alwaysChosen = size >= CLOSING_NOTE_MAX_BYTES * DELIVERABLE_MIN_RATIO;
    this.#deliverables = [...this.#deliverables.filter((earlier) => !alwaysChosen && earlier.size > size), {
      text,
      size,
    }];
  }
}
