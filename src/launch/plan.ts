import { parseDuration } from "../base/duration.ts";
import { SummonError } from "../base/errors.ts";
import { secretsIn } from "../base/secrets.ts";
import { variablesGivenToAgent } from "../config/api.ts";
import { lostPermissionsWarning } from "../config/load.ts";
import { isOllama } from "../config/presets.ts";
import type { Route } from "../route/route.ts";
import type { AnswerRules } from "../turn/conclusion.ts";
import { type Repository, repositoryOf } from "../workspace/repository.ts";
import type { WorktreeSetup } from "../workspace/worktree/record.ts";
import { type AgentCommand, planCommand, type PlanInput, type SessionFolder, titleOf } from "./command.ts";

export type DriverName = "stream" | "interface" | "acp";

/** Everything that a driver needs to take one turn. */
export interface LaunchPlan extends AgentCommand, AnswerRules {
  protocol?: string;
  driver: DriverName;
  folder: SessionFolder;
  title: string;
  handoff: string;
  /** The agent will open with this question to the user. */
  dialog?: string;
  /** The agent is started on its conversation, and is sent nothing. */
  opensOnly?: boolean;
  /** A fingerprint of the agent's launch settings. A running agent with the same fingerprint needs no restart. */
  setup: string;
  /** The agent must be restarted even if `setup` is unchanged. */
  restart?: boolean;
  /** The command that opens the interface after a turn that had to run without it. */
  reopen?: AgentCommand;
  /** Where to look for the files that the turn changes. */
  repository?: Repository;
  /** The user's command that makes a new worktree ready, before the agent starts. */
  worktreeSetup?: WorktreeSetup;
  /** The copy that the agent works in: its record's folder, and the means to run git there. */
  copy?: { folder: string; repository?: Repository };
  /** The agent's questions wait for the caller's answer. */
  ask?: boolean;
  signalTimeoutMs: number;
  notes: string[];
}

/**
 * Chooses the driver, and plans the turn for it. It changes nothing on the machine.
 * @throws {SummonError} for anything that this executor cannot do with this route.
 */
export function planLaunch(input: PlanInput): LaunchPlan {
  const { route, host, api, config, protocol } = input;
  const { executor, profile, task } = route.settings;
  // No agent's interface takes a schema, so the window then shows live output.
  const visible = route.runMode.value === "visible" && !route.schema && executor.visible;
  const opensOnly = input.handoff === undefined;
  const lack = visible && !opensOnly && protocol.lacksInterface?.({ host, env: { ...host.env, ...api.variables } });
  const hasInterface = Boolean(visible && protocol.hasInterface && !lack);
  if (opensOnly && !hasInterface && protocol.driver !== "acp") {
    const hint = "`summon reply --run-mode visible` shows its next turn as live output";
    throw new SummonError("unsupported", `executor "${route.executor.value}" has no interface to open`, hint);
  }
  const obstacle = hasInterface && !opensOnly ? protocol.interfaceObstacle?.(input) : undefined;
  const interactive = hasInterface && !obstacle;
  const ask = route.ask.value && Boolean(protocol.controls?.includes("ask"));
  const askNotes = route.ask.value && !ask ? [refuseToAsk(route)] : unaskedPermissions(route);
  const { session, trust, ...command } = planCommand(
    input,
    (!obstacle && !lack && visible) || executor.background || {},
    interactive,
  );
  const resume = { ...route.resume!, session: session! };
  const reopen = obstacle
    ? planCommand(
      {
        ...input,
        route: { ...route, resume, fork: false },
        handoff: undefined,
        materialStart: undefined,
        attachments: [],
      },
      executor.visible!,
      true,
    )
    : undefined;
  const { id, path, events, scratch } = input.folder;
  const { permissions, model, skill, addDirs } = route;
  const given = variablesGivenToAgent(route.settings, api, host);
  return {
    ...command,
    protocol: executor.protocol,
    driver: protocol.driver ?? (hasInterface ? "interface" : "stream"),
    folder: { id, path, events, scratch },
    secrets: secretsIn([host.env, ...given], profile.required_env),
    credentials: secretsIn(given, profile.required_env),
    access: {
      profile: route.profile.value,
      keyFile: api.file,
      login: executor.login,
      isOllama: isOllama(api.url, profile.description),
    },
    restoreAnswer: !route.schema && (task.restore_answer ?? true),
    wantsJson: Boolean(route.schema),
    title: titleOf(input),
    handoff: command.handoff ?? "",
    opensOnly,
    setup: JSON.stringify([
      input.program,
      executor,
      profile.args,
      api,
      permissions.value,
      model.value,
      skill.value?.path,
      addDirs,
      trust.isTrusted || trust.settings,
      ...ask && !protocol.readers.server ? ["ask"] : [],
      ...route.effort.value ? [route.effort.value] : [],
    ]),
    ask,
    reopen,
    restart: Boolean(input.attachments?.length) && interactive && !protocol.readers.server,
    repository: (task.changes ?? profile.changes ?? config.defaults.changes)
      ? repositoryOf(route.cwd, host)
      : undefined,
    signalTimeoutMs: parseDuration(config.defaults.signal_timeout),
    notes: [
      ...["profile", "defaults"].includes(permissions.source) ? lostPermissionsWarning(route.task.value, task) : [],
      ...askNotes,
      ...lack ? [`${lack}, so the window shows live output`] : [],
      ...obstacle ? [`${obstacle}, so the window shows live output, and then the interface`] : [],
      ...new Set([...command.notes, ...reopen?.notes ?? []]),
    ],
  };
}

/** The note for `--ask` at a level at which the agent grants its own permissions. */
function unaskedPermissions({ ask, permissions: { value: level }, settings }: Route): string[] {
  const grantsItself = level === "full" || (level === "auto" && settings.executor.permissions?.auto);
  if (!ask.value || ask.source !== "flag" || !grantsItself) return [];
  return [
    `with ${level} permissions the agent approves its own actions and asks you only questions; to approve them yourself, use --permissions edit`,
  ];
}

/**
 * The note for an agent that cannot ask, when `ask` comes from the defaults, which are meant for every agent that can.
 * @throws {SummonError} when `ask` was chosen for this run, task or profile.
 */
function refuseToAsk({ executor, ask }: Route): string {
  const message = `executor "${executor.value}" cannot pass its questions on`;
  if (ask.source === "defaults") return `${message}, so "ask" does not apply to this run`;
  const hint = "pass --no-ask; you can still answer in the agent's window, or with `summon reply` afterwards";
  throw new SummonError("unsupported", message, hint);
}
