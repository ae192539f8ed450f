import { parseDuration } from "../base/duration.ts";
import { type ErrorCode, SummonError } from "../base/errors.ts";
import { expandPath, type Host } from "../base/host.ts";
import { suggestName } from "../base/suggestion.ts";
import type { PermissionLevel, RunMode } from "../config/choices.ts";
import { entryOf } from "../config/merge.ts";
import type { Config, Executor, Profile, Task } from "../config/schema.ts";
import type { Skill } from "../discovery/skill-file.ts";
import { statOf } from "../os/files.ts";
import type { Conversation } from "./token.ts";

/** What one call asks for. A skill of `null` is `--no-skill`. */
export interface Selection {
  task?: string;
  profile?: string;
  skill?: string | null;
  runMode?: RunMode;
  model?: string;
  permissions?: PermissionLevel;
  terminal?: string;
  timeout?: string;
  cwd?: string;
  resume?: Conversation;
}

export interface Chosen<T> {
  value: T;
  source: "flag" | "token" | "task" | "profile" | "defaults";
}

/** One executor, profile, skill and mode, each with its source. */
export interface Route {
  task: Chosen<string>;
  profile: Chosen<string>;
  executor: Chosen<string>;
  model: Chosen<string | null>;
  skill: Chosen<Skill | null>;
  runMode: Chosen<RunMode>;
  permissions: Chosen<PermissionLevel>;
  terminal: Chosen<string | null>;
  timeout: Chosen<string>;
  /** The real path of the folder that the agent works in. */
  cwd: string;
  resume?: Conversation;
  settings: { task: Task; profile: Profile; executor: Executor };
}

/**
 * Resolves each setting as flag, task, profile, defaults.
 * @throws {SummonError} for an unknown name, or a choice that is needed.
 */
export async function resolveRoute(
  config: Config,
  flags: Selection,
  host: Host,
  { withoutSkill = false } = {},
): Promise<Route> {
  const { defaults } = config;
  const { resume } = flags;
  const taskName = choose(defaults.task, { flag: flags.task });
  const task = lookUp(config.tasks, "task", taskName, "unknown_task");
  const profileName = choose(defaults.profile, { flag: flags.profile, token: resume?.profile, task: task.profile });
  if (resume && resume.profile !== profileName.value) throw conflict("profile", resume.profile);
  const profile = lookUp(config.profiles, "profile", profileName, "unknown_profile");
  const [executorName, executor] = executorOf(profileName.value, config);

  const setting = <Key extends keyof Task & keyof Profile & keyof Config["defaults"]>(
    key: Key,
    flag: Config["defaults"][Key] | undefined,
  ): Chosen<Config["defaults"][Key]> =>
    choose<unknown>(defaults[key], { flag, task: task[key], profile: profile[key] }) as Chosen<Config["defaults"][Key]>;

  const timeout = setting("timeout", flags.timeout);
  if (parseDuration(timeout.value) === 0) {
    throw new SummonError("usage", "a timeout of zero leaves the agent no time", "write one such as 90s or 30m");
  }
  const cwd = resolveFolder(flags, host);
  const skillName: Chosen<string | null> = flags.skill === null
    ? { value: null, source: "flag" }
    : setting("skill", flags.skill);
  // A resumed conversation has its skill already.
  const needsSkill = skillName.value !== null || (task.skill_required && !resume);
  const skill = needsSkill && !withoutSkill
    ? (await import("../discovery/skills.ts")).chooseSkill(skillName.value, taskName.value, config, cwd, host)
    : null;
  return {
    task: taskName,
    profile: profileName,
    executor: executorName,
    model: choose<string | null>(null, { flag: flags.model, profile: profile.model }),
    skill: { value: skill, source: skillName.source },
    runMode: setting("run_mode", flags.runMode),
    permissions: setting("permissions", flags.permissions),
    terminal: setting("terminal", flags.terminal),
    timeout,
    cwd,
    resume,
    settings: { task, profile, executor },
  };
}

/**
 * The executor of a known profile, with its name.
 * @throws {SummonError} when the profile names none that exists.
 */
export function executorOf(profile: string, config: Config): [Chosen<string>, Executor] {
  const { executor } = config.profiles[profile];
  if (!executor) throw new SummonError("bad_config", `profile "${profile}" names no executor`, 'give it an "executor"');
  const name: Chosen<string> = { value: executor, source: "profile" };
  return [name, lookUp(config.executors, "executor", name, "bad_config")];
}

/** The first candidate that is set, or else the default. */
function choose<T>(fallback: T, candidates: { [Source in Chosen<T>["source"]]?: T | null }): Chosen<T> {
  const [source, value] = Object.entries(candidates).find(([, value]) => value !== undefined && value !== null) ??
    ["defaults", fallback];
  return { value, source } as Chosen<T>;
}

function lookUp<T>(table: Record<string, T>, kind: string, { value, source }: Chosen<string>, code: ErrorCode): T {
  const entry = entryOf(table, value);
  if (entry) return entry;
  const hint = suggestName(value, Object.keys(table));
  if (source === "flag" || source === "token") throw new SummonError(code, `unknown ${kind} "${value}"`, hint);
  throw new SummonError("bad_config", `the configuration names an unknown ${kind} "${value}" (in the ${source})`, hint);
}

function resolveFolder({ cwd, resume }: Selection, host: Host): string {
  const wanted = expandPath(host, host.cwd, cwd ?? resume?.cwd ?? ".");
  const folder = host.realPath(wanted);
  if (!folder || !statOf(folder)?.isDirectory) {
    const hint = resume && !cwd ? "restore it, or start a new conversation" : "pass the project's folder as --cwd";
    throw new SummonError("bad_cwd", `${wanted} is not a folder`, hint);
  }
  if (resume && folder !== resume.cwd) throw conflict("cwd", resume.cwd);
  return folder;
}

function conflict(flag: string, expected: string): SummonError {
  return new SummonError(
    "resume_conflict",
    `the resume token belongs to --${flag} "${expected}"`,
    `leave --${flag} out`,
  );
}
