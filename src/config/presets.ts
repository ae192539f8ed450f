import presetsText from "../../config/presets.json" with { type: "text" };
import { SummonError } from "../base/errors.ts";
import type { Env } from "../base/host.ts";
import { suggestName } from "../base/suggestion.ts";
import type { PermissionLevel } from "./choices.ts";
import { entryOf } from "./merge.ts";

/** A provider, as data. Its tables go by executor. */
export interface Preset {
  provider: string;
  docs: string;
  /** Without one, the user must name it. */
  model?: string;
  permissions: PermissionLevel;
  /** A local server, which takes any word for a key. */
  keyless?: boolean;
  /** The base URL for each agent that it serves. The first is the usual one. */
  urls: Record<string, string>;
  variables?: Record<string, Env>;
  /** Where the key does not go in the executor's first key variable. */
  key_variables?: Record<string, string>;
}

export const PRESETS: Record<string, Preset> = JSON.parse(presetsText);

/** @throws {SummonError} for an unknown name. */
export function presetNamed(name: string): Preset {
  const preset = entryOf(PRESETS, name);
  if (preset) return preset;
  throw new SummonError("usage", `unknown preset "${name}"`, suggestName(name, Object.keys(PRESETS)));
}
