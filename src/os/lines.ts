import { SummonError } from "../base/errors.ts";
import { MAX_OUTPUT_LENGTH, megabytes } from "../base/limits.ts";

/** Turns text that arrives in arbitrary chunks into lines, in time proportional to its size. */
export class LineSplitter {
  #pending = "";

  /**
   * The lines that this chunk completes.
   * @throws {SummonError} when a line passes the limit.
   */
  push(chunk: string): string[] {
    const lines = chunk.split("\n");
    lines[0] = this.#pending + lines[0];
    if (lines[0].length > MAX_OUTPUT_LENGTH) {
      this.#pending = "";
      throw new SummonError(
        "output_too_large",
        `the agent wrote a line over the limit of ${megabytes(MAX_OUTPUT_LENGTH)}`,
        "ask the agent to write very large results to a file",
      );
    }
    this.#pending = lines.pop()!;
    return lines;
  }

  /** The last line, if it had no line break. */
  end(): string[] {
    return this.#pending ? this.push("\n") : [];
  }
}
