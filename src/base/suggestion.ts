import { distance } from "fastest-levenshtein";
import { type ErrorCode, SummonError } from "./errors.ts";
import { entryOf } from "./json.ts";

const MIN_PREFIX_LENGTH = 3;
const MAX_TYPOS = 3;

/** @throws {SummonError} with the known names, when the table has no entry of this name. */
export function entryNamed<T>(table: Record<string, T>, kind: string, name: string, code: ErrorCode = "usage"): T {
  const entry = entryOf(table, name);
  if (entry) return entry;
  throw new SummonError(code, `unknown ${kind} "${name}"`, suggestName(name, Object.keys(table)));
}

/** A hint for an unknown name: the closest known name, if it is close, and the list of all. */
export function suggestName(name: string, known: string[]): string {
  if (known.length === 0) return "there are none";
  const nearest = nearestName(name, known);
  return `${nearest ? `did you mean "${nearest}"? ` : ""}known: ${known.join(", ")}`;
}

/** The known name that `name` is a typo of, or the only one that it is the start of. A flag's dashes do not count. */
export function nearestName(name: string, known: string[]): string | undefined {
  const bare = (text: string): string => text.replace(/^-+/, "").toLowerCase();
  const typed = bare(name);
  const allowed = Math.min(MAX_TYPOS, Math.floor(typed.length / 3));
  const [nearest] = known.map((other) => ({ other, typos: typosBetween(typed, bare(other)) }))
    .filter(({ typos }) => typos <= allowed).sort((a, b) => a.typos - b.typos);
  const longer = known.filter((other) => typed.length >= MIN_PREFIX_LENGTH && bare(other).startsWith(typed));
  return nearest?.other ?? (longer.length === 1 ? longer[0] : undefined);
}

/** The edit distance, in which two letters that changed places count once. */
function typosBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join("") === [...b].sort().join("") ? 1 : edits;
}
