import { FOOTPRINT } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import { expandPath, type Host } from "../../base/host.ts";
import { entryOf, parseJson } from "../../base/json.ts";
import { entryNamed } from "../../base/suggestion.ts";
import { baseUrlFor, hostOf } from "../../config/api.ts";
import { editUserConfig, type KeyChange } from "../../config/edit.ts";
import { envFilePlaces } from "../../config/files.ts";
import { createEnvFile, generateEnvFile } from "../../config/generated-env-file.ts";
import { type Preset, presetAdvice, presetImpliedBy, presetNamed, PRESETS } from "../../config/presets.ts";
import { readSavedFile, type SavedApi, savedApiFor, type SavedFile, servesExecutor } from "../../config/saved-api.ts";
import type { Config, Executor, Profile } from "../../config/schema.ts";
import { isPresent } from "../../os/files.ts";
import { currentConfig } from "../steps/current-config.ts";
import { isAbsentProfile } from "../steps/readiness.ts";
import type { Change } from "./config.ts";

export interface ProfileOptions {
  preset?: string;
  region?: string;
  /** A settings file or an env file that holds the address, the key and the models. */
  from?: string;
  executor?: string;
  baseUrl?: string;
  model?: string;
  default?: boolean;
  /** The command that prints the key: words separated by spaces, or a JSON list. */
  keyCommand?: string;
  /** Reads the API key. It is called after all else is validated. `needed` is false for a local server. */
  key?(needed: boolean): Promise<string | undefined>;
  /** Asks the user for something that is missing. An empty answer skips it. */
  ask?(question: string): string | undefined;
}

/** The key for a server that needs none. It is too short to count as a secret, so answers keep this word. */
const NO_KEY = "none";

export function listPresets(): (Preset & { name: string })[] {
  return Object.entries(PRESETS).map(([name, preset]) => ({ name, ...preset }));
}

/**
 * Writes a new profile and its env file.
 * @throws {SummonError} when the name is taken, or something is missing. Nothing is written then.
 */
export async function addProfile(name: string, options: ProfileOptions, host: Host): Promise<Change> {
  const config = currentConfig(host);
  const file = envFilePlaces(`${name}.env`, host)[0];
  refuseTaken(name, file, config, host);
  const { preset, saved, executorName, executor, url, model } = options.from === undefined
    ? resolveChoices(options, config)
    : choicesFromFile(expandPath(host, host.cwd, options.from), options, config);
  const { endpoint, keys = [], models = [] } = executor.api ?? {};
  if (endpoint && !url) refuseMissingAddress(name, executorName, model, options);
  const keyVariable = saved?.keyVariable ?? preset?.key_variables?.[executorName] ?? keys[0];
  const knownKey = saved?.key ?? (preset?.keyless ? NO_KEY : "");
  const keyCommand = options.keyCommand === undefined ? undefined : argvOf(options.keyCommand, host);
  if (keyCommand && !keyVariable) {
    throw new SummonError(
      "unsupported",
      `executor "${executorName}" has no variable for a key`,
      "leave --key-command out",
    );
  }
  const key = keyCommand ? "" : (keyVariable && await options.key?.(!knownKey)) || knownKey;
  const smallerModels = models.slice(1);
  const namesSmallerModels = smallerModels.some((variable) => saved?.otherVariables[variable]);
  const text = keyVariable && generateEnvFile(name, {
    ...url && { [endpoint!]: baseUrlFor(url, executor) },
    [keyVariable]: key,
    // Otherwise the agent would ask this provider for its own vendor's smaller models.
    ...url && model && !namesSmallerModels && Object.fromEntries(smallerModels.map((variable) => [variable, model])),
    ...preset?.variables?.[executorName],
    ...saved?.otherVariables,
  });
  const shipped = entryOf(config.profiles, name);
  const profile: Profile = {
    executor: executorName,
    description: preset?.provider ?? hostOf(url) ?? (shipped?.description && executorName),
    model,
    env_file: text ? `${name}.env` : undefined,
    key_command: keyCommand,
    permissions: preset?.permissions ?? (url ? "edit" : undefined),
  };
  const changes: KeyChange[] = [[["profiles", name], profile]];
  if (options.default) changes.push([["defaults", "profile"], name]);
  const configFile = await editUserConfig(host, FOOTPRINT, () => {
    // Another command may have taken the name while the user typed the key.
    refuseTaken(name, file, currentConfig(host), host);
    return { changes, writeOtherFiles: text ? () => createEnvFile(file, text) : undefined };
  });
  return {
    done: [
      `Added profile ${name}${options.default ? ", as the default," : ""} to ${configFile}`,
      ...!text
        ? []
        : keyCommand
        ? [`Its key comes from ${keyCommand[0]} at each launch, and is not stored`]
        : [key ? `Its ${url ? "address and key are" : "key is"} in ${file}` : `Fill in ${keyVariable} in ${file}`],
      ...text && !url ? [`It has no address, so ${executorName} sends the key to its own maker's API`] : [],
      `Next: summon doctor --profile ${name} --live`,
    ],
    warnings: [
      ...shipped && shipped.executor !== executorName
        ? [`it takes the name of the shipped profile for ${shipped.executor}, which is not installed`]
        : [],
      ...regionWarning(options, executorName),
      ...url && baseUrlFor(url, executor) !== url
        ? [`the agent adds ${executor.api?.appends} by itself, so that is left out of the URL`]
        : [],
      ...saved?.leftOut.length ? [`not taken from ${options.from}: ${saved.leftOut.join(", ")}`] : [],
      ...url && !model && !namesSmallerModels
        ? ["the profile has no model, so the agent will ask this API for its own default"]
        : [],
      ...presetAdvice(executorName, url, model),
    ],
  };
}

/** @throws {SummonError} for text that needs a shell, which the command never gets. */
export function argvOf(command: string, host: Host): string[] {
  const isList = command.trimStart().startsWith("[");
  const argv = isList ? parseJson(command) : /["'|;&$`<>]/.test(command) ? undefined : command.trim().split(/\s+/);
  if (!Array.isArray(argv) || !argv[0] || argv.some((word) => typeof word !== "string")) {
    const hint = `no shell runs it: write plain words, or a JSON list such as '["op", "read", "op://My vault/key"]'`;
    throw new SummonError("usage", "--key-command is not a list of words", hint);
  }
  const [program, ...args] = argv as string[];
  return [/[\\/]/.test(program) ? expandPath(host, host.cwd, program) : program, ...args];
}

/** @throws {SummonError} unless the user has chosen to give the key to the agent's own maker. */
function refuseMissingAddress(
  name: string,
  executor: string,
  model: string | undefined,
  options: ProfileOptions,
): void {
  const preset = presetImpliedBy(name, executor, model);
  if (!preset && (options.executor || options.from || options.ask)) return;
  throw new SummonError(
    "usage",
    `profile "${name}" would have no address, so ${executor} would send its key to its own maker`,
    preset
      ? `pass ${options.from ? `--base-url ${PRESETS[preset].urls[executor]}` : `--preset ${preset}, or --base-url`}`
      : `pass --preset or --base-url; for a key from that maker, pass --executor ${executor}`,
  );
}

/** A warning when the region has no address for the preset's usual agent, so that the profile got another. */
function regionWarning({ preset, region, executor }: ProfileOptions, chosen: string): string[] {
  const [usual] = preset && region && !executor ? Object.keys(presetNamed(preset).urls) : [chosen];
  if (usual === chosen) return [];
  return [
    `region ${region} has no address for ${usual}, so this profile runs ${chosen}; ` +
    `for ${usual}, pass --executor ${usual} and --base-url`,
  ];
}

function refuseTaken(name: string, file: string, config: Config, host: Host): void {
  if (!/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(name)) {
    throw new SummonError("usage", `${JSON.stringify(name)} cannot name a profile`, "use letters, digits, - _ and .");
  }
  if (Object.hasOwn(config.profiles, name) && !isAbsentProfile(name, config, host)) {
    throw new SummonError(
      "usage",
      `there is a profile "${name}" already`,
      "choose another name, or use `summon profile set`",
    );
  }
  if (isPresent(file)) {
    throw new SummonError("usage", `${file} is there already`, "choose another name, or move that file");
  }
}

interface Choices {
  preset?: Preset;
  saved?: SavedApi;
  executorName: string;
  executor: Executor;
  url?: string;
  model?: string;
}

/** Fills in what the options leave open: from the preset, by asking, or from the default profile. */
function resolveChoices({ ask, ...options }: ProfileOptions, config: Config): Choices {
  const nothingChosen = !options.executor && !options.baseUrl;
  const presetName = options.preset ??
    (nothingChosen ? ask?.(`Preset (${Object.keys(PRESETS).join(", ")}), or none:`) : undefined);
  if (options.region !== undefined && !presetName) {
    throw new SummonError("usage", "--region needs --preset", "`summon profile presets` lists the regions");
  }
  const preset = presetName ? presetNamed(presetName, options.region) : undefined;
  const usual = Object.keys(preset?.urls ?? {})[0] ?? config.profiles[config.defaults.profile]?.executor;
  const executorName = options.executor ?? ((nothingChosen && !preset && ask?.(`Executor (${usual}):`)) || usual);
  const executor = entryNamed(config.executors, "executor", executorName);
  const url = options.baseUrl ??
    (preset
      ? preset.urls[executorName]
      : executor.api?.endpoint && ask?.("Base URL (press Enter for the agent's default API):"));
  if (preset && !url) {
    const hint = `it serves ${Object.keys(preset.urls).join(", ")}; for another, pass --base-url`;
    throw new SummonError("usage", `preset "${presetName}" has no address for ${executorName}`, hint);
  }
  if (url) checkBaseUrl(url, executorName, executor);
  const usualModel = preset?.model && preset.model + (preset.model_suffixes?.[executorName] ?? "");
  const model = options.model ?? usualModel ?? ((url && ask?.("Model:")) || undefined);
  if (preset && !model) throw new SummonError("usage", `${preset.provider} has no usual model`, "pass --model");
  return { preset, executorName, executor, url, model };
}

/** Fills in what the options leave open from the user's file. */
function choicesFromFile(path: string, options: ProfileOptions, config: Config): Choices {
  if (options.preset || options.region) {
    throw new SummonError("usage", "--from cannot go with --preset or --region", "pass the file or the preset");
  }
  const file = readSavedFile(path);
  const executorName = options.executor ?? executorServedBy(file, config, options.ask);
  const executor = entryNamed(config.executors, "executor", executorName);
  if (!servesExecutor(file, executor)) {
    const hint = "leave --executor out, or pass --base-url in place of --from";
    throw new SummonError("usage", `${path} sets neither the address nor the key of ${executorName}`, hint);
  }
  const saved = savedApiFor(file, executor);
  const url = options.baseUrl ?? saved.url;
  const otherAddress = Object.keys(file.variables).find((name) =>
    /API_BASE|BASE_URL|API_URL|API_HOST|ENDPOINT/.test(name) && file.variables[name]
  );
  // Without an address, the key would go to the agent's default API.
  if (!url && otherAddress) {
    const message = `${path} has an address in ${otherAddress}, which ${executorName} does not read`;
    throw new SummonError("usage", message, "pass the API's address with --base-url");
  }
  if (url) checkBaseUrl(url, executorName, executor);
  return { saved, executorName, executor, url, model: options.model ?? saved.model };
}

/** @throws {SummonError} unless the file's variables, or the user's answer, single out one executor. */
function executorServedBy(file: SavedFile, { executors }: Config, ask: ProfileOptions["ask"]): string {
  const served = Object.keys(executors).filter((name) => servesExecutor(file, executors[name]));
  if (served.length === 0) {
    const hint = 'it needs a base URL or an API key, in an "env" block or in NAME=value lines';
    throw new SummonError("usage", `${file.path} sets no agent's address or key`, hint);
  }
  const name = served.length === 1 ? served[0] : ask?.(`Executor (${served.join(", ")}):`);
  if (name) return name;
  throw new SummonError(
    "usage",
    `${file.path} fits several agents`,
    `pass --executor with one of ${served.join(", ")}`,
  );
}

/** @throws {SummonError} when it is no URL, or the executor cannot take one. */
export function checkBaseUrl(url: string, name: string, { api }: Executor): void {
  if (!hostOf(url)) {
    throw new SummonError("usage", "the base URL is not a URL", "write it in full, with https:// in front");
  }
  if (api?.endpoint && api.keys?.length) return;
  throw new SummonError(
    "unsupported",
    `executor "${name}" has no variable for an address and a key`,
    "choose its API in the agent's own settings",
  );
}
