import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { guard as attempt } from "radashi";
import { tempError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import type { AgentCommand, SessionFolder } from "../launch/command.ts";
import { namesIn, removePath } from "../os/files.ts";
import { peekText } from "../os/text.ts";

/**
 * Makes the files and folders that an agent and its hook need.
 * @throws {SummonError} when they cannot be written.
 */
export function writeScratch({ files, binaries = {} }: AgentCommand, folder: SessionFolder, withEvents = false): void {
  try {
    if (withEvents) Deno.mkdirSync(folder.events, { mode: 0o700 });
    if (Object.keys(files).length > 0) Deno.mkdirSync(folder.scratch, { mode: 0o700 });
    for (const [path, text] of Object.entries(files)) {
      if (dirname(path) !== folder.scratch) Deno.mkdirSync(dirname(path), { mode: 0o700, recursive: true });
      if (text === null) Deno.mkdirSync(path, { mode: 0o700 });
      else Deno.writeTextFileSync(path, text, { mode: 0o600 });
    }
    for (const [path, data] of Object.entries(binaries)) {
      Deno.writeFileSync(path, Buffer.from(data, "base64"), { mode: 0o600 });
    }
  } catch (error) {
    throw tempError(folder.path, error);
  }
}

/** Reads and deletes a folder's JSON files, such as a hook's calls, by name. One that is still being written stays. */
export function* takeJsonFiles(folder?: string): Generator<unknown> {
  if (!folder) return;
  for (const name of namesIn(folder).filter((name) => name.endsWith(".json"))) {
    const value = parseJson(peekText(join(folder, name)));
    if (value === undefined) continue;
    removePath(join(folder, name));
    yield value;
  }
}

/** Removes the files that can contain the request, such as the agent's error dumps. An open window needs the others. */
export function removeRequestFiles({ files, promptFile }: Pick<AgentCommand, "files" | "promptFile">): void {
  if (promptFile) removePath(promptFile);
  for (const [path] of Object.entries(files).filter(([, text]) => text === null)) {
    for (const name of namesIn(path)) attempt(() => Deno.removeSync(join(path, name)));
  }
}

/** Removes the files of an agent that has exited. */
export function removeScratch({ events, scratch }: SessionFolder): void {
  removePath(events);
  removePath(scratch);
}
