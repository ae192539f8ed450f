import { guard as attempt } from "radashi";
import { FOOTPRINT } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { entryOf, valueAt } from "../../base/json.ts";
import { isSecretName } from "../../base/secrets.ts";
import { entryNamed } from "../../base/suggestion.ts";
import { baseUrlFor, keyCommandOf, keyVariablesOf, selectApi } from "../../config/api.ts";
import { type ConfigEdit, editUserConfig, type KeyChange } from "../../config/edit.ts";
import { parseEnvFile, salvageEnvFile, withVariables } from "../../config/env-file.ts";
import { configFiles, envFilePlaces, readSettingsFile, statedIn } from "../../config/files.ts";
import { createEnvFile, generateEnvFile, isGeneratedEnvFile } from "../../config/generated-env-file.ts";
import { loadConfig, withHome } from "../../config/load.ts";
import { presetAdvice } from "../../config/presets.ts";
import type { Config, Profile } from "../../config/schema.ts";
import { withKeyFromCommand } from "../../launch/key-command.ts";
import { isLink, isPresent, realPath, removePath, statOf } from "../../os/files.ts";
import { peekText, rewriteText } from "../../os/text.ts";
import { executorOf } from "../../route/route.ts";
import { currentConfig } from "../steps/current-config.ts";
import { isAbsentProfile, lacksLogin, readinessOf } from "../steps/readiness.ts";
import { type Change, shownConfig } from "./config.ts";
import { argvOf, checkBaseUrl, type ProfileOptions } from "./new-profile.ts";

export interface ProfileListing extends Profile {
  name: string;
  /** It has its CLI and its keys. */
  ready: boolean;
  problem: string | null;
  hint: string | null;
  /** "missing" if logins were checked and the agent is not logged in. */
  login: "missing" | null;
  /** An unchanged shipped profile whose agent is not installed. Text listings leave it out. */
  absent: boolean;
}

/** Every profile, with what keeps it from running. Asking for `logins` can start the agents' CLIs. */
export async function listProfiles(host: Host, logins = true): Promise<ProfileListing[]> {
  const config = currentConfig(host);
  const shown = shownConfig(config).profiles;
  return await Promise.all(
    Object.entries(config.profiles).map(async ([name, profile]) => {
      const { problem, api } = readinessOf(name, config, host);
      return {
        name,
        description: "",
        ...shown[name],
        model: profile.model ?? api?.model ?? null,
        ready: !problem,
        problem: problem?.message ?? null,
        hint: problem?.hint ?? null,
        login: logins && !problem && await lacksLogin(name, config, host) ? "missing" as const : null,
        absent: isAbsentProfile(name, config, host),
      };
    }),
  );
}

function profileNamed(name: string, config: Config): Profile {
  return entryNamed(config.profiles, "profile", name, "unknown_profile");
}

/**
 * Changes a profile's address, model or key, and keeps the rest of its files. A key and a key command replace each other.
 * @throws {SummonError} when the profile is unknown, has no env file for what is to change, or its new command gives no key.
 */
export async function changeProfile(name: string, options: ProfileOptions, host: Host): Promise<Change> {
  const { baseUrl, model } = options;
  const config = currentConfig(host);
  profileNamed(name, config);
  const [{ value: executorName }, executor] = executorOf(name, config);
  if (baseUrl) checkBaseUrl(baseUrl, executorName, executor);
  const key = await options.key?.(true);
  const keyCommand = options.keyCommand === undefined ? undefined : argvOf(options.keyCommand, host);
  if (!baseUrl && !model && !key && !keyCommand) {
    throw new SummonError(
      "usage",
      "there is nothing to change",
      "pass --base-url, --model, --key-stdin or --key-command",
    );
  }
  const { local } = configFiles(host);
  if ((key || keyCommand) && valueAt(statedIn(local), "profiles", name, "key_command") !== undefined) {
    throw new SummonError(
      "bad_config",
      `nothing was changed: ${local} sets this profile's key_command`,
      "remove it there",
    );
  }
  if (keyCommand) {
    // The stored key is about to be erased, so its replacement has to work.
    const tried = keyCommandOf(
      name,
      { ...config.profiles[name], key_command: withHome(keyCommand, host) },
      executor,
      {},
    );
    await withKeyFromCommand({ variables: {}, keyCommand: tried }, config, host);
  }
  const plan = (): ConfigEdit => planChange(name, { baseUrl, model, key, keyCommand }, currentConfig(host), host);
  await editUserConfig(host, FOOTPRINT, plan);
  const profile = profileNamed(name, currentConfig(host));
  // The change stands even if the env file still lacks its key.
  const api = (baseUrl || model) && attempt(() => selectApi(name, profile, executor, host));
  const warnings = api ? presetAdvice(executorName, api.url, profile.model ?? api.model) : [];
  const source = keyCommand
    ? [`Its key now comes from ${keyCommand[0]} at each launch`]
    : key && config.profiles[name].key_command
    ? ["Its key is now stored in its env file, and its key_command is removed"]
    : [];
  return { done: [`Changed profile ${name}`, ...source], warnings };
}

/** Reads the profile's env file, so it must run under the configuration's lock. */
function planChange(
  name: string,
  { baseUrl, model, key, keyCommand }: { baseUrl?: string; model?: string; key?: string; keyCommand?: string[] },
  config: Config,
  host: Host,
): ConfigEdit {
  const profile = profileNamed(name, config);
  const [, executor] = executorOf(name, config);
  const { endpoint = "", models = [] } = executor.api ?? {};
  const keys = executor.api?.keys?.length ? executor.api.keys : profile.required_env?.filter(isSecretName) ?? [];
  // A profile that had only a key command gets an env file for its key.
  const newFile = key && profile.key_command && !profile.env_file && envFilePlaces(`${name}.env`, host)[0];
  if (newFile && isPresent(newFile)) {
    throw new SummonError(
      "usage",
      `${newFile} is there already`,
      `move that file, or name it in profiles.${name}.env_file`,
    );
  }
  const file = newFile || (profile.env_file && envFilePlaces(profile.env_file, host).find(statOf));
  if ((baseUrl || key) && !(file && keys.length)) {
    throw new SummonError(
      "usage",
      `profile "${name}" has no env file with a key variable`,
      "`summon profile add` creates a profile that has one",
    );
  }
  const text = (file && readSettingsFile(file, "bad_env_file")) || "";
  const stated = salvageEnvFile(text);
  const variablesWithOldModel = models.filter((variable) =>
    stated[variable] && stated[variable] === (profile.model ?? stated[models[0]])
  );
  // Another profile that shares the file still needs the key in it.
  const { [name]: _, ...others } = config.profiles;
  const erased = keyCommand && file && !isUsedBy(others, file, host)
    ? keyVariablesOf(profile, executor).filter((variable) => stated[variable] && isSecretName(variable))
    : [];
  const variables = {
    ...Object.fromEntries(erased.map((variable) => [variable, ""])),
    ...baseUrl && { [endpoint]: baseUrlFor(baseUrl, executor) },
    ...key && { [keys.find((key) => stated[key]) ?? keys.find((key) => key in stated) ?? keys[0]]: key },
    ...model && Object.fromEntries(variablesWithOldModel.map((variable) => [variable, model])),
  };
  const changed = newFile ? generateEnvFile(name, variables) : withVariables(text, variables);
  // Only the result is checked, so that a new key can replace one that broke the file.
  parseEnvFile(changed, file || name);
  const changes: KeyChange[] = [];
  if (model) changes.push([["profiles", name, "model"], model]);
  if (newFile) changes.push([["profiles", name, "env_file"], `${name}.env`]);
  if (keyCommand) changes.push([["profiles", name, "key_command"], keyCommand]);
  else if (key && profile.key_command) {
    const isInherited = entryOf(loadConfig(host, FOOTPRINT, "{}").profiles, name)?.key_command;
    changes.push([["profiles", name, "key_command"], isInherited ? null : undefined]);
  }
  const writeOtherFiles = (): void => {
    if (newFile) createEnvFile(newFile, changed);
    else if (file && changed !== text) rewriteText(file, changed);
  };
  return { changes, writeOtherFiles };
}

/** Whether one of these profiles has this env file, which it can name by another path or through a link. */
function isUsedBy(profiles: Config["profiles"], file: string, host: Host): boolean {
  return Object.values(profiles).some(({ env_file }) =>
    env_file && envFilePlaces(env_file, host).some((place) => realPath(place) === realPath(file))
  );
}

/**
 * Removes a profile from the user's file, with the env file that `profile add` made for it. Any other env file stays.
 * @throws {SummonError} when it is not there, or a task or a project names it.
 */
export async function removeProfile(name: string, host: Host): Promise<Change> {
  const { env_file } = profileNamed(name, currentConfig(host));
  const own = statedIn(configFiles(host).user);
  if (!valueAt(own, "profiles", name)) {
    throw new SummonError(
      "usage",
      `profile "${name}" is not in ${configFiles(host).user}`,
      "only your own profiles can be removed",
    );
  }
  const wasDefault = valueAt(own, "defaults", "profile") === name;
  const paths = [["profiles", name], ...wasDefault ? [["defaults", "profile"]] : []];
  const configFile = await editUserConfig(host, FOOTPRINT, () => ({ changes: paths.map((path) => [path, undefined]) }));
  const { profiles, defaults } = currentConfig(host);
  const file = env_file && envFilePlaces(env_file, host).find(statOf);
  return {
    done: [`Removed profile ${name} from ${configFile}`, ...file ? [removeEnvFile(name, file, profiles, host)] : []],
    warnings: wasDefault ? [`it was the default profile, which is now "${defaults.profile}"`] : [],
  };
}

/** Deletes a removed profile's env file, if it is Summon's and no other profile's, and says what became of it. */
function removeEnvFile(name: string, file: string, profiles: Config["profiles"], host: Host): string {
  if (isUsedBy(profiles, file, host)) return `Kept ${file}, which another profile uses`;
  const isOwn = file === envFilePlaces(`${name}.env`, host)[0] && !isLink(file) &&
    isGeneratedEnvFile(name, peekText(file) ?? "");
  return isOwn && removePath(file) ? `Deleted ${file}` : `Kept ${file}: delete it if you no longer need its key`;
}
