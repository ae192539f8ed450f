import { parse } from "smol-toml";
import { reasonOf } from "../../base/errors.ts";
import { lineEndOf } from "../../os/text.ts";
import type { Addition } from "./caller.ts";

const [BEGIN, END] = ["<!-- summon-cli: begin -->", "<!-- summon-cli: end -->"];

/** Lines at the end of a file. One line break goes in front of them, so that without them the file is as it was. */
function appended(file: string, lines: string[], ours: RegExp, check: (text: string) => void): Addition {
  const pattern = new RegExp(`(^|\\r?\\n)(?:${ours.source})(\\r?\\n|$)`, "g");
  return {
    file,
    add(text) {
      check(text ?? "");
      const lineEnd = lineEndOf(text ?? "");
      const block = lines.join(lineEnd);
      let found = 0;
      const replaced = text?.replace(pattern, (_, before, after) => found++ ? before : before + block + after);
      const result = found ? replaced! : (text === undefined ? "" : text + lineEnd) + block + lineEnd;
      check(result);
      return result;
    },
    remove(text) {
      check(text ?? "");
      const rest = text?.replace(
        pattern,
        (all, before, _after, offset) =>
          offset > 0 && text[offset - 1] !== "\n" && offset + all.length < text.length ? before : "",
      );
      return rest === "" && /^\S/.test(text!) ? undefined : rest;
    },
  };
}

export function markdownBlock(file: string, lines: string[]): Addition {
  return appended(file, [BEGIN, ...lines, END], new RegExp(`${BEGIN}[^]*?${END}`), (text) => {
    if (text.split(BEGIN).length !== text.split(END).length) throw new Error("one of Summon's two markers is missing");
  });
}

/** Each line has the mark, because a program that edits such a file can put its own lines between two markers. */
export function markedLines(file: string, lines: string[], kind = ""): Addition {
  const mark = ` # summon-cli ${kind}`.trimEnd();
  const ours = new RegExp(`.*${mark}(?:\\r?\\n.*${mark})*`);
  return appended(file, lines.map((line) => line + mark), ours, (text) => {
    try {
      if (file.endsWith(".toml")) parse(text);
    } catch (error) {
      // The rest of the parser's message quotes the file, which can hold keys.
      throw new Error(reasonOf(error).split("\n")[0]);
    }
  });
}

/** A TOML table. Its strings, numbers and lists are written as in JSON. */
export function tomlTable(header: string, keys: Record<string, unknown>): string[] {
  return [header, ...Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)];
}
