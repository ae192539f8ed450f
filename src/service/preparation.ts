import { SummonError, tempError } from "../base/errors.ts";
import { type LaunchPlan, planLaunch } from "../launch/plan.ts";
import { composeHandoff } from "../route/handoff.ts";
import { type Run, RunFolder } from "../runs/folder.ts";
import type { RunRecord } from "../runs/record.ts";
import { runRoot } from "../runs/root.ts";
import { sweepRuns } from "../runs/sweep.ts";
import type { EquippedRoute } from "./equipment.ts";

/** A run whose folder exists and whose agent has not started. */
export interface PreparedRun extends Run {
  plan: LaunchPlan;
}

/**
 * Plans the launch, prepares the agent's own state, and makes the run's folder.
 * @throws {SummonError} when the run cannot happen; nothing has started then.
 */
export async function prepareRun(equipped: EquippedRoute, request: string): Promise<PreparedRun> {
  const { route, host, api, protocol, terminal } = equipped;
  const root = runRoot(host);
  sweepRuns(root);
  const folder = RunFolder.next(root);
  const plan = planLaunch({ ...equipped, handoff: composeHandoff(route, request), folder });
  plan.notes.push(...await protocol.prepare?.(plan.memo) ?? []);
  const record: RunRecord = {
    id: folder.id,
    task: route.task.value,
    profile: route.profile.value,
    executor: route.executor.value,
    model: route.model.value,
    skill: route.skill.value?.name ?? null,
    runMode: route.runMode.value,
    endpoint: api.endpoint ?? "",
    cwd: route.cwd,
    resumable: Boolean(route.settings.executor.resume_args?.length),
    startedAt: Date.now(),
    timeoutMs: plan.timeoutMs,
    terminal: terminal?.name,
    returnsAtOnce: terminal?.terminal.returnsAtOnce ?? host.platform === "windows",
  };
  await inRunFolder(folder, () => folder.create(record));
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
    folder.discard();
    throw error instanceof SummonError ? error : tempError(folder.path, error);
  }
}
