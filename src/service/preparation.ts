import { parseDuration } from "../base/duration.ts";
import { tempError } from "../base/errors.ts";
import { type LaunchPlan, planLaunch } from "../launch/plan.ts";
import { isSystemError } from "../os/attempt.ts";
import { removePath } from "../os/files.ts";
import { composeHandoff } from "../route/handoff.ts";
import { settingsToCarry } from "../route/route.ts";
import { type Run, RunFolder } from "../runs/folder.ts";
import type { RunRecord } from "../runs/record.ts";
import { runRoot } from "../runs/root.ts";
import { sweepRuns } from "../runs/sweep.ts";
import { announceWindow, type OpenWindow } from "../runs/windows.ts";
import type { EquippedRoute } from "./equipment.ts";

/** A run whose folder exists and whose agent has not started. */
export interface PreparedRun extends Run {
  plan: LaunchPlan;
  /** It has been posted to a window that is open, so nothing is left to start. */
  posted?: boolean;
}

export interface RunTraits extends Pick<RunRecord, "attached" | "tokenFiles"> {
  warnings?: string[];
}

/**
 * Plans the launch, prepares the agent's own state, and makes the run's folder. A follow-up takes its place behind the
 * other turns of its conversation, in its window if that is open.
 * @throws {SummonError} when the run cannot happen; nothing has started then.
 */
export async function prepareRun(
  equipped: EquippedRoute,
  request: string,
  traits: RunTraits = {},
): Promise<PreparedRun> {
  const root = runRoot(equipped.host);
  await sweepRuns(root);
  if (equipped.route.skill.value?.scope === "shipped") {
    (await import("../discovery/shipped-skill.ts")).placeShippedSkill(equipped.host);
  }
  const handoff = composeHandoff(equipped.route, request);
  const create = (place: Place): Promise<PreparedRun> => createRun(root, equipped, handoff, traits, place);
  const { resume } = equipped.route;
  return await (resume ? (await import("./follow-up.ts")).placeFollowUp(root, resume, equipped, create) : create({}));
}

/** Where a run stands among the others of its conversation. */
export interface Place {
  after?: string[];
  window?: OpenWindow;
  bypasses?: OpenWindow;
}

async function createRun(
  root: string,
  equipped: EquippedRoute,
  handoff: string,
  traits: RunTraits,
  place: Place,
): Promise<PreparedRun> {
  const { route, host, api, protocol, terminal } = equipped;
  const { warnings = [], ...recorded } = traits;
  const folder = RunFolder.next(root);
  const sessionFolder = place.window?.folder ?? folder;
  const takesOver = place.window !== undefined || (!place.bypasses && Boolean(place.after?.length));
  const plan = planLaunch({ ...equipped, handoff, folder: sessionFolder, takesOver });
  plan.warnings.push(...warnings);
  plan.notes.push(...await protocol.prepare?.((plan.reopen ?? plan).memo) ?? []);
  const record: RunRecord = {
    ...recorded,
    id: folder.id,
    task: route.task.value,
    profile: route.profile.value,
    executor: route.executor.value,
    model: route.model.value ?? api.model ?? null,
    skill: route.skill.value?.name ?? null,
    runMode: route.runMode.value,
    endpoint: api.endpoint ?? "",
    cwd: route.cwd,
    resumable: Boolean(route.settings.executor.resume_args?.length),
    startedAt: Date.now(),
    timeoutMs: parseDuration(route.timeout.value),
    terminal: place.window ? undefined : terminal?.name,
    returnsAtOnce: terminal?.terminal.returnsAtOnce ?? host.platform === "windows",
    settings: settingsToCarry(route),
    continues: route.resume?.session,
    after: place.after,
    window: terminal && sessionFolder.id,
    bypasses: place.bypasses?.folder.id,
  };
  await inRunFolder(folder, () => {
    folder.create(record);
    if (record.window === record.id) announceWindow({ folder, record }, plan.driver);
  });
  return { folder, record, plan };
}

/**
 * Runs a step that sets a run up, and leaves no half-made run behind.
 * @throws {SummonError} when the step fails.
 */
export async function inRunFolder<T>(folder: RunFolder, step: () => T): Promise<Awaited<T>> {
  try {
    return await step();
  } catch (error) {
    removePath(folder.path);
    throw isSystemError(error) ? tempError(folder.path, error) : error;
  }
}
