// A request with all that was chosen for it. The worker plans the launch from it when the turn's time has come, since
// only then is it known which session the turn resumes.
import { protocolOf } from "../agents/registry.ts";
import type { Env, Host } from "../base/host.ts";
import type { PlanInput } from "../launch/command.ts";
import { withLongGitPaths } from "../launch/environment.ts";
import type { InputFile } from "../launch/input-file.ts";
import type { NoticePlan } from "../launch/notices.ts";
import { type DriverName, type LaunchPlan, planLaunch } from "../launch/plan.ts";
import { repositoryOf } from "../workspace/repository.ts";
import { recordFolder, recordHolding, type WorktreeRecord, type WorktreeSetup } from "../workspace/worktree/record.ts";
import { envInCopy } from "../workspace/worktree/environment.ts";

export interface Job
  extends Pick<PlanInput, "route" | "api" | "config" | "program" | "handoff" | "materialStart" | "attachments"> {
  /** The caller's environment. A terminal can give a worker another. */
  env: Env;
  /** Where the session's own folder goes. */
  tempRoot: string;
  driver: DriverName;
  warnings: string[];
  /** What the user was told when it was posted. */
  notes?: string[];
  /** For a steer, the request alone. */
  words?: string;
  /** The request's file, to be deleted once the agent has answered. */
  inputFile?: InputFile;
  /** How to tell the user that the run needs them, or has ended. */
  notices?: NoticePlan;
  /** Its settings allow more than the conversation's, and replace those only once the agent has started with them. */
  widens?: boolean;
}

/** The inputs of a launch that are known only when its turn begins. */
export interface TurnStart extends Pick<PlanInput, "folder" | "takesOver" | "handle"> {
  session?: string;
}

/** @throws {SummonError} for anything that the executor cannot do with the job's route. */
export function planJob(job: Omit<Job, "driver">, { session, ...start }: TurnStart, machine: Host): LaunchPlan {
  const { resume, settings, cwd } = job.route;
  const route = { ...job.route, resume: resume && { ...resume, session: session ?? resume.session } };
  const host = { ...machine, env: job.env };
  const plan = planLaunch({ ...job, ...start, route, host, protocol: protocolOf(settings.executor.protocol) });
  plan.warnings.push(...job.warnings, ...plan.notes.filter((note) => job.notes && !job.notes.includes(note)));
  const worktree = recordHolding(cwd, host);
  plan.worktreeSetup = worktree && setupFor(worktree, job, host, plan);
  plan.copy = worktree && { folder: recordFolder(worktree), repository: repositoryOf(worktree.path, host) };
  for (const command of worktree ? [plan, plan.reopen, plan.worktreeSetup] : []) {
    if (!command) continue;
    command.env = envInCopy(host.platform === "windows" ? withLongGitPaths(command.env) : command.env, worktree!);
  }
  return plan;
}

/** The user's `worktree_setup`, if the worktree still needs it. It gets the caller's environment, not the profile's keys. */
function setupFor(
  worktree: WorktreeRecord,
  { route, config }: Pick<Job, "route" | "config">,
  host: Host,
  plan: LaunchPlan,
): WorktreeSetup | undefined {
  const { task, profile } = route.settings;
  const argv = task.worktree_setup ?? profile.worktree_setup ?? config.defaults.worktree_setup;
  const project = worktree.setupDue && argv?.length ? repositoryOf(worktree.path, host) : undefined;
  const { SUMMON_RUN, SUMMON_DEPTH } = plan.env;
  return project && {
    argv: argv!,
    env: { ...host.env, PWD: worktree.path, SUMMON_PROJECT: worktree.project, SUMMON_RUN, SUMMON_DEPTH },
    project: { ...project, root: worktree.project },
    recordFolder: recordFolder(worktree),
  };
}
