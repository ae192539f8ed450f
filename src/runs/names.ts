// The names of conversations. Each is a file with the latest token, or with a run's id until that run has a session.
import { join } from "node:path";
import { SummonError } from "../base/errors.ts";
import { type Host, summonHome } from "../base/host.ts";
import { readSettingsFile } from "../config/files.ts";
import { namesIn, statOf } from "../os/files.ts";
import { looksLikeToken } from "../route/token.ts";
import { isRunId, type Run, RunFolder, runRoot } from "./folder.ts";
import { NAMES_FOLDER } from "./token-files.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,63}$/u;
/** Windows takes these for devices, and drops a full stop at the end. */
const NO_FILE_ON_WINDOWS = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.$/i;

export function isName(text: string): boolean {
  return NAME.test(text) && !NO_FILE_ON_WINDOWS.test(text) && !isRunId(text) && !looksLikeToken(text);
}

/**
 * The file that keeps a named conversation's latest token.
 * @throws {SummonError} for a name that is a path, or could be taken for a token or a run id.
 */
export function nameFile(name: string, host: Host): string {
  if (isName(name)) return join(summonHome(host), NAMES_FOLDER, name);
  throw new SummonError(
    "usage",
    `${JSON.stringify(name.slice(0, 100))} cannot name a conversation`,
    "use up to 64 letters, digits, - _ and . that do not look like a path, a token or a run id; " +
      "it cannot end in a full stop, or be one of Windows's devices, such as CON",
  );
}

/** The name whose file this one opens. On Windows and macOS that can differ from it in case. */
export function storedName(name: string, host: Host): string {
  const names = statOf(nameFile(name, host)) ? knownNames(host) : [];
  const folded = (text: string): string => text.normalize().toLowerCase();
  return names.includes(name) ? name : names.find((other) => folded(other) === folded(name)) ?? name;
}

export function knownNames(host: Host): string[] {
  return namesIn(join(summonHome(host), NAMES_FOLDER)).filter((name) => isName(name) && !name.endsWith(".part"));
}

/** What a name means: a token, or a run whose agent has not named its session yet. */
export type Named = { token: string; run?: undefined } | { token?: undefined; run: Run };

/**
 * Returns undefined for an unknown name.
 * @throws {SummonError} when the name's file is there and cannot be read.
 */
export function lookUpName(name: string, host: Host): Named | undefined {
  const read = (): string | undefined => readSettingsFile(nameFile(name, host), "bad_token")?.trim();
  let text = read();
  if (text !== undefined && isRunId(text)) {
    const folder = new RunFolder(join(runRoot(host), text));
    const record = folder.read("run");
    if (record) return { run: { folder, record } };
    // The run may have stored its token and been collected since the first read.
    text = read();
  }
  return text === undefined || isRunId(text) ? undefined : { token: text };
}
