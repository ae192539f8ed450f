import { FOOTPRINT } from "../agents/registry.ts";
import { SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { isObject, parseJson, valueAt } from "../base/json.ts";
import { redact, secretsIn } from "../base/secrets.ts";
import { suggestName } from "../base/suggestion.ts";
import { executorEnvs } from "../config/api.ts";
import { editUserConfig, keysOf } from "../config/edit.ts";
import { salvageJsonc } from "../config/jsonc.ts";
import { configFiles } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { currentConfig } from "./settings.ts";

/** What a change of settings did, as sentences. */
export interface Change {
  done: string[];
  warnings: string[];
}

/** The configuration as it may be shown. Keys belong in env files, but nothing keeps one out of an executor's env. */
export function shownConfig({ footprint: _, ...config }: Config): Omit<Config, "footprint"> {
  const secrets = secretsIn(Object.values(config.executors).flatMap(executorEnvs));
  return JSON.parse(JSON.stringify(config), (_, value) => typeof value === "string" ? redact(value, secrets) : value);
}

/**
 * A setting's value, with all layers merged.
 * @throws {SummonError} when no layer has that key.
 */
export async function getSetting(key: string, host: Host): Promise<unknown> {
  const config = shownConfig(await currentConfig(host));
  return keysOf(key, config).reduce<unknown>((within, name) => {
    const table = isObject(within) ? within : {};
    if (Object.hasOwn(table, name)) return table[name];
    throw new SummonError("usage", `${key} is not set`, suggestName(name, Object.keys(table)));
  }, config);
}

/**
 * Sets a key in the user's file to a value that is JSON, or else text. Without a value it removes the key.
 * @throws {SummonError} when the result would be broken. The file is then left as it was.
 */
export async function changeSetting(key: string, typed: string | undefined, host: Host): Promise<Change> {
  const path = keysOf(key, await currentConfig(host));
  const json = parseJson(typed);
  const file = await editUserConfig(host, FOOTPRINT, [[path, json === undefined ? typed : json]]);
  const { local } = configFiles(host);
  const overruled = valueAt(salvageJsonc(host.peek(local)), ...path) !== undefined;
  return {
    done: [`${key} is ${typed === undefined ? "not set" : "set"} in ${file}`],
    warnings: overruled ? [`${local} sets ${key} too, and wins`] : [],
  };
}
