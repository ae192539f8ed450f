import { parseDuration } from "../base/duration.ts";
import { secretsIn } from "../base/secrets.ts";
import type { AnswerRules } from "../turn/conclusion.ts";
import { type AgentCommand, planCommand, type PlanInput, type SessionFolder } from "./command.ts";

export type DriverName = "stream" | "interface";

/** Everything that a worker needs to take one turn, as data. */
export interface LaunchPlan extends AgentCommand, AnswerRules {
  protocol?: string;
  driver: DriverName;
  /** `live` is the non-interactive protocol shown in a window; `interface` is the agent's own. */
  view: "none" | "live" | "interface";
  folder: SessionFolder;
  timeoutMs: number;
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
  const inWindow = route.runMode.value === "visible";
  const obstacle = inWindow ? protocol.interfaceObstacle?.(route) : undefined;
  const interactive = inWindow && !obstacle && Boolean(executor.visible && protocol.hasInterface);
  const command = planCommand(
    input,
    (inWindow && !obstacle && executor.visible) || executor.background || {},
    interactive,
  );
  const { id, path, events, scratch } = input.folder;
  return {
    ...command,
    protocol: executor.protocol,
    driver: interactive ? "interface" : "stream",
    view: interactive ? "interface" : inWindow ? "live" : "none",
    folder: { id, path, events, scratch },
    secrets: secretsIn([host.env, api.variables], profile.required_env),
    restoreAnswer: task.restore_answer ?? true,
    timeoutMs: parseDuration(route.timeout.value),
    signalTimeoutMs: parseDuration(config.defaults.signal_timeout),
    notes: [...obstacle ? [`${obstacle}, so the window shows live output`] : [], ...command.notes],
  };
}
