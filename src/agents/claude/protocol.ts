import { type Host, pathsOf } from "../../base/host.ts";
import type { Contribution, PlanContext, Protocol } from "../../launch/protocol.ts";
import { recordHolding } from "../../workspace/worktree/record.ts";
import { HOOK_TIMEOUT_SECONDS, hookSettings } from "../common/hooks.ts";
import { exportedKey, pinApi, usersVariables, withholdKeys } from "./api.ts";
import { claudeHome, type ClaudeMemo } from "./footprint.ts";
import { isWithin } from "./instructions.ts";
import { modLaunch, pointerTo } from "./mod.ts";
import { INITIALIZE, readOutput } from "./output.ts";
import { project, projectLaunch } from "./project.ts";
import { prepareState, type StateChange, stateFile, trustFile } from "./state.ts";
import { readHistory } from "./transcript.ts";
import { watchInterface } from "./watcher.ts";
import { WRITING_TOOLS } from "./writes.ts";

const HOOK_EVENTS = ["SessionStart", "Stop", "StopFailure", "PermissionRequest", "Notification"];

/** Longer than a run waits, since the run's own timeout ends the wait for an answer. */
const ANSWER_TIMEOUT_SECONDS = 7 * 24 * 3600;

/** These tools only put off the answer, to a time when nobody waits for it. */
const DEFERRING_TOOLS = ["ScheduleWakeup", "CronCreate", "ProposeGoal"];

/** These would move the work out of a copy's own files, and `apply` would miss it. */
const WORKTREE_TOOLS = ["EnterWorktree", "Agent(isolation:worktree)"];

/** What the interface could take for a file to attach. The `@@` of a diff is none. */
const MENTION = /(?<![\w@])@[^\s@]/;

type Input = Omit<Contribution<ClaudeMemo>, "memo">;

/** Claude Code. */
export const protocol: Protocol<ClaudeMemo & { change: StateChange }> = {
  hasInterface: true,
  lacksInterface({ host, env }) {
    const skips = { ...env, ...usersVariables({ host, env }) }.CLAUDE_CODE_SKIP_PROMPT_HISTORY;
    return /^(1|true|yes|on)$/i.test(String(skips).trim())
      ? "CLAUDE_CODE_SKIP_PROMPT_HISTORY turns off the transcript that Summon needs to follow Claude Code's interface"
      : undefined;
  },
  interfaceObstacle: ({ attachments = [], handoff = "" }) =>
    attachments.length > 0 && MENTION.test(handoff)
      ? "Claude Code's interface takes an image or a PDF only by attaching every @path in the text"
      : undefined,
  controls: ["steer", "ask"],
  plan(launch) {
    const { route, api, host, interactive, ask, scratch } = launch;
    const input = !interactive
      ? streamInput(launch)
      : launch.handoff === undefined
      ? { prompt: null }
      : host.platform === "windows"
      ? windowsInput(launch)
      : { prompt: withMentions(launch) };
    const pinned = pinApi(launch);
    const withheld = withholdKeys(launch);
    const { settings: projectSettings, ...inProject } = projectLaunch(launch);
    const settings = {
      ...pinned.settings,
      ...projectSettings,
      permissions: permissionRules(launch, input.promptFile),
      // Summon reports a usage limit as a failure, so the window must not take the turn up again by itself.
      ...interactive && { autoContinueAtUsageLimit: false, disableAllHooks: false, hooks: hooksFor(launch) },
    };
    // The interface reports a retry to no hook and no transcript, only to its debug log.
    const logFile = interactive ? scratch("log/debug.txt") : undefined;
    const mod = interactive ? modLaunch(launch, input.promptFile) : undefined;
    // The interface is opened on this session once a turn that it could not take is over.
    const isNew = !route.resume || route.fork;
    const chosen = !interactive && route.runMode.value === "visible" && isNew ? crypto.randomUUID() : undefined;
    const level = route.permissions.value;
    return {
      ...input,
      ...inProject,
      session: chosen ?? (isNew ? undefined : route.resume?.session),
      // Inline, because Claude's exit hint repeats this argument and a settings file would be gone by then.
      args: [
        "--settings",
        JSON.stringify(settings),
        ...inProject.args ?? [],
        ...chosen ? [`--session-id=${chosen}`] : [],
        ...logFile ? [`--debug-file=${logFile}`] : [],
        ...mod?.args ?? [],
        ...ask ? askArgs(launch) : [],
      ],
      files: {
        ...logFile && { [scratch("log")]: null },
        ...mod?.files,
        ...input.files,
        ...inProject.files,
        ...withheld.files,
      },
      env: {
        ...pinned.env,
        ...inProject.env,
        ...withheld.env,
        ...launch.attached.length > 0 && { CLAUDE_CODE_DISABLE_FILE_MENTIONS: "" },
        // A prompt that a project or an earlier session has scheduled would start a turn that nobody asked for.
        CLAUDE_CODE_DISABLE_CRON: "1",
      },
      memo: {
        home: claudeHome(launch),
        resumed: route.resume?.session,
        logFile,
        offerFile: mod?.offerFile,
        ask,
        readOnly: level === "read-only",
        writable: level === "full" ? undefined : [route.cwd, ...route.addDirs],
        wantsAuto: modeArgument(launch) === "--permission-mode=auto",
        opensOnly: launch.handoff === undefined,
        change: {
          file: stateFile(launch),
          interactive,
          keyEnding: api.variables.ANTHROPIC_API_KEY?.slice(-20) || undefined,
        },
      },
    };
  },
  project,
  trustFile,
  exportedKey,
  autoObstacle: ({ endpoint = "api.anthropic.com" }) =>
    endpoint === "api.anthropic.com"
      ? undefined
      : `${endpoint} probably does not support auto mode, so the first shell command would fail`,
  prepare: ({ change }) => prepareState(change),
  readers: {
    output: readOutput,
    watcher: watchInterface,
    history: readHistory,
  },
};

function permissionRules({ route, host, attached }: PlanContext, promptFile?: string): object {
  const { dirname } = pathsOf(host);
  const skill = route.skill.value && dirname(route.skill.value.path);
  const files = [promptFile, attached[0]?.path].filter((path) => path !== undefined);
  // A run whose own folder is the skill's is there to work on the skill.
  const guardsSkill = skill && route.permissions.value !== "full" && !isWithin(host, skill, route.cwd);
  return {
    // --add-dir would open a dialog, and allow writing too.
    allow: [...skill ? [skill] : [], ...files.map(dirname), ...route.addDirs].map((folder) =>
      folderRule("Read", folder, host)
    ),
    deny: [
      ...DEFERRING_TOOLS,
      ...recordHolding(route.cwd, host) ? WORKTREE_TOOLS : [],
      ...guardsSkill ? [folderRule("Edit", skill, host)] : [],
    ],
  };
}

function hooksFor({ hook, ask }: PlanContext): object {
  const [command, ...args] = hook();
  const reporting = { command, args, timeout: HOOK_TIMEOUT_SECONDS };
  const waiting = { ...reporting, args: [...args, "--wait"] };
  return {
    ...hookSettings(HOOK_EVENTS, reporting),
    ...hookSettings(["Stop"], waiting),
    PreToolUse: [{ matcher: WRITING_TOOLS, hooks: [{ type: "command", ...waiting }] }],
    ...ask && hookSettings(["PermissionRequest"], { ...waiting, timeout: ANSWER_TIMEOUT_SECONDS }),
  };
}

function modeArgument({ route, grant }: PlanContext): string | undefined {
  const words = [...grant.args ?? [], ...route.settings.profile.args ?? []];
  return words.findLast((word) => word.startsWith("--permission-mode"));
}

function askArgs(launch: PlanContext): string[] {
  const { route, interactive } = launch;
  const mode = modeArgument(launch);
  // That mode refuses questions too. Without it, the readers refuse the permissions.
  const refusesQuestions = route.permissions.value === "read-only" && mode === "--permission-mode=dontAsk";
  return [
    ...refusesQuestions ? ["--permission-mode=default"] : [],
    ...interactive ? [] : ["--permission-prompt-tool=stdio"],
  ];
}

/** `client_composed` stops Claude from running a /command or attaching an @file that the text mentions. */
function streamInput({ handoff, attached }: PlanContext): Input {
  const blocks = attached.map(({ kind, mime, data }) => ({
    type: kind === "pdf" ? "document" : "image",
    source: { type: "base64", media_type: mime, data },
  }));
  const content = blocks.length > 0 ? [...blocks, { type: "text", text: handoff }] : handoff;
  const line = { type: "user", uuid: crypto.randomUUID(), message: { role: "user", content }, client_composed: true };
  return { prompt: `${JSON.stringify(INITIALIZE)}\n${JSON.stringify(line)}\n` };
}

/** The interface takes a file only by an @mention. */
function withMentions({ handoff = "", attached }: PlanContext): string {
  return handoff + attached.map(({ path }) => `\n\n@"${path}"`).join("");
}

/**
 * On Windows the interface cannot take piped stdin, and a command line is short and shown to other programs. So the
 * argument only names a file. The mod puts the file's text in its place, and where mods are off the model reads it.
 */
function windowsInput(launch: PlanContext): Input {
  const file = launch.scratch("request.txt");
  return {
    overrides: { prompt: "argument", prompt_args: ["--", "{prompt}"] },
    promptFile: file,
    files: { [file]: launch.handoff! },
    prompt: withMentions({ ...launch, handoff: pointerTo(file) }),
  };
}

/** A permission rule takes a gitignore pattern, with // for the root and /c/ for a drive. */
function folderRule(tool: string, folder: string, host: Host): string {
  const path = host.platform === "windows"
    ? folder.replaceAll("\\", "/").replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`)
    : folder;
  return `${tool}(/${path.replace(/[\\*?[\]]/g, "\\$&")}/**)`;
}
