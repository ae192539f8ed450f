import { SummonError } from "../base/errors.ts";
import { type Env, homeOf, hookProgram, type Host, pathsOf } from "../base/host.ts";
import type { PermissionLevel } from "../config/choices.ts";
import type { Config, Grant, Mode } from "../config/schema.ts";
import { pathWithNode } from "../discovery/programs.ts";
import type { Attachment } from "../route/attachment.ts";
import type { Route } from "../route/route.ts";
import { inheritedEnv, nextDepth } from "./environment.ts";
import type { PlanContext, Protocol } from "./protocol.ts";
import { loopbackBypass } from "./proxy.ts";
import { signInOf } from "./sign-in.ts";
import { checkPromptFits } from "./size-limits.ts";
import { dialogDetail, type FolderTrust, ledgerFile, leftOutWarning, type Loan, trustOf } from "./trust.ts";

/** How an agent's process is started, as data. */
export interface AgentCommand {
  argv: string[];
  env: Env;
  cwd: string;
  stdin?: string;
  /** The text that the agent is sent, by whatever way. */
  handoff?: string;
  /** Where to make the file that takes the agent's stdout. Without it, stdout is a pipe or the terminal. */
  stdoutFolder?: string;
  /** Scratch files to write, by path. A path with `null` is a folder. */
  files: Record<string, string | null>;
  /** Binary scratch files to write, by path, in base64. */
  binaries?: Record<string, string>;
  /** The path of the scratch file that holds the request. */
  promptFile?: string;
  /** Data that the protocol's `plan` passes on to its readers. */
  memo: unknown;
  /** Trust that the agent must find in its own file, and the ledger to note it in. */
  loan?: Loan & { ledger: string };
}

/** A command, and what its planning found. */
export interface PlannedCommand extends AgentCommand {
  notes: string[];
  warnings: string[];
  session?: string;
  trust: FolderTrust;
  /** The agent will open with this question to the user. */
  dialog?: string;
}

/** Where a session keeps its files. `id` is also the SUMMON_RUN of the agent and its child processes. */
export interface SessionFolder {
  id: string;
  path: string;
  events: string;
  scratch: string;
}

/** A route, with the program, API and protocol that were resolved for it. */
export interface PlanInput
  extends Pick<PlanContext, "route" | "api" | "host" | "handoff" | "materialStart" | "takesOver"> {
  config: Config;
  protocol: Protocol;
  attachments?: Attachment[];
  /** The words that start the agent's CLI. */
  program: string[];
  folder: SessionFolder;
  /** The conversation's handle, for the window's title. */
  handle?: string;
}

/** What each of an executor's lists of arguments lets it do, and the way round for an executor that lacks the list. */
const ABILITIES = {
  model_args: ["choose a model"],
  resume_args: ["resume"],
  dir_args: ["open another folder"],
  fork_args: ["fork a conversation", "reply without --fork, or give a new run the output of `summon read --all`"],
  effort_args: ["take a reasoning effort", "leave --effort and the effort setting out, or choose another profile"],
  schema_args: ["take a schema", "describe the JSON in the request, or choose another profile"],
};

const PROMPT_PLACEHOLDERS = { stdin: [], file: ["{prompt_file}"], argument: ["{prompt}"] };

/**
 * Builds the agent's command from the executor's configured mode and the protocol's additions.
 * @throws {SummonError} for anything that this executor cannot do with this route.
 */
export function planCommand(
  input: PlanInput,
  configured: Mode,
  interactive: boolean,
): PlannedCommand {
  const { route, host, api, config, folder } = input;
  const { executor, profile } = route.settings;
  const { dirname, join } = pathsOf(host);
  const grant = grantFor(route, configured);
  const values: Env = {
    model: route.model.value ?? "",
    session: route.resume?.session ?? "",
    skill_dir: route.skill.value ? dirname(route.skill.value.path) : "",
    cwd: route.cwd,
    effort: route.effort.value ?? "",
    schema: route.schema ?? "",
    schema_file: join(folder.scratch, "schema.json"),
  };
  const ownEnv = Object.entries({ ...executor.env, ...configured.env, ...grant.env });
  const signIn = signInOf(route.settings, api, input.protocol, { host, interactive });
  const inherited = inheritedEnv(input);
  if (signIn.declined) delete inherited[signIn.declined];
  const env = {
    ...inherited,
    ...pathWithNode(input.program, config, host),
    ...Object.fromEntries(ownEnv.map(([name, value]) => [name, fill(value, values)])),
    ...api.variables,
    PWD: route.cwd,
    SUMMON_DEPTH: String(nextDepth(host, config.defaults.max_depth)),
    SUMMON_RUN: folder.id,
  };
  const attachedFolder = join(folder.scratch, "attached");
  const attached = (input.attachments ?? []).map((attachment, index) => ({
    ...attachment,
    path: join(
      attachedFolder,
      `${index + 1}-${attachment.name.replace(/\.\w*$/, "").replace(/[^\w-]+/g, "_").slice(0, 60)}.${
        attachment.mime.split("/")[1]
      }`,
    ),
  }));
  const context: PlanContext = {
    attached,
    grant,
    ...input,
    env,
    interactive,
    trust: trustOf({ ...input, env, interactive }, input.protocol.project),
    ask: route.ask.value && Boolean(input.protocol.controls?.includes("ask")),
    title: titleOf(input),
    events: folder.events,
    hook: () => [requireHook(host), folder.events],
    scratch: (name) => join(folder.scratch, name),
  };
  const added = input.protocol.plan(context);
  const { overrides } = added;

  const mode: Mode = { prompt: "stdin", ...configured, ...overrides };
  const prompt = added.prompt === null ? undefined : added.prompt ?? added.handoff ?? input.handoff;
  const promptFile = added.promptFile ?? (mode.prompt === "file" ? context.scratch("request.txt") : undefined);
  if (promptFile) values.prompt_file = promptFile;
  if (prompt !== undefined && mode.prompt === "argument") values.prompt = prompt;
  const takesModel = [...mode.args ?? [], ...ownEnv.map(([, value]) => value)].some((word) => word.includes("{model}"));
  const before = [
    ...mode.args ?? [],
    ...grant.args ?? [],
    ...overrides?.model_args ??
      (values.model && !takesModel ? requiredArgs("model_args", route) : []),
    ...values.effort ? overrides?.effort_args ?? requiredArgs("effort_args", route) : [],
    ...route.schema ? requiredArgs("schema_args", route) : [],
    ...route.skill.value ? executor.skill_args ?? [] : [],
    ...profile.args ?? [],
  ];
  const filled = (words: string[], more?: Env): string[] => words.map((word) => fill(word, { ...values, ...more }));
  const dirArgs = overrides?.dir_args ?? executor.dir_args;
  if (route.addDirs.length > 0 && !dirArgs) requiredArgs("dir_args", route);
  const resumeKey = route.fork ? "fork_args" : "resume_args";
  const argv = [
    ...input.program,
    ...filled(added.configuredArgs ?? before),
    ...route.addDirs.flatMap((dir) => filled(dirArgs!, { dir })),
    ...added.args ?? [],
    ...filled(route.resume ? overrides?.[resumeKey] ?? requiredArgs(resumeKey, route) : []),
    ...attached.flatMap(({ path }) => filled(overrides?.attach_args ?? executor.attach_args ?? [], { file: path })),
    ...filled(prompt === undefined ? [] : promptArgs(mode, route)),
  ];
  checkPromptFits(context, mode, argv);
  const leftOut = added.guard === "left-out" && context.trust.settings.length > 0;

  return {
    argv,
    env: { ...env, ...added.env, ...loopbackBypass({ ...env, ...added.env }, api, host) },
    cwd: route.cwd,
    stdin: mode.prompt === "stdin" ? prompt : added.emptyStdin ? "" : undefined,
    stdoutFolder: !interactive && writesToFile(mode, route, host) ? homeOf(host) : undefined,
    files: {
      ...promptFile && prompt !== undefined && { [promptFile]: prompt },
      ...attached.length > 0 && { [attachedFolder]: null },
      ...route.schema && { [values.schema_file]: route.schema },
      ...added.files,
    },
    binaries: Object.fromEntries(attached.map(({ path, data }) => [path, data])),
    promptFile,
    memo: added.memo,
    notes: [...signIn.notes, ...added.notes ?? []],
    warnings: [...leftOut ? [leftOutWarning(context)] : [], ...added.warnings ?? []],
    handoff: added.handoff ?? input.handoff,
    trust: context.trust,
    dialog: added.guard === "dialog" ? dialogDetail(context) : undefined,
    loan: added.loan && { ...added.loan, ledger: ledgerFile(host) },
    session: added.session,
  };
}

/**
 * The arguments and variables for the route's permission level. `auto` is `edit` where the agent has no guarded mode.
 * @throws {SummonError} for a level that was asked for and that the executor lacks.
 */
export function grantFor({ permissions, executor, settings }: Route, mode: Mode): Grant {
  // Summon itself answers an ACP agent's permission requests, so every level exists unless the executor sets it to null.
  const answered = settings.executor.protocol === "acp" && { "read-only": {}, edit: {}, full: {} };
  const levels = { ...answered, ...settings.executor.permissions, ...mode.permissions };
  const level: PermissionLevel = permissions.value === "auto" && !levels.auto ? "edit" : permissions.value;
  const grant = levels[level];
  if (grant) return grant;
  // `auto` is only the default here, so an executor without levels runs with its own permissions.
  if (permissions.value === "auto" && ["defaults", "token"].includes(permissions.source)) return {};
  const offered = Object.entries(levels).filter(([, grant]) => grant).map(([name]) => name);
  throw new SummonError(
    "permissions_unsupported",
    `executor "${executor.value}" has no "${permissions.value}" permission level`,
    `it has ${offered.join(", ") || "none"}; levels are set in executors.${executor.value}.permissions`,
  );
}

export function titleOf(
  { route, host, folder, handle }: Pick<PlanInput, "route" | "host" | "handle"> & { folder: { id: string } },
): string {
  return `${handle ?? folder.id} · ${route.profile.value} · ${pathsOf(host).basename(route.cwd)}`;
}

function requireHook(host: Host): string {
  if (host.isProgram(hookProgram(host))) return hookProgram(host);
  const hint = "keep it beside summon; `deno task compile` builds both";
  throw new SummonError("hook_missing", `visible mode needs ${hookProgram(host)}`, hint);
}

/** Fills the placeholders of a configured word in one pass, so that a placeholder inside a value stays literal. */
export function fill(word: string, values: Env): string {
  return word.replace(/\{(\w+)\}/g, (placeholder, name) => Object.hasOwn(values, name) ? values[name] : placeholder);
}

function promptArgs({ args = [], prompt = "stdin", prompt_args }: Mode, route: Route): string[] {
  const [placeholder] = PROMPT_PLACEHOLDERS[prompt] as string[];
  const stated = [...args, ...prompt_args ?? []];
  const stray = stated.flatMap((word) => word.match(/\{prompt(_file)?\}/g) ?? []).find((word) => word !== placeholder);
  if (stray) {
    const message = `executor "${route.executor.value}" uses ${stray}, but its prompt goes by ${prompt}`;
    throw new SummonError(
      "bad_config",
      message,
      '{prompt} goes with "prompt": "argument", and {prompt_file} with "file"',
    );
  }
  const placed = stated.some((word) => word.includes(placeholder));
  return [...prompt_args ?? [], ...placed ? [] : PROMPT_PLACEHOLDERS[prompt]];
}

/** Whether the agent's stdout goes to a file. Not on Windows, where Node's writes to a pipe are synchronous. */
function writesToFile({ stdout, prompt }: Mode, route: Route, host: Host): boolean {
  if (stdout === "file" && prompt === "argument") {
    const message =
      `executor "${route.executor.value}" has "stdout": "file", which cannot go with a prompt by argument`;
    throw new SummonError("bad_config", message, 'let the prompt go by "stdin" or "file", or set "stdout": "pipe"');
  }
  return stdout === "file" && host.platform !== "windows";
}

function requiredArgs(
  key: keyof typeof ABILITIES,
  { executor, settings }: Route,
): string[] {
  const args = settings.executor[key];
  if (args?.length) return args;
  const [ability, alternative] = ABILITIES[key];
  const hint = `${alternative ? `${alternative}; or, ` : ""}if its CLI can, set executors.${executor.value}.${key}`;
  throw new SummonError("unsupported", `executor "${executor.value}" cannot ${ability}`, hint);
}
