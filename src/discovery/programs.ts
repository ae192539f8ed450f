import { SummonError } from "../base/errors.ts";
import { type Env, homeOf, type Host, pathsOf } from "../base/host.ts";
import { entryOf } from "../base/json.ts";
import type { Config, Executor } from "../config/schema.ts";
import { startOfFile } from "../os/files.ts";

const STARTABLE_ON_WINDOWS = /\.(com|exe|bat|cmd)$/i;

export function isBatchFile(path: string): boolean {
  return /\.(bat|cmd)$/i.test(path);
}

/** Where to look for a program besides PATH. */
export interface Places {
  /** The path that `setup` recorded for each command. It is tried before PATH. */
  recorded?: Record<string, string>;
  /** Folders below the home folder, which are searched after PATH. */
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

/** The interpreter's name and flags, for a script whose `#!` line looks the interpreter up on PATH. */
export function shebangOf(program: string): string[] | undefined {
  const [line] = new TextDecoder().decode(startOfFile(program, 256)).split(/\r?\n/);
  return /^#! ?\/usr\/bin\/env +(?:-S +)?(\w[\w.-]*(?: +-[\w=.-]+)*) *$/.exec(line)?.[1].split(/ +/);
}

/**
 * The argv that starts a script. Under a version manager such as nvm, a caller's PATH can lack the interpreter or hold an
 * older one, so the interpreter that is installed beside the script, or that `setup` recorded, is put first in the argv.
 */
function scriptArgv(program: string, host: Host, places: Places): string[] {
  const [name, ...flags] = shebangOf(program) ?? [];
  if (!name) return [program];
  const { basename, dirname, join } = pathsOf(host);
  const onPath = (command: string): string | undefined => findProgram(command, host, { inHome: [] });
  const beside = findProgram(join(dirname(program), name), host);
  if (onPath(name) && (!beside || onPath(basename(program)) === program)) return [program];
  const interpreter = beside ?? findProgram(name, host, places);
  return interpreter ? [interpreter, ...flags, program] : [program];
}

/**
 * A PATH that ends in Node's folder, if the caller's PATH has no Node and an agent's installation does. Package managers'
 * wrapper scripts look Node up there, and so do an agent's hooks and MCP servers.
 */
export function pathWithNode([program]: string[], config: Config, host: Host): Env {
  if (findProgram("node", host, { inHome: [] })) return {};
  const { delimiter, dirname, join } = pathsOf(host);
  const node = findProgram(join(dirname(program), "node"), host) ?? findProgram("node", host, placesOf(config));
  return node ? { PATH: [host.env.PATH, dirname(node)].filter(Boolean).join(delimiter) } : {};
}

/** The argv that starts a program. On Windows an npm shim's target is started, so no argument passes through cmd.exe. */
export function startArgv(program: string, host: Host, places: Places = {}): string[] {
  if (host.platform !== "windows") return scriptArgv(program, host, places);
  const shim = isBatchFile(program) ? host.peek(program) : undefined;
  const [, flags = "", relative] = /(?:"%_prog%"([^"\r\n]*))?"%~?dp0%?\\([^"\r\n]+)" +%\*/.exec(shim ?? "") ?? [];
  if (!shim || !relative) return [program];
  const { join } = pathsOf(host);
  const target = join(program, "..", relative);
  if (/\.exe$/i.test(target)) return [target];
  const name = /SET "_prog=(\w+)"/.exec(shim)?.[1] ?? "node";
  const interpreter = findProgram(join(program, "..", `${name}.exe`), host) ?? findProgram(`${name}.exe`, host) ??
    entryOf(places.recorded, name);
  return interpreter ? [interpreter, ...flags.split(" ").filter(Boolean), target] : [program];
}

/**
 * The argv that starts an executor's CLI.
 * @throws {SummonError} when it is not installed.
 */
export function locateAgent(name: string, { command, install }: Executor, config: Config, host: Host): string[] {
  if (!command) throw new SummonError("bad_config", `executor "${name}" names no command`, 'give it a "command"');
  const program = findProgram(command, host, placesOf(config));
  if (program) return startArgv(program, host, placesOf(config));
  const problem = pathsOf(host).isAbsolute(command) ? "is not an executable file" : "is not on PATH";
  throw new SummonError(
    "cli_missing",
    `executor "${name}" needs ${command}, which ${problem}`,
    `install it${install ? ` (${install})` : ""}, or set executors.${name}.command to its path` +
      (pathsOf(host).isAbsolute(command) ? "" : "; if it starts in your own shell, run `summon setup` there"),
  );
}
