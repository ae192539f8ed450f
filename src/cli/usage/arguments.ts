import { parseArgs } from "node:util";
import { SummonError, usageError } from "../../base/errors.ts";
import type { Flag, Flags } from "./flags.ts";

/** A command takes its words, then its flags in camel case, then the host, and returns its exit code. */
type Handler = (...args: never[]) => number | Promise<number>;

export interface Command {
  /** In this and in `example`, the help fills in `{callers}`, the callers' names, and `{caller}`, the first of them. */
  purpose: string;
  /** The names of its positional arguments. The last ones may be in brackets, and are undefined when left out. */
  words?: string[];
  flags: Flags;
  /** What follows the command's name in the help's example. */
  example?: string;
  /** Imports the command's function. Loading every command at the start would slow each run. */
  load(): Promise<Handler>;
}

export interface Arguments {
  words: string[];
  flags: Record<string, unknown>;
  warnings: string[];
  /** The first flag that the command does not have, as it was typed. */
  unknown?: string;
}

/** The positional arguments that a command cannot do without. */
export function requiredWords({ words = [] }: Command): string[] {
  return words.filter((word) => !word.startsWith("["));
}

/**
 * Reads a command's arguments. A flag whose value is optional takes the next word, unless that would leave the command
 * fewer than `requiredWords`, or the word is a sentence.
 * @throws {SummonError} for a value that a flag cannot have.
 */
export function parseArguments(args: string[], known: Flags, requiredWords = 0): Arguments {
  const options = Object.fromEntries(
    Object.entries(known).map(([name, { value, short, takes }]) => {
      const type = value && takes !== "optional" ? "string" : "boolean";
      return [name, { type, multiple: true, ...short && { short } } as const];
    }),
  );
  // On Deno 1.41, parseArgs returns no tokens and its strict mode does not work, so the checks are made here.
  const { values, positionals: words } = parseArgs({ args, options, strict: false });
  const parsed: Arguments = { words, flags: {}, warnings: [] };
  for (const [name, given] of Object.entries(values)) {
    if (!Object.hasOwn(options, name)) {
      parsed.unknown ??= (name.length > 1 ? "--" : "-") + name;
      continue;
    }
    const flag = known[name];
    const next = words.indexOf(args[args.indexOf(`--${name}`) + 1]);
    const takesWord = flag.takes === "optional" && args.includes(`--${name}`) && next >= 0 &&
      words.length > requiredWords && !isSentence(words[next]);
    for (const value of takesWord ? words.splice(next, 1) : given as (string | true)[]) {
      const checked = checkedValue(name, flag, value === true ? undefined : value);
      store(parsed, flag.means?.[0] ?? name, flag, flag.means?.[1] ?? checked);
    }
  }
  return parsed;
}

/** Tells a request from a git revision, which has spaces only in braces or after `:/`. */
function isSentence(word: string): boolean {
  return /\s/.test(word.replace(/[@^]\{.*\}|^:\/.*/g, ""));
}

function checkedValue(name: string, { value: label, choices, takes }: Flag, value?: string): string | true {
  if (!label && value !== undefined) throw usageError(`--${name} takes no value`);
  if (!label || (takes === "optional" && value === undefined)) return true;
  // An empty value is a shell variable that was not set, and a leading -- is a flag that took this one's place.
  if (value === undefined || (takes !== "anything" && (value === "" || value.startsWith("--")))) {
    throw usageError(`--${name} needs a value`);
  }
  if (choices && !choices.includes(value)) {
    throw usageError(`--${name} is one of ${choices.join(", ")}, not "${value}"`);
  }
  return value;
}

function store({ flags, warnings }: Arguments, name: string, { list }: Flag, value: string | true): void {
  if (list) return void (flags[list] = [...flags[list] as string[] ?? [], value]);
  const key = name.replace(/^no-(?=skill$|ask$)/, "").replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  if (key === "skill" && key in flags) {
    throw new SummonError("usage", "a run takes one skill or none", "pass --skill or --no-skill once");
  }
  if (key in flags && flags[key] !== value) {
    warnings.push(`--${name} was given more than once, and only the last counts`);
  }
  flags[key] = name === "no-skill" ? null : name === "no-ask" ? false : value;
}
