// Turns a runnable route and a request into the job and the record that a conversation is posted.
import { parseDuration } from "../../base/duration.ts";
import { MAX_REQUEST_BYTES } from "../../base/limits.ts";
import type { Api } from "../../config/api.ts";
import type { Executor } from "../../config/schema.ts";
import { placeShippedSkill } from "../../discovery/shipped-skill.ts";
import { planNotices } from "../../launch/notices.ts";
import { ledgerFile } from "../../launch/trust.ts";
import { utf8Size } from "../../os/text.ts";
import { composeHandoff } from "../../route/handoff.ts";
import { tooLarge } from "../../route/request.ts";
import { type Route, settingsToCarry } from "../../route/route.ts";
import { newRunId, type RunRecord } from "../../runs/folder.ts";
import { type Job, planJob } from "../../runs/job.ts";
import { withdrawTrust } from "../../runs/lent-trust.ts";
import { sessionFolder, tempRoot } from "../../runs/temp-folder.ts";
import { recordHolding } from "../../workspace/worktree/record.ts";
import type { GatheredMaterial } from "./material.ts";
import type { RunnableRoute } from "./runnable-route.ts";

/**
 * Plans the launch once on trial, so that what cannot happen is refused before anything is posted, and prepares the
 * agent's own state. Without a request, the job only opens a window.
 * @throws {SummonError} when the run cannot happen.
 */
export async function prepareJob(
  runnable: RunnableRoute,
  request: string | undefined,
  gathered?: GatheredMaterial,
): Promise<{ job: Job; record: Omit<RunRecord, "id"> }> {
  const { route, host, api, config, program, protocol } = runnable;
  await withdrawTrust(ledgerFile(host));
  if (route.skill.value?.scope === "shipped") placeShippedSkill(host);
  const handoff = request === undefined ? undefined : composeHandoff(route, request, gathered?.material);
  if (gathered && handoff && utf8Size(handoff) > MAX_REQUEST_BYTES) throw tooLarge();
  const notify = route.settings.task.notify ?? route.settings.profile.notify ?? config.defaults.notify;
  const job = {
    route,
    api,
    config,
    program,
    handoff,
    materialStart: gathered?.material.length ? composeHandoff(route, request!).length : undefined,
    attachments: gathered?.attachments,
    env: host.env,
    tempRoot: tempRoot(host),
    warnings: [],
    notices: notify ? await planNotices(notify, route.runMode.value, host) : undefined,
  };
  // A turn that is ahead of this one may not have named its session yet.
  const session = route.resume?.session || crypto.randomUUID();
  const plan = planJob(job, { folder: sessionFolder(job.tempRoot, newRunId()), session, takesOver: true }, host);
  const notes = [...plan.notes, ...await protocol.prepare?.((plan.reopen ?? plan).memo) ?? []];
  const worktree = recordHolding(route.cwd, host);
  return {
    job: { ...job, driver: plan.driver, notes },
    record: {
      ...recordOf(route, api),
      worktree: worktree && { path: worktree.path, branch: worktree.branch },
      steerable: protocol.controls?.includes("steer"),
    },
  };
}

/** The fields of a run's record that come from its route. */
export function recordOf(route: Route, api?: Api): Omit<RunRecord, "id"> {
  return {
    task: route.task.value,
    profile: route.profile.value,
    executor: route.executor.value,
    model: route.model.value ?? api?.model ?? null,
    skill: route.skill.value?.name ?? null,
    runMode: route.runMode.value,
    endpoint: api?.endpoint ?? "",
    cwd: route.cwd,
    resumable: canResume(route.settings.executor),
    startedAt: Date.now(),
    timeoutMs: parseDuration(route.timeout.value),
    settings: settingsToCarry(route),
  };
}

export function canResume({ protocol, resume_args }: Executor): boolean {
  return protocol === "acp" || Boolean(resume_args?.length);
}
