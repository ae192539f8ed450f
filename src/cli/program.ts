import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { SummonError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { PERMISSION_LEVELS, RUN_MODES } from "../config/choices.ts";
import { currentHost } from "../os/current-host.ts";
import { writeRaw } from "./print.ts";

/**
 * Runs the command that the arguments name, and returns its exit code. Each command is loaded only when it is used.
 * @throws {SummonError} for bad usage, or when the command fails.
 */
export async function runCommand(args: string[]): Promise<number> {
  let code = 0;
  try {
    await program(async (command) => void (code = await command)).parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw usageError(error);
  }
  return code;
}

function program(finish: (command: number | Promise<number>) => Promise<void>): Command {
  const summon = new Command("summon")
    .description("Hand a request, word for word, to another agent CLI, and get its whole answer or its real failure.")
    .version(`summon ${VERSION} (Deno ${Deno.version.deno})`)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => writeRaw(Deno.stdout, text),
      writeErr: (text) => writeRaw(Deno.stderr, text),
      outputError() {},
    });
  const json = ["--json", "print one JSON object"] as const;
  const output = ["--output <file>", "write the answer to this file, and print its path", notEmpty] as const;

  const withTurn = (command: Command): Command =>
    withSelection(command)
      .option("-m, --message <text>", "the request itself")
      .option("--input-file <file>", "read the request from this file", notEmpty)
      .option(...output)
      .option("--for <duration>", "exit 75 if there is no answer after this long; the run goes on")
      .option("--detach", "print the run id and return")
      .option("--name <name>", "keep the conversation under this name", notEmpty)
      .option(...json);
  withTurn(summon.command("run").description("hand a request to an agent"))
    .option("--resume <token>", "continue a conversation on a route that is chosen anew")
    .action(async (flags) => finish((await import("./run.ts")).run(flags, currentHost())));
  withTurn(summon.command("reply <conversation>").description("continue a conversation, in its window if that is open"))
    .action(async (word, flags) => finish((await import("./run.ts")).reply(word, flags, currentHost())));
  summon.command("read <conversation>").description("print a conversation's latest answer, with no model call")
    .option("--all", "every turn, labelled")
    .option(...output)
    .option(...json)
    .action(async (word, flags) => finish((await import("./read.ts")).read(word, flags, currentHost())));
  summon.command("wait <run>").description("collect a detached or visible run")
    .option("--for <duration>", "exit 75 if it is still running after this long")
    .option(...output)
    .option(...json)
    .action(async (id, flags) => finish((await import("./wait.ts")).wait(id, flags, currentHost())));
  summon.command("status").description("list the runs that are not yet collected")
    .option(...json)
    .action(async (flags) => finish((await import("./status.ts")).status(flags, currentHost())));
  summon.command("cancel <run>").description("end a background agent, or the wait for a visible one")
    .action(async (id) => finish((await import("./cancel.ts")).cancel(id, currentHost())));
  withSelection(summon.command("show").description("show the configuration, and what a run would use and why"))
    .option(...json)
    .action(async (flags) => finish((await import("./show.ts")).show(flags, currentHost())));
  summon.command("setup").description("find agent CLIs, skills and terminals, and record where they are")
    .option(...json)
    .action(async (flags) => finish((await import("./setup.ts")).setup(flags, currentHost())));
  withSelection(summon.command("doctor").description("check, level by level, that a run can work"))
    .option("--live", "also send one tiny real request")
    .option(...json)
    .action(async (flags) => finish((await import("./doctor.ts")).doctor(flags, currentHost())));
  summon.command("agents-md").description("print the AGENTS.md block that authorises the automatic routes")
    .action(async () => finish((await import("./agents-md.ts")).agentsMd(currentHost())));
  return summon;
}

function withSelection(command: Command): Command {
  let skillFlags = 0;
  const countSkill = (): void => {
    if (++skillFlags > 1) {
      throw new SummonError("usage", "a run takes one skill or none", "pass --skill or --no-skill once");
    }
  };
  return command
    .option("--task <name>", "the kind of work, which brings its own settings", notEmpty)
    .option("--profile <name>", "the agent and API", notEmpty)
    .option("--skill <name-or-path>", "the one skill for the agent to use", notEmpty)
    .option("--no-skill", "use no skill")
    .on("option:skill", countSkill)
    .on("option:no-skill", () => (countSkill(), command.setOptionValue("skill", null)))
    .addOption(new Option("--run-mode <mode>", "in a window, or out of sight").choices(RUN_MODES))
    .option("--model <model>", "the model, in the agent's own spelling", notEmpty)
    .addOption(new Option("--permissions <level>", "what the agent may do").choices(PERMISSION_LEVELS))
    .option("--terminal <name>", "the terminal for a visible run", notEmpty)
    .option("--cwd <folder>", "the folder that the agent works in", notEmpty)
    .option("--timeout <duration>", "give up after this long, such as 90s or 30m");
}

/** An empty value is a shell variable that was not set, and a leading -- is a flag that took this one's place. */
function notEmpty(value: string): string {
  if (value === "" || value.startsWith("--")) throw new InvalidArgumentError("It needs a value.");
  return value;
}

function usageError({ code, message }: CommanderError): SummonError {
  return new SummonError(
    "usage",
    code === "commander.help" ? "a command is needed" : message.replace(/^error: /, ""),
    "`summon --help` lists the commands, and `summon COMMAND --help` their flags",
  );
}
