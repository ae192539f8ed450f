import { asSummonError } from "../base/errors.ts";
import { expandPath, type Host, withDisplay } from "../base/host.ts";
import { redact, secretsIn } from "../base/secrets.ts";
import { configFiles } from "../config/load.ts";
import type { Config, Profile, Task } from "../config/schema.ts";
import { findSkills, type InstalledSkill } from "../discovery/skills.ts";
import { chooseTerminal } from "../discovery/terminals.ts";
import { resolveRoute, type Route, type Selection } from "../route/route.ts";
import { profileProblem } from "./readiness.ts";
import { currentConfig } from "./settings.ts";

interface Setting {
  value: string | null;
  source: string;
}

/** All that a caller needs to choose. It is what `show --json` prints. */
export interface Overview extends Pick<Config, "version" | "defaults" | "executors" | "terminals"> {
  route: Record<string, Setting>;
  tasks: (Task & { name: string; description: string })[];
  profiles: (Profile & { name: string; ready: boolean; problem: string | null; hint: string | null })[];
  skills: InstalledSkill[];
  files: ReturnType<typeof configFiles>;
}

const UNSET_TASK = {
  description: "",
  profile: null,
  skill: null,
  skill_required: false,
  auto_route: false,
  codex_web: "off",
} as const;

/** @throws {SummonError} when a selection was made and cannot be resolved. */
export async function overviewOf(selection: Selection, host: Host): Promise<Overview> {
  const config = currentConfig(host);
  const { version, defaults, executors, terminals } = config;
  return {
    version,
    route: await explainSelection(config, selection, host),
    tasks: Object.entries(config.tasks).map(([name, task]) => ({ name, ...UNSET_TASK, ...task })),
    profiles: await Promise.all(Object.keys(config.profiles).map((name) => describeProfile(name, config, host))),
    skills: findSkills(config, expandPath(host, host.cwd, selection.cwd ?? "."), host),
    defaults,
    executors: withoutKeys(executors),
    terminals,
    files: configFiles(host),
  };
}

/** Keys belong in env files, but nothing stops one from being written into an executor's env. */
function withoutKeys(executors: Config["executors"]): Config["executors"] {
  const parts = Object.values(executors).flatMap((all) => [all, all.background, all.visible]);
  const secrets = secretsIn(parts.map((part) => part?.env ?? {}));
  return JSON.parse(
    JSON.stringify(executors),
    (_, value) => typeof value === "string" ? redact(value, secrets) : value,
  );
}

async function describeProfile(name: string, config: Config, host: Host): Promise<Overview["profiles"][number]> {
  const problem = await profileProblem(name, config, host);
  const readiness = { ready: !problem, problem: problem?.message ?? null, hint: problem?.hint ?? null };
  return { name, description: "", model: null, ...config.profiles[name], ...readiness };
}

async function explainSelection(config: Config, selection: Selection, host: Host): Promise<Overview["route"]> {
  let route: Route;
  try {
    route = await resolveRoute(config, selection, host);
  } catch (error) {
    if (Object.keys(selection).length > 0) throw error;
    // With no flags, a default route that cannot run must not hide the rest.
    return { problem: { value: null, source: asSummonError(error).message } };
  }
  const { task, profile, executor, model, skill, runMode, permissions, timeout } = route;
  return {
    task,
    profile,
    executor,
    model,
    skill: { ...skill, value: skill.value?.name ?? null, ...skill.value && { path: skill.value.path } },
    run_mode: runMode,
    permissions,
    timeout,
    ...runMode.value === "visible" && { terminal: explainTerminal(route, config, host) },
  };
}

function explainTerminal(route: Route, config: Config, host: Host): Setting {
  try {
    const { name, reason } = chooseTerminal(route.terminal, config, withDisplay(host, config.defaults.display));
    return { value: name, source: reason };
  } catch (thrown) {
    const error = asSummonError(thrown);
    if (error.code === "unknown_terminal") throw error;
    return { value: null, source: error.message };
  }
}
