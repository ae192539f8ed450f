import { SummonError } from "../base/errors.ts";
import { homeOf, type Host, pathsOf } from "../base/host.ts";
import { entryOf } from "../config/merge.ts";
import type { Config, Executor } from "../config/schema.ts";

const STARTABLE_ON_WINDOWS = /\.(com|exe|bat|cmd)$/i;

export function isBatchFile(path: string): boolean {
  return /\.(bat|cmd)$/i.test(path);
}

/** Where to look for a program besides PATH. */
export interface Places {
  /** Paths by command, which come before PATH. */
  recorded?: Record<string, string>;
  /** Folders below the home folder, which come after it. */
  inHome?: string[];
}

export function placesOf({ discovered, footprint }: Config): Places {
  return { recorded: discovered.programs, inHome: footprint.programFolders };
}

/** Finds a program by its path, where `setup` recorded it, or on PATH. It starts no process. */
export function findProgram(
  command: string,
  host: Host,
  { recorded, inHome = [".local/bin"] }: Places = {},
): string | undefined {
  const { delimiter, isAbsolute, join } = pathsOf(host);
  const windows = host.platform === "windows";
  // npm puts a shell script with no extension beside each .cmd file, and Windows cannot start it.
  const extensions = windows && !STARTABLE_ON_WINDOWS.test(command)
    ? (host.env.PATHEXT || ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";").filter((end) =>
      STARTABLE_ON_WINDOWS.test(end)
    )
    : [""];
  const spellings = (path: string): string[] => extensions.map((extension) => path + extension);
  if (isAbsolute(command)) return spellings(command).find(host.isProgram);
  const known = entryOf(recorded, command);
  if (known && host.isProgram(known)) return known;
  // A relative entry would let the caller's project supply the program.
  const path = (host.env.PATH ?? "").split(delimiter).map((folder) => windows ? folder.replaceAll('"', "") : folder)
    .filter((folder) => isAbsolute(folder));
  const folders = [...path, ...inHome.map((folder) => join(homeOf(host), folder))];
  return folders.flatMap((folder) => spellings(join(folder, command))).find(host.isProgram);
}

/** The words that start a program. An npm shim gives way to its target, so that no argument passes through cmd.exe. */
export function startWords(program: string, host: Host): string[] {
  const shim = host.platform === "windows" && isBatchFile(program) ? host.peek(program) : undefined;
  const [, flags = "", relative] = /(?:"%_prog%"([^"\r\n]*))?"%~?dp0%?\\([^"\r\n]+)" +%\*/.exec(shim ?? "") ?? [];
  if (!shim || !relative) return [program];
  const { join } = pathsOf(host);
  const target = join(program, "..", relative);
  if (/\.exe$/i.test(target)) return [target];
  const name = /SET "_prog=(\w+)"/.exec(shim)?.[1] ?? "node";
  const interpreter = findProgram(join(program, "..", `${name}.exe`), host) ?? findProgram(`${name}.exe`, host);
  return interpreter ? [interpreter, ...flags.split(" ").filter(Boolean), target] : [program];
}

/**
 * The words that start an executor's CLI.
 * @throws {SummonError} when it is not installed.
 */
export function locateAgent(name: string, { command, install }: Executor, config: Config, host: Host): string[] {
  if (!command) throw new SummonError("bad_config", `executor "${name}" names no command`, 'give it a "command"');
  const program = findProgram(command, host, placesOf(config));
  if (program) return startWords(program, host);
  const problem = pathsOf(host).isAbsolute(command) ? "is no executable file" : "is not on PATH";
  throw new SummonError(
    "cli_missing",
    `executor "${name}" needs ${command}, which ${problem}`,
    `install it${install ? ` (${install})` : ""}, or set executors.${name}.command to its path`,
  );
}
