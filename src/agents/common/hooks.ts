// How an agent calls summon-stop-hook. A call with `--wait` holds the agent until Summon has written its output.
import { guard as attempt } from "radashi";
import { valueAt } from "../../base/json.ts";
import type { PlanContext } from "../../launch/protocol.ts";
import { writeAtomically } from "../../os/files.ts";
import { posixCommand, powershellCommand } from "../../os/quoting.ts";

export const HOOK_TIMEOUT_SECONDS = 30;
/** A call can be held for as long as a subagent works. The run's own timeout is the limit that counts. */
export const WAITING_TIMEOUT_SECONDS = 7 * 24 * 3600;

export interface HookCall {
  input: unknown;
  /** Lets the hook exit, printing each value as a line of JSON. It does nothing for a hook that does not wait. */
  release(...output: object[]): void;
}

/** The hook as one command, for an agent that starts hooks through a shell. It holds two paths and no request. */
export function hookCommand({ hook, host }: Pick<PlanContext, "hook" | "host">): string {
  return host.platform === "windows" ? powershellCommand(hook()) : shellWords(hook());
}

export function waitingHookCommand({ hook, host }: Pick<PlanContext, "hook" | "host">): string {
  return hookCommand({ host, hook: () => [...hook(), "--wait"] });
}

/** Some agents expand $NAME before the shell sees the quotes. An empty pair of quotes separates the $ from the name. */
function shellWords(words: string[]): string {
  return posixCommand(words).replaceAll("$", () => "$''");
}

/** A `hooks` setting that gives each event the same handler, in the layout that several agents share. */
export function hookSettings(events: string[], handler: object): object {
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [{ type: "command", ...handler }] }]]));
}

export function hookCallOf(payload: unknown): HookCall {
  const file = valueAt(payload, "reply_file");
  if (typeof file !== "string") return { input: payload, release() {} };
  return {
    input: valueAt(payload, "input"),
    // The folder is gone once the agent has exited.
    release: (...output) => attempt(() => writeAtomically(file, output.map((line) => JSON.stringify(line)).join("\n"))),
  };
}
