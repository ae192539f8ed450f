import { SummonError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { formatSize, MAX_OUTPUT_LENGTH } from "../base/limits.ts";

/** How many characters are kept from each end of a line that is over the limit. */
const KEPT_END_LENGTH = 1000;

/** Turns text that arrives in arbitrary chunks into lines, in time proportional to its size. */
export class LineSplitter {
  #pending = "";
  /** The start of the current line, once that line is over the limit. */
  #longLineStart?: string;

  /** With `onLongLine`, a line over the limit is skipped, and the callback gets its first and last characters. */
  constructor(private onLongLine?: (start: string, end: string) => void) {}

  /**
   * The lines that this chunk completes.
   * @throws {SummonError} when a line is over the limit and there is no `onLongLine`.
   */
  push(chunk: string): string[] {
    const lines = chunk.split("\n");
    lines[0] = this.#pending + lines[0];
    if (lines[0].length > MAX_OUTPUT_LENGTH) {
      this.#pending = "";
      if (!this.onLongLine) throw outputTooLarge("the agent wrote a line");
      this.#longLineStart ??= lines[0].slice(0, KEPT_END_LENGTH);
      lines[0] = lines[0].slice(-KEPT_END_LENGTH);
    }
    this.#pending = lines.pop()!;
    if (this.#longLineStart !== undefined && lines.length > 0) {
      this.onLongLine!(this.#longLineStart, lines.shift()!.slice(-KEPT_END_LENGTH));
      this.#longLineStart = undefined;
    }
    return lines;
  }

  /** The last line, if it had no line break. */
  end(): string[] {
    return this.#pending ? this.push("\n") : [];
  }
}

export function outputTooLarge(what: string): SummonError {
  const message = `${what} over the limit of ${formatSize(MAX_OUTPUT_LENGTH)}`;
  return new SummonError("output_too_large", message, "ask the agent to write very large results to a file");
}

/** Splits a line into its JSON objects and the plain text around them, such as a progress display, in order. */
export function splitJsonObjects(line: string): (object | string)[] {
  const whole = /^\s*\{/.test(line) && parseJson(line);
  if (whole) return [whole];
  const parts: (object | string)[] = [];
  const objectStart = /\{\s*"/g;
  let textStart = 0;
  for (let match; (match = objectStart.exec(line));) {
    const end = endOfObject(line, match.index);
    const object = end && parseJson(line.slice(match.index, end));
    if (!object) continue;
    parts.push(line.slice(textStart, match.index), object);
    textStart = objectStart.lastIndex = end;
  }
  return [...parts, line.slice(textStart)].filter(Boolean);
}

/** The index after the brace that closes the one at `start`. Braces in JSON strings do not count. */
function endOfObject(text: string, start: number): number | undefined {
  for (let index = start, depth = 0, inString = false; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return index + 1;
  }
}
