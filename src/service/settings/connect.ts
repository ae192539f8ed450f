import { join } from "node:path";
import { editAgentFile } from "../../agents/common/agent-file.ts";
import type { Addition, Feature, Lack } from "../../agents/common/caller.ts";
import { CALLERS } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { entryNamed } from "../../base/suggestion.ts";
import { isPluginProgram, pluginPrograms } from "../steps/plugins.ts";
import { MAIN_PROGRAM } from "../../installation/skill-files.ts";
import { installedFolder } from "../../installation/skill-folder.ts";
import { serverVariables } from "../../launch/mcp-variables.ts";
import { readText } from "../../os/text.ts";
import { currentConfig } from "../steps/current-config.ts";
import { routeInstructions } from "./instructions.ts";

export interface ConnectOptions {
  features: Feature[];
  remove?: boolean;
  dryRun?: boolean;
}

export interface Connection {
  feature: Feature;
  file: string;
  /** The state after this call. `outdated` means that the skill has moved, or that its tasks have changed. */
  state: "on" | "off" | "outdated";
  /** What this call did or, in a dry run, would do. */
  change?: "add" | "remove";
  warning?: string;
}

const REPAIR = "fix the file, or make the change by hand";

function additionsFor(name: string, host: Host, allowed: boolean): Record<Feature, Addition | Lack> {
  const known = entryNamed(CALLERS, "caller", name);
  const [instructions, variables] = [routeInstructions(host), serverVariables(currentConfig(host))];
  return known.caller({
    host,
    env: host.env,
    instructions,
    allowed,
    variables,
    pluginPrograms: pluginPrograms(name, host),
  });
}

/** @throws {SummonError} when the file does not parse or, with `toBeAdded`, cannot take the addition. */
async function stateOf(addition: Addition | Lack, toBeAdded = false): Promise<Connection["state"]> {
  if ("instead" in addition) return "off";
  const { file, add, remove } = addition;
  let state!: Connection["state"];
  await editAgentFile(file, REPAIR, (text) => {
    state = remove(text) === text ? "off" : add(text) === text ? "on" : "outdated";
    if (toBeAdded) add(text);
    return text;
  });
  return state;
}

export async function isAllowed(name: string, host: Host): Promise<boolean> {
  return await stateOf(additionsFor(name, host, false).allow).catch(() => "off") !== "off";
}

/**
 * Adds the named features to a caller's files, or removes them. With no feature named, this only reports their state,
 * and `remove` removes them all.
 * @throws {SummonError} when a file does not parse, or the caller lacks a feature to add. No file has changed then.
 */
export async function connectCaller(name: string, options: ConnectOptions, host: Host): Promise<Connection[]> {
  const { features, remove, dryRun } = options;
  const named = (feature: Feature): boolean => features.length === 0 || features.includes(feature);
  const additions = additionsFor(name, host, features.includes("allow") ? !remove : await isAllowed(name, host));
  const connections: Connection[] = [];
  for (const feature of (Object.keys(additions) as Feature[]).filter(named)) {
    const addition = additions[feature];
    const toBeAdded = !remove && features.length > 0;
    if ("instead" in addition) {
      if (toBeAdded) {
        throw new SummonError("unsupported", `--${feature} cannot be set up for ${name}`, addition.instead);
      }
      continue;
    }
    const state = await stateOf(addition, toBeAdded);
    const change = remove ? state !== "off" && "remove" : features.length > 0 && state !== "on" && "add";
    const { file, warning, userKeys } = addition;
    const lost = change === "remove" ? userKeys?.(readText(file, Infinity) ?? "") ?? [] : [];
    const loss = lost.length > 0 ? `removing Summon's entry also removes your ${lost.join(", ")} from it` : undefined;
    connections.push({ feature, file, state, change: change || undefined, warning: remove ? loss : warning });
  }
  // Removing in reverse order restores a file with two additions byte for byte.
  for (const connection of dryRun ? [] : remove ? connections.toReversed() : connections) {
    if (!connection.change) continue;
    await editAgentFile(connection.file, REPAIR, (additions[connection.feature] as Addition)[connection.change]);
    connection.state = remove ? "off" : "on";
  }
  return connections;
}

/** @throws {SummonError} when a caller's settings would name this program, and the plugin's next update would delete it. */
export function refusePluginProgram(host: Host): void {
  if (!isPluginProgram(host)) return;
  const hint = `after \`summon install\`, run this command with ${join(installedFolder(host), MAIN_PROGRAM)}`;
  throw new SummonError("unsupported", "this program is the plugin's, and its path changes with each update", hint);
}

/** The state of one feature in each caller. */
export async function featureStates(
  feature: Feature,
  host: Host,
): Promise<{ caller: string; state: Connection["state"] }[]> {
  return await Promise.all(
    Object.keys(CALLERS).map(async (caller) => {
      const additions = additionsFor(caller, host, feature === "mcp" && await isAllowed(caller, host));
      const state = await stateOf(additions[feature]).catch(() => "off" as const);
      return { caller, state };
    }),
  );
}

/** The file that each of a caller's features goes into. */
export function callerFiles(name: string, host: Host): Pick<Connection, "feature" | "file">[] {
  const additions = Object.entries(additionsFor(name, host, false));
  return additions.flatMap(([feature, addition]) =>
    "file" in addition ? { feature: feature as Feature, file: addition.file } : []
  );
}

export function callerNames(): string[] {
  return Object.keys(CALLERS);
}
