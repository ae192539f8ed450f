import presetsText from "../../config/presets.json" with { type: "text" };
import { SummonError } from "../base/errors.ts";
import type { Env } from "../base/host.ts";
import { entryOf } from "../base/json.ts";
import { entryNamed } from "../base/suggestion.ts";
import type { PermissionLevel } from "./choices.ts";

/** An API provider that `profile add --preset` knows. Each of its tables is keyed by executor. */
export interface Preset {
  provider: string;
  /** Another name for the preset: that of the provider's models. */
  alias?: string;
  docs: string;
  /** The default model. Without one, the user must pass --model. */
  model?: string;
  /** What an agent needs after a model's name to use the model's whole context window. */
  model_suffixes?: Record<string, string>;
  /** A setting on the provider's side without which agents fail. */
  advice?: string;
  permissions: PermissionLevel;
  /** A local server, which takes any word for a key. */
  keyless?: boolean;
  /** The base URL for each agent that it serves. The first executor is the default. */
  urls: Record<string, string>;
  variables?: Record<string, Env>;
  /** The variable for the API key, where it is not the first of the executor's `api.keys`. */
  key_variables?: Record<string, string>;
  /** The provider's other regions and plans, for `--region`. Each has its own addresses and keys. */
  regions?: Record<string, Pick<Preset, "provider" | "docs" | "urls">>;
}

export const PRESETS: Record<string, Preset> = JSON.parse(presetsText);

/** The name of the preset that a word stands for, as its name or its alias. */
function presetCalled(word: string): string | undefined {
  return Object.keys(PRESETS).find((name) => [name, PRESETS[name].alias].includes(word.toLowerCase()));
}

/** The preset of the provider that a profile is named after, or whose model it has, if that preset serves its executor. */
export function presetImpliedBy(profile: string, executor: string, model?: string | null): string | undefined {
  // An agent that knows several providers takes PROVIDER/MODEL, and has their addresses itself.
  const family = model && !model.includes("/") ? model.split("-", 1) : [];
  return [...profile.split(/[-_.\d]/), ...family].map(presetCalled).find((name) =>
    name && entryOf(PRESETS[name].urls, executor)
  );
}

/** @throws {SummonError} for an unknown name or region. */
export function presetNamed(name: string, region?: string): Preset {
  const preset = entryNamed(PRESETS, "preset", presetCalled(name) ?? name);
  if (region === undefined) return preset;
  const regional = entryOf(preset.regions, region);
  if (regional) return { ...preset, ...regional };
  const hint = preset.regions ? `it has ${Object.keys(preset.regions).join(", ")}` : "leave --region out";
  throw new SummonError("usage", `preset "${name}" has no region "${region}"`, hint);
}

/** Whether a profile's API is Ollama: it has Ollama's port, or the description that the preset gives it. */
export function isOllama(url: string | undefined, description?: string): boolean {
  const { provider, urls } = PRESETS.ollama;
  const portOf = (url = ""): string => URL.canParse(url) ? new URL(url).port : "";
  return description === provider || portOf(url) === portOf(Object.values(urls)[0]);
}

/** What the user should know about a profile whose address belongs to a preset. */
export function presetAdvice(executor: string, url: string | undefined, model?: string | null): string[] {
  const address = (url = ""): string | undefined =>
    URL.canParse(url) ? new URL(url).host.replace(/^127\.0\.0\.1/, "localhost") : undefined;
  const preset = Object.values(PRESETS).find(({ urls }) =>
    Object.values(urls).some((known) => address(known) === address(url))
  );
  const suffix = preset?.model_suffixes?.[executor];
  return [
    ...preset?.advice ? [preset.advice] : [],
    ...suffix && model && !model.toLowerCase().endsWith(suffix)
      ? [`the agent uses only part of this model's context window, unless the model is named ${model}${suffix}`]
      : [],
  ];
}
