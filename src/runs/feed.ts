// A run's feed: the events of its turn as JSON lines, which its worker appends and any process can read.
// It is a series of numbered files, of which the newest two are kept. Each starts with the progress so far.
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { parseJson } from "../base/json.ts";
import { redactMessage, StreamRedactor } from "../base/secrets.ts";
import { namesIn, removePath, statOf } from "../os/files.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome } from "../turn/outcome.ts";
import { advance, finish, type Progress, STARTING } from "../turn/progress.ts";
import type { RunFolder } from "./folder.ts";

/** The turn events that are always stored. A prompt is not among them, so the request is never in a feed. */
const STEPS = ["message", "more", "discard", "tool", "tool-result", "denied", "question", "question-closed"] as const;
/** The turn events that are stored when they change the progress. Drivers repeat them at every poll. */
const PROGRESS_EVENTS = ["session", "working", "waiting", "launching", "pending", "retry", "needs-user"] as const;

type FeedEvent =
  | Extract<TurnEvent, { type: typeof STEPS[number] | typeof PROGRESS_EVENTS[number] }>
  /** The state has changed, or a new file begins. */
  | { type: "state"; progress: Progress }
  /** The agent has done something that is not stored. */
  | { type: "alive" };

/** `at` is in milliseconds since the epoch. */
export type FeedEntry = FeedEvent & { at: number };

export const MAX_FEED_FILE_BYTES = 1024 * 1024;
const MAX_TEXT_LENGTH = 32 * 1024;
const CUT_MARK = "[…]";
/** Entries are written in batches, since an agent can stream thousands of pieces a second. */
const FLUSH_MS = 20;
const ALIVE_MS = 1000;

function fileOf(folder: RunFolder, number: number): string {
  return join(folder.path, `feed-${number}.jsonl`);
}

function isOneOf<Type extends TurnEvent["type"]>(
  types: readonly Type[],
  event: TurnEvent,
): event is Extract<TurnEvent, { type: Type }> {
  return types.includes(event.type as Type);
}

function progressAfter(progress: Progress, event: FeedEvent): Progress {
  return event.type === "state" ? event.progress : event.type === "alive" ? progress : advance(progress, event);
}

function cut(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? text.slice(0, MAX_TEXT_LENGTH) + CUT_MARK : text;
}

/** Redacts a turn's events, and only then cuts, summarises and stores them. A failed write never fails the turn. */
export class FeedWriter {
  #progress = STARTING;
  /** The progress before the pending entries. */
  #flushedProgress = STARTING;
  #pending: FeedEntry[] = [];
  #lastEntryAt = 0;
  #timer?: ReturnType<typeof setTimeout>;
  #secrets: string[] = [];
  #messageText = new StreamRedactor();
  #file?: Deno.FsFile;
  #fileNumber = -1;
  #fileSize = 0;
  /** A write has failed, so a line may be unfinished and readers may have missed a change. */
  #hasGap = false;

  constructor(private folder: RunFolder, private onProgress?: (progress: Progress) => void) {}

  /** Call this before the agent starts. */
  hide(secrets: string[]): void {
    this.#secrets = secrets;
    this.#messageText = new StreamRedactor(secrets);
  }

  append(event: TurnEvent): void {
    if (event.type === "message" || event.type === "tool" || event.type === "discard") this.#endMessage();
    if (event.type === "message" || event.type === "more") {
      return this.#add({ type: event.type, text: cut(this.#messageText.push(event.text)) });
    }
    if (isOneOf(STEPS, event)) {
      this.#add(this.#redacted(event));
      // `answer` reads the feed as soon as it is acknowledged, and must not find its question still open.
      return event.type === "question" || event.type === "question-closed" ? this.#flush() : undefined;
    }
    const sign = event.type === "prompt"
      ? { type: "working" as const }
      : isOneOf(PROGRESS_EVENTS, event) && this.#redacted(event);
    if (sign && advance(this.#progress, sign) !== this.#progress) this.#add(sign);
    else if (Date.now() - this.#lastEntryAt >= ALIVE_MS) this.#add({ type: "alive" });
    // After a kill, the feed is what says whether the request can have been sent, and to which session.
    if (event.type === "session" || event.type === "launching") this.#flush();
  }

  /** Shows another run's progress as this one's. */
  copy(progress: Progress): void {
    this.#add({ type: "state", progress });
    this.#flush();
  }

  /** Writes the run's final state, if it has ended. The outcome itself is stored apart, whole. */
  close(outcome?: Outcome): void {
    this.#endMessage();
    if (outcome) this.#pending.push({ type: "state", progress: finish(this.#progress, outcome), at: Date.now() });
    this.#flush();
    this.#file?.close();
  }

  #endMessage(): void {
    const text = this.#messageText.flush();
    if (text) this.#add({ type: "more", text });
  }

  /** Covers every string at any depth, so that a new field of an event cannot leak a key. */
  #redacted<Event extends FeedEvent>(event: Event): Event {
    // The user must see all that they allow, and an option must go back to the agent as it came.
    const fit = event.type === "question" ? (text: string): string => text : cut;
    const clean = (name: string, value: unknown): unknown =>
      typeof value === "string" && name !== "type" && name !== "id" ? fit(redactMessage(value, this.#secrets)) : value;
    return JSON.parse(JSON.stringify(event, clean));
  }

  #add(event: FeedEvent): void {
    const at = this.#lastEntryAt = Date.now();
    const last = this.#pending.at(-1);
    if (event.type === "more" && (last?.type === "message" || last?.type === "more")) {
      if (last.text.length <= MAX_TEXT_LENGTH) last.text = cut(last.text + event.text);
    } else this.#pending.push({ ...event, at });
    const before = this.#progress;
    const progress = this.#progress = progressAfter(before, event);
    if (progress.state !== before.state) this.#pending.push({ type: "state", progress, at });
    if (progress !== before) this.onProgress?.(progress);
    this.#timer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const entry of this.#pending.splice(0)) {
      const isNewFile = (!this.#file || this.#fileSize >= MAX_FEED_FILE_BYTES) && this.#openNextFile();
      const summary: FeedEntry[] = isNewFile || this.#hasGap
        ? [{ type: "state", progress: this.#flushedProgress, at: entry.at }]
        : [];
      this.#write([...summary, entry].map((line) => `${JSON.stringify(line)}\n`).join(""));
      // A summary with a long question could fill every new file by itself.
      if (isNewFile) this.#fileSize -= Math.min(this.#fileSize, JSON.stringify(summary).length);
      this.#flushedProgress = progressAfter(this.#flushedProgress, entry);
    }
  }

  #openNextFile(): boolean {
    this.#file?.close();
    // A run that has been delivered must get no new text.
    this.#file = this.folder.has("run")
      ? attempt(() =>
        Deno.openSync(fileOf(this.folder, this.#fileNumber + 1), { append: true, create: true, mode: 0o600 })
      )
      : undefined;
    if (!this.#file) return false;
    this.#fileSize = 0;
    if (++this.#fileNumber >= 2) removePath(fileOf(this.folder, this.#fileNumber - 2));
    return true;
  }

  #write(lines: string): void {
    const bytes = new TextEncoder().encode(this.#hasGap ? `\n${lines}` : lines);
    const written = attempt(() => this.#file?.writeSync(bytes)) ?? 0;
    this.#fileSize += written;
    this.#hasGap = written < bytes.length;
  }
}

/** Follows a feed. Each `read` costs only what was appended since the last. */
export class FeedReader {
  /** The progress after the entries read so far, and the time of the latest of them. */
  progress = STARTING;
  activeAt?: number;
  #fileNumber = 0;
  #offset = 0;
  #file?: Deno.FsFile;
  /** The last `read` found that entries had been deleted before it got to them. */
  hasSkipped = false;

  /** With `keepsOpen`, the last entries can still be read after the run's delivery has deleted them. Call `close` then. */
  constructor(private folder: RunFolder, private options: { keepsOpen?: boolean } = {}) {}

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** The new entries. A reader that has fallen more than a file behind skips some, and its progress is still right. */
  read(): FeedEntry[] {
    // The files are listed first: once the next one exists, the one before it is complete.
    const numbers = namesIn(this.folder.path).map((name) => Number(/^feed-(\d+)\.jsonl$/.exec(name)?.[1]))
      .filter((number) => number > this.#fileNumber).sort((a, b) => a - b);
    this.hasSkipped = numbers[0] > this.#fileNumber + 1 ||
      (numbers.length > 1 && !this.#file && this.#offset === 0 && !statOf(fileOf(this.folder, this.#fileNumber)));
    const entries = [this.#fileNumber, ...numbers].flatMap((number) => this.#newLines(number))
      .flatMap((line) => parseJson(line) as FeedEntry | undefined ?? []);
    this.progress = entries.reduce(progressAfter, this.progress);
    this.activeAt = entries.at(-1)?.at ?? this.activeAt;
    return entries;
  }

  #newLines(number: number): string[] {
    if (number !== this.#fileNumber) {
      this.close();
      [this.#fileNumber, this.#offset] = [number, 0];
    }
    const file = this.#file ??= attempt(() => Deno.openSync(fileOf(this.folder, number)));
    if (!file) return [];
    try {
      const buffer = new Uint8Array(Math.max(0, file.statSync().size - this.#offset));
      file.seekSync(this.#offset, Deno.SeekMode.Start);
      const bytes = buffer.subarray(0, file.readSync(buffer) ?? 0);
      const end = bytes.lastIndexOf(0x0a) + 1;
      this.#offset += end;
      return new TextDecoder().decode(bytes.subarray(0, end)).split("\n").filter(Boolean);
    } finally {
      if (!this.options.keepsOpen) this.close();
    }
  }
}
