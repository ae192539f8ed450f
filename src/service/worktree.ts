import { basename, join, relative } from "node:path";
import { loadProtocol } from "../agents/registry.ts";
import { reasonOf, RERUN_WITH_APPROVAL, SummonError } from "../base/errors.ts";
import { ancestorsOf, type Host } from "../base/host.ts";
import { entryOf } from "../config/merge.ts";
import { realPath, removePath } from "../os/files.ts";
import { withLock } from "../os/lock.ts";
import type { Route } from "../route/route.ts";
import { unfinishedRuns, unlessCollected } from "../runs/folder.ts";
import { runRoot } from "../runs/root.ts";
import { settleRun } from "../runs/state.ts";
import { openWindows } from "../runs/windows.ts";
import {
  keepWorktree,
  type WaitingWorktree,
  waitingWorktrees,
  worktreeFolder,
  worktreeHolding,
} from "../runs/worktrees.ts";
import type { FileChange } from "../workspace/changes.ts";
import { repositoryOf, requireRepository } from "../workspace/repository.ts";
import { addWorktree, commitProject, mergeWorktree, removeWorktree } from "../workspace/worktree.ts";
import { findConversation } from "./conversation.ts";
import { readinessOf } from "./readiness.ts";
import { currentConfig } from "./settings.ts";

/** It is what `apply --json` prints. */
export interface Application {
  status: "applied" | "discarded";
  project: string;
  changes: FileChange[];
  warnings: string[];
}

/** Git does not make or remove two worktrees safely at once. */
function oneAtATime<T>(host: Host, work: () => Promise<T>): Promise<T> {
  try {
    Deno.mkdirSync(worktreeFolder(host), { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new SummonError("git_failed", `cannot make ${worktreeFolder(host)}: ${reasonOf(error)}`, RERUN_WITH_APPROVAL);
  }
  return withLock(join(worktreeFolder(host), "all"), work);
}

/**
 * Makes a run's worktree, and gives `prepare` the route that works there. If that fails, the worktree goes again.
 * @throws {SummonError} outside git, or when git fails.
 */
export async function inNewWorktree<T>(
  run: string,
  route: Route,
  host: Host,
  prepare: (route: Route) => Promise<T>,
): Promise<T> {
  const project = requireRepository(route.cwd, "--worktree", host);
  const base = await commitProject(project);
  const worktree = await oneAtATime(host, () => {
    const path = join(realPath(worktreeFolder(host))!, run, "tree", basename(project.root));
    const names = {
      run,
      branch: `summon/${run}`,
      project: project.root,
      profile: route.profile.value,
      executor: route.executor.value,
    };
    // The record comes first, so that a kill leaves nothing that `status` does not list.
    const kept = { ...names, path, base, createdAt: Date.now() };
    keepWorktree(host, { ...kept, unfinished: true });
    return Promise.resolve(kept);
  });
  try {
    await oneAtATime(host, () => addWorktree(project, worktree));
    keepWorktree(host, worktree);
    const cwd = join(worktree.path, relative(project.root, route.cwd));
    Deno.mkdirSync(cwd, { recursive: true });
    return await prepare({ ...route, cwd });
  } catch (error) {
    await oneAtATime(host, () => dropWorktree(worktree, host));
    throw error;
  }
}

/**
 * Brings a worktree's changes into its project, all or nothing, and removes it. With `discard` it only removes it.
 * @throws {SummonError} when there is none, an agent still works there, or the changes conflict.
 */
export async function applyWorktree(
  word: string,
  { discard }: { discard?: boolean },
  host: Host,
): Promise<Application> {
  const byRun = waitingWorktrees(host).find(({ run }) => run === word);
  const cwd = byRun?.path ?? (await findConversation(word, host)).conversation.cwd;
  // A broken configuration must stop this before the project changes.
  await currentConfig(host);
  return await oneAtATime(host, async () => {
    const worktree = worktreeHolding(cwd, host);
    if (!worktree) {
      throw new SummonError(
        "unknown_conversation",
        "this conversation has no worktree that waits",
        "`summon status` lists those that do",
      );
    }
    const inside = (folder: string): boolean => ancestorsOf(host, folder).includes(worktree.path);
    for (const run of unfinishedRuns(runRoot(host), ({ record }) => inside(record.cwd))) {
      if ((await settleRun(run).catch(unlessCollected) ?? { outcome: true }).outcome) continue;
      throw new SummonError(
        "apply_conflict",
        `run ${run.record.id} still works in that worktree`,
        "wait for it, or cancel it",
      );
    }
    const changes = discard || worktree.unfinished
      ? []
      : await mergeWorktree(requireRepository(worktree.project, "apply", host), worktree);
    const windows = await openWindows(runRoot(host), ({ record }) => inside(record.conversation.cwd));
    const warnings = [
      ...windows.map(({ folder }) => `the window of run ${folder.id} is still open, in a folder that is gone`),
      ...await dropWorktree(worktree, host),
    ];
    return { status: discard ? "discarded" : "applied", project: worktree.project, changes, warnings };
  });
}

/** Removes a worktree with the trust that was granted for it, and returns what could not be done. */
async function dropWorktree(worktree: WaitingWorktree, host: Host): Promise<string[]> {
  const config = await currentConfig(host);
  const project = repositoryOf(worktree.project, host);
  if (project) await removeWorktree(project, worktree);
  removePath(worktreeFolder(host, worktree.run));
  const executor = entryOf(config.executors, worktree.executor) ?? {};
  const { api } = await readinessOf(worktree.profile, config, host);
  const env = { ...host.env, ...executor.env, ...api?.variables };
  try {
    await (await loadProtocol(executor.protocol)).forget?.({ host, env }, worktree.path);
    return [];
  } catch (error) {
    return [`the agent still trusts ${worktree.path}: ${reasonOf(error)}`];
  }
}
