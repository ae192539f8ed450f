import { type SummonError, usageError } from "../../base/errors.ts";
import { nearestName } from "../../base/suggestion.ts";
import { callerNames } from "../../service/settings/connect.ts";
import { columns, printLines, writeRaw } from "../output/print.ts";
import { isScreen } from "../output/voice.ts";
import { requiredWords } from "./arguments.ts";
import { COMMAND_GROUPS, COMMANDS } from "./commands.ts";
import { HELP } from "./flags.ts";
import type { HelpPage } from "./help-page.ts";

const NAMES = Object.keys(COMMANDS);

function usageOf(name: string): string {
  return [name, ...COMMANDS[name].words ?? []].join(" ");
}

function withCallers(text = ""): string {
  return text.replace("{callers}", callerNames().join(", ")).replace("{caller}", callerNames()[0]);
}

export function purposeOf(name: string): string {
  return withCallers(COMMANDS[name].purpose);
}

function exampleOf(name: string): string {
  return `summon ${name} ${withCallers(COMMANDS[name].example)}`.trimEnd();
}

/** Prints one command's help, and returns the exit code. */
export function printHelp(name: string): Promise<number> {
  const { flags } = COMMANDS[name];
  const rows = Object.entries({ ...flags, ...HELP }).map(([flag, { help, short, value = "", choices, takes }]) => ({
    name: `${short ? `-${short}, ` : "    "}--${flag} ${takes === "optional" ? `[${value}]` : value}`.trimEnd(),
    text: help + (choices ? `: ${choices.join(", ")}` : ""),
  }));
  const usage = `summon ${usageOf(name)} [flags]`;
  return printPage({ usage, purpose: purposeOf(name), sections: [{ rows }], examples: [exampleOf(name)] });
}

/**
 * Prints the help for a command line that names no command, such as `help run` or `profile --help`.
 * @throws {SummonError} when the command line does not ask for help, unless a person typed it.
 */
export async function answerNoCommand(words: string[], wantsHelp: boolean, unknownFlag?: string): Promise<number> {
  const topic = (words[0] === "help" ? words.slice(1) : words).join(" ");
  const asked = wantsHelp || words[0] === "help";
  if (asked && Object.hasOwn(COMMANDS, topic)) return await printHelp(topic);
  const group = NAMES.filter((name) => !topic || name.startsWith(`${topic} `));
  if (group.length === 0) throw usageError(`unknown command '${topic}'${guessCommand(topic)}`);
  if (unknownFlag) throw usageError(`unknown option '${unknownFlag}'${guess(unknownFlag, ["--help", "--version"])}`);
  const page: HelpPage = {
    usage: "summon COMMAND [flags]",
    purpose: "Hand a request, word for word, to another agent CLI, and get its whole answer or its real failure.",
    sections: commandSections(group),
    examples: group.slice(0, 2).map(exampleOf),
    more: "`summon COMMAND --help` has a command's flags.",
  };
  if (asked || isScreen(Deno.stdout)) return await printPage(page);
  writeRaw(Deno.stderr, `${plainLines(page).join("\n")}\n`);
  throw usageError("a command is needed");
}

/** These commands with their purposes, under their groups' headings. */
function commandSections(names: string[]): HelpPage["sections"] {
  return Object.entries(COMMAND_GROUPS).map(([heading, commands]) => ({
    heading,
    rows: Object.entries(commands).filter(([name]) => names.includes(name))
      .map(([name, { words }]) => ({ name, words, text: purposeOf(name) })),
  })).filter(({ rows }) => rows.length > 0);
}

async function printPage(page: HelpPage): Promise<number> {
  if (isScreen(Deno.stdout)) (await import("../screen/help.ts")).showHelp(page);
  else printLines(plainLines(page));
  return 0;
}

function plainLines({ usage, purpose, sections, examples }: HelpPage): string[] {
  const cells = sections.flatMap(({ rows }) => rows).map(({ name, words = [], text }) => [
    [name.trim(), ...words].join(" "),
    text,
  ]);
  const lines = columns(cells, "  ");
  const body = sections.flatMap((
    { heading, rows },
  ) => ["", ...heading ? [`${heading}:`] : [], ...lines.splice(0, rows.length)]);
  return [`Usage: ${usage}`, "", purpose, ...body, "", "Example:", `  ${examples[0]}`];
}

/** The error for an unknown flag, or for too many or too few words. */
export function misuse(name: string, given: string[], unknownFlag?: string): SummonError {
  const { flags } = COMMANDS[name];
  if (unknownFlag) {
    return usageError(
      `unknown option '${unknownFlag}'${
        guess(unknownFlag, Object.keys({ ...flags, ...HELP }).map((flag) => `--${flag}`))
      }`,
    );
  }
  const missing = requiredWords(COMMANDS[name])[given.length];
  if (missing) return usageError(`${missing} is missing: summon ${usageOf(name)}`);
  const advice = name === "answer"
    ? "; pass words with -m TEXT, or grant a permission with --allow"
    : flags.message
    ? "; put the request in quotes"
    : "";
  return usageError(`too many arguments for '${name}'${advice}`);
}

function guess(typed: string, known: string[]): string {
  const nearest = nearestName(typed, known);
  return nearest ? ` (Did you mean ${nearest}?)` : "";
}

/** The command that was meant, whether or not its arguments follow. */
function guessCommand(typed: string): string {
  const [first, second] = typed.split(" ");
  const firstWords = NAMES.map((name) => name.split(" ")[0]);
  const pair = second && guess(`${first} ${second}`, NAMES.filter((name) => name.includes(" ")));
  return pair || (firstWords.includes(first) ? "" : guess(first, [...new Set(firstWords)]));
}
