import { guard as attempt } from "radashi";
import { protocolOf } from "../../agents/registry.ts";
import type { Host } from "../../base/host.ts";
import { entryOf } from "../../base/json.ts";
import type { RunRecord } from "../../runs/folder.ts";
import type { Outcome } from "../../turn/outcome.ts";
import { currentConfig } from "../steps/current-config.ts";
import { readinessOf } from "../steps/readiness.ts";

/** Adds to the hint of a limit the command that goes on with another profile. The choice is left to the user. */
export function withLimitHint(outcome: Outcome, record: RunRecord, host: Host): Outcome {
  const { failure } = outcome;
  if (failure?.cause !== "rate_limit" && failure?.cause !== "usage_limit") return outcome;
  const [first, ...others] = attempt(() => otherReadyProfiles(record, host)) ?? [];
  if (!first) return outcome;
  const choice = `if you choose to continue with another profile${
    others.length > 0 ? ` (${[first, ...others].join(", ")})` : ""
  }: summon reply ${record.handle} -p ${first}`;
  return { ...outcome, failure: { ...failure, hint: failure.hint ? `${failure.hint}; ${choice}` : choice } };
}

/** Those with a key come first, since only starting an agent shows whether it is logged in. */
function otherReadyProfiles({ profile, executor }: RunRecord, host: Host): string[] {
  const config = currentConfig(host);
  if (!protocolOf(entryOf(config.executors, executor)?.protocol).readers.history) return [];
  const hasKey = (name: string): boolean =>
    Boolean(config.profiles[name].env_file || config.profiles[name].key_command);
  const sharesLogin = (name: string): boolean =>
    config.profiles[name].executor === executor && !hasKey(name) && !hasKey(profile);
  return Object.keys(config.profiles)
    .filter((name) => name !== profile && !sharesLogin(name) && !readinessOf(name, config, host).problem)
    .sort((a, b) => Number(hasKey(b)) - Number(hasKey(a)));
}
