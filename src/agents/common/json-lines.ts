import { parseJson } from "../../base/json.ts";
import type { OutputReader } from "../../launch/readers.ts";
import { LineSplitter } from "../../os/lines.ts";
import type { TurnEvent } from "../../turn/events.ts";

const OBJECT_START = /^\s*\{/;

/** The object on a line, or undefined for a banner or anything else. */
export function parseRow(line: string): unknown {
  return OBJECT_START.test(line) ? parseJson(line) : undefined;
}

/**
 * A reader for output with one JSON object a line. `check` types a row or skips it. `atEnd` adds what is only known
 * once the agent has exited, and is told whether the output stopped inside an object.
 */
export function jsonLinesReader<Row>(
  check: (value: unknown) => Row | undefined,
  readRow: (row: Row) => TurnEvent[],
  atEnd?: (cut: boolean) => TurnEvent[],
): OutputReader {
  const lines = new LineSplitter();
  const readLine = (line: string, value: unknown): TurnEvent[] => {
    if (!value) return [{ type: "log", text: `${line}\n` }];
    const row = check(value);
    return row ? readRow(row) : [];
  };
  return {
    output: (chunk) => lines.push(chunk).flatMap((line) => readLine(line, parseRow(line))),
    end() {
      const [last = ""] = lines.end();
      const value = parseRow(last);
      const cut = !value && OBJECT_START.test(last);
      return [...last ? readLine(last, value) : [], ...atEnd?.(cut) ?? []];
    },
  };
}
