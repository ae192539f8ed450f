import { dirname } from "node:path";
import { reasonOf, RERUN_WITH_APPROVAL, SummonError } from "../base/errors.ts";
import type { Footprint } from "../base/footprint.ts";
import type { Host } from "../base/host.ts";
import { isObject, valueAt } from "../base/json.ts";
import { withLock } from "../os/lock.ts";
import { rewriteText } from "../os/text.ts";
import { salvageJsonc, setJsoncKey } from "./jsonc.ts";
import { configFiles, loadConfig } from "./load.ts";
import type { Config } from "./schema.ts";
import { readSettingsFile } from "./settings-file.ts";

/** A configuration file's text, with an object in it to put keys in. */
export function editableText(text = ""): string {
  return salvageJsonc(text) === undefined ? `${text.trim() && `${text.trimEnd()}\n`}{\n  "version": 1\n}\n` : text;
}

/** The keys of a dotted path. A name that is there already may have dots of its own. */
export function keysOf(dotted: string, within: unknown): string[] {
  const key = Object.keys(isObject(within) ? within : {}).find((key) => `${dotted}.`.startsWith(`${key}.`)) ??
    dotted.split(".")[0];
  return key === dotted ? [key] : [key, ...keysOf(dotted.slice(key.length + 1), valueAt(within, key))];
}

/** The names in a configuration that lead nowhere. */
function brokenNames({ defaults, tasks, profiles, executors }: Config): string[] {
  const check = (key: string, name: string | null | undefined, table: object): string[] =>
    name && !Object.hasOwn(table, name) ? [`${key} would name "${name}", which does not exist`] : [];
  return [
    ...check("defaults.task", defaults.task, tasks),
    ...check("defaults.profile", defaults.profile, profiles),
    ...Object.entries(tasks).flatMap(([name, task]) => check(`tasks.${name}.profile`, task.profile, profiles)),
    ...Object.entries(profiles).flatMap(([name, { executor }]) =>
      executor ? check(`profiles.${name}.executor`, executor, executors) : [`profile "${name}" would have no executor`]
    ),
  ];
}

/**
 * Sets keys in the user's configuration file, or removes those whose value is undefined, and returns its path.
 * `first` runs when the result is known to be good, under the same lock.
 * @throws {SummonError} when the file is broken or would be. It is then left as it was.
 */
export async function editUserConfig(
  host: Host,
  footprint: Footprint,
  changes: [path: string[], value: unknown][],
  first?: () => unknown,
): Promise<string> {
  const file = configFiles(host).user;
  const edit = async (): Promise<void> => {
    const before = readSettingsFile(file, "bad_config");
    const known = brokenNames(await loadConfig(host, footprint));
    let text = editableText(before);
    try {
      for (const [path, value] of changes) text = setJsoncKey(text, path, value);
      const [broken] = brokenNames(await loadConfig(host, footprint, text)).filter((problem) =>
        !known.includes(problem)
      );
      if (broken) throw new SummonError("bad_config", broken, "`summon show` lists the names");
    } catch (error) {
      throw new SummonError("bad_config", `nothing was changed: ${reasonOf(error)}`, (error as SummonError).hint);
    }
    await first?.();
    if (text !== before) rewriteText(file, text);
  };
  try {
    Deno.mkdirSync(dirname(file), { recursive: true });
    await withLock(file, edit);
    return file;
  } catch (error) {
    if (error instanceof SummonError) throw error;
    throw new SummonError("bad_config", `cannot write ${file}: ${reasonOf(error)}`, RERUN_WITH_APPROVAL);
  }
}
