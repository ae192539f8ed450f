import { parseDuration } from "../base/duration.ts";
import { type ErrorCode, SummonError } from "../base/errors.ts";
import { expandPath, type Host } from "../base/host.ts";
import { entryOf } from "../base/json.ts";
import { entryNamed, suggestName } from "../base/suggestion.ts";
import type { PermissionLevel, RunMode } from "../config/choices.ts";
import type { Config, Executor, Profile, Task } from "../config/schema.ts";
import { chooseSkill, type ChosenSkill } from "../discovery/skills.ts";
import { statOf } from "../os/files.ts";
import { readAnswerSchema } from "./answer-schema.ts";
import { projectStating, withProjectDefaults } from "./project-defaults.ts";
import type { CarriedSettings, Resumption } from "./resumption.ts";
import { repositoryRootOf } from "../workspace/repository.ts";
import { originOf } from "../workspace/worktree/record.ts";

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
  ask?: boolean;
  cwd?: string;
  addDirs?: string[];
  effort?: string;
  /** The path of a JSON Schema for this turn's answer. */
  schema?: string;
  /** Go on in a copy of the resumed session. */
  fork?: boolean;
  resume?: Resumption;
  /** The folder of a conversation that goes on in a new session. */
  continuesIn?: string;
  /** The settings that a reply inherits from its conversation. */
  carried?: CarriedSettings;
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
  skill: Chosen<ChosenSkill | null>;
  runMode: Chosen<RunMode>;
  permissions: Chosen<PermissionLevel>;
  terminal: Chosen<string | null>;
  timeout: Chosen<string>;
  ask: Chosen<boolean>;
  effort: Chosen<string | null>;
  /** The JSON Schema of this turn's answer, as text. */
  schema?: string;
  fork?: boolean;
  /** The real path of the folder that the agent works in. */
  cwd: string;
  /** More folders that it may read and, above `read-only`, edit. These are real paths. */
  addDirs: string[];
  resume?: Resumption;
  settings: { task: Task; profile: Profile; executor: Executor };
}

/**
 * Resolves each setting as flag, task, profile, defaults. In a reply the token comes before all but a flag, or a task
 * that a flag names.
 * @throws {SummonError} for an unknown name, or a choice that is needed.
 */
export function resolveRoute(
  config: Config,
  flags: Selection,
  host: Host,
  { withoutSkill = false } = {},
): Route {
  const cwd = resolveFolder(flags, host);
  const { defaults } = withProjectDefaults(config, cwd, host);
  const projectOf = (setting: string): string | undefined => projectStating(setting, config, cwd, host);
  const { resume, carried } = flags;
  const taskName = choose(defaults.task, { flag: flags.task, token: carried?.task });
  const task = lookUp(config.tasks, "task", taskName, "unknown_task", projectOf);
  const profileName = choose(defaults.profile, { flag: flags.profile, token: resume?.profile, task: task.profile });
  if (resume && resume.profile !== profileName.value) {
    throw new SummonError(
      "resume_conflict",
      `this conversation belongs to --profile "${resume.profile}"`,
      "leave --profile out",
    );
  }
  const profile = lookUp(config.profiles, "profile", profileName, "unknown_profile", projectOf);
  const [executorName, executor] = executorOf(profileName.value, config);

  const setting = <Key extends keyof Task & keyof Profile & keyof Config["defaults"]>(
    key: Key,
    flag: Config["defaults"][Key] | undefined,
    token: Config["defaults"][Key] | null | undefined,
  ): Chosen<Config["defaults"][Key]> => {
    const overruled = flags.task !== undefined && task[key];
    const candidates = { flag, token: overruled ? null : token, task: task[key], profile: profile[key] };
    return choose<unknown>(defaults[key], candidates) as Chosen<Config["defaults"][Key]>;
  };

  const timeout = setting("timeout", flags.timeout, carried?.timeout);
  if (parseDuration(timeout.value) === 0) {
    throw new SummonError("usage", "a timeout of zero leaves the agent no time", "write one such as 90s or 30m");
  }
  const ask = setting("ask", flags.ask, carried?.ask);
  let permissions = setting("permissions", flags.permissions, carried?.permissions);
  // At `auto` the agent's own reviewer grants permissions, so a user who passed --ask would never be asked for one.
  const hasReviewer = permissions.value === "auto" && executor.permissions?.auto && executor.permissions.edit;
  if (flags.ask && permissions.source === "defaults" && hasReviewer) permissions = { value: "edit", source: "flag" };
  let skillName = setting("skill", flags.skill, carried?.skill);
  if (flags.skill === null) skillName = { value: null, source: "flag" };
  // A conversation that began without a skill gets none, even if the configuration has changed since.
  else if (carried?.skill === null && !flags.skill && !flags.task) skillName = { value: null, source: "token" };
  // A resumed conversation has its skill already.
  const needsSkill = skillName.value !== null ||
    (task.skill_required && !resume && !flags.continuesIn && flags.skill !== null);
  const skill = needsSkill && !withoutSkill ? chooseSkill(skillName.value, taskName.value, config, cwd, host) : null;
  return {
    task: taskName,
    profile: profileName,
    executor: executorName,
    model: carried && !flags.model
      ? { value: carried.model, source: "token" }
      : choose<string | null>(null, { flag: flags.model, profile: profile.model }),
    skill: { value: skill, source: skillName.source },
    runMode: setting("run_mode", flags.runMode, carried?.runMode),
    permissions,
    terminal: setting("terminal", flags.terminal, carried?.terminal),
    timeout,
    ask: { ...ask, value: ask.value ?? false },
    effort: checkedEffort(setting("effort", flags.effort, carried?.effort), executorName.value, profile, executor),
    schema: flags.schema &&
      readAnswerSchema(expandPath(host, host.cwd, flags.schema)),
    fork: flags.fork,
    cwd,
    addDirs: [
      ...new Set(
        [...carried?.addDirs ?? [], ...flags.addDirs ?? []].map((path) => realFolder(path, host, "check --add-dir")),
      ),
    ],
    resume,
    settings: { task, profile, executor },
  };
}

/**
 * `max` is the highest level that is listed, for an agent with none of that name.
 * @throws {SummonError} for a level that is not listed.
 */
function checkedEffort(effort: Route["effort"], name: string, profile: Profile, executor: Executor): Route["effort"] {
  const levels = profile.effort_levels ?? executor.effort_levels ?? [];
  if (effort.value === null || levels.length === 0 || levels.includes(effort.value)) return effort;
  if (effort.value === "max") return { ...effort, value: levels.at(-1)! };
  throw new SummonError(
    ["flag", "token"].includes(effort.source) ? "usage" : "bad_config",
    `executor "${name}" has no effort "${effort.value}"`,
    `it has ${levels.join(", ")}, and max always works; a profile's effort_levels can list a model's own`,
  );
}

/** What a token must carry for a reply to find this route again. */
export function settingsToCarry(route: Route): CarriedSettings {
  const ifAsked = <T>({ value, source }: Chosen<T>): T | null => source === "flag" || source === "token" ? value : null;
  const skill = route.skill.value;
  return {
    task: route.task.value,
    skill: skill && (skill.scope && skill.scope !== "project" ? skill.name : skill.path),
    model: route.model.value,
    permissions: route.permissions.value,
    runMode: route.runMode.value,
    timeout: ifAsked(route.timeout),
    terminal: ifAsked(route.terminal),
    addDirs: route.addDirs,
    ...ifAsked(route.ask) && { ask: true },
    ...ifAsked(route.effort) ? { effort: route.effort.value! } : {},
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

function lookUp<T>(
  table: Record<string, T>,
  kind: string,
  { value, source }: Chosen<string>,
  code: ErrorCode,
  projectOf?: (setting: string) => string | undefined,
): T {
  if (source === "flag" || source === "token") return entryNamed(table, kind, value, code);
  const entry = entryOf(table, value);
  if (entry) return entry;
  const hint = suggestName(value, Object.keys(table));
  const project = source === "defaults" && projectOf?.(kind);
  const place = project ? `projects.${project}` : `the ${source}`;
  throw new SummonError("bad_config", `the configuration names an unknown ${kind} "${value}" (in ${place})`, hint);
}

function resolveFolder({ cwd, resume, continuesIn = resume?.cwd }: Selection, host: Host): string {
  const hint = continuesIn && !cwd ? "restore it, or start a new conversation" : "pass the project's folder as --cwd";
  const folder = realFolder(cwd ?? continuesIn ?? ".", host, hint);
  if (!continuesIn || folder === continuesIn) return folder;
  // The conversation's project says where to look for it, and moves nothing.
  const origin = originOf(continuesIn, host);
  if (folder === origin || folder === repositoryRootOf(origin, host)) {
    return realFolder(continuesIn, host, "restore it, or start a new conversation");
  }
  const message = `this conversation works in ${continuesIn}, and cannot move to ${folder}`;
  const remedy = folder === host.realPath(continuesIn)
    ? "put the folder back in place of the link"
    : `pass --cwd ${origin}`;
  throw new SummonError("resume_conflict", message, `${remedy}, or start a new conversation`);
}

function realFolder(path: string, host: Host, hint: string): string {
  const wanted = expandPath(host, host.cwd, path);
  const folder = host.realPath(wanted);
  if (folder && statOf(folder)?.isDirectory) return folder;
  throw new SummonError("bad_cwd", `${wanted} is not a folder`, hint);
}
