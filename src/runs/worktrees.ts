import { join } from "node:path";
import { ancestorsOf, homeOf, type Host, summonHome } from "../base/host.ts";
import { parseJson } from "../base/json.ts";
import { namesIn, writeAtomically } from "../os/files.ts";
import { peekText } from "../os/text.ts";
import type { Worktree } from "../workspace/worktree.ts";
import { isRunId } from "./folder.ts";

/** A worktree that waits for `apply`. Its folder also has this record and its conversation's latest token. */
export interface WaitingWorktree extends Worktree {
  /** The run that made it. */
  run: string;
  project: string;
  profile: string;
  executor: string;
  createdAt: number;
  /** Git has not finished checking it out, so its missing files must not be applied as deletions. */
  unfinished?: boolean;
}

/** They hold work, so they are kept where nothing sweeps. */
export function worktreeFolder(host: Host, run = ""): string {
  const { env } = host;
  const data = env.XDG_DATA_HOME || (host.platform === "windows" && env.LOCALAPPDATA) ||
    join(homeOf(host), ".local", "share");
  return join(env.SUMMON_HOME ? summonHome(host) : join(data, "summon"), "worktrees", run);
}

export function worktreeTokenFile(host: Host, run: string): string {
  return join(worktreeFolder(host, run), "token");
}

export function keepWorktree(host: Host, worktree: WaitingWorktree): void {
  Deno.mkdirSync(worktreeFolder(host, worktree.run), { recursive: true });
  writeAtomically(join(worktreeFolder(host, worktree.run), "worktree.json"), JSON.stringify(worktree));
}

export function waitingWorktrees(host: Host): WaitingWorktree[] {
  return namesIn(worktreeFolder(host)).filter(isRunId)
    .flatMap((run) => parseJson(peekText(join(worktreeFolder(host, run), "worktree.json"))) as WaitingWorktree ?? []);
}

/** The worktree that holds a folder. */
export function worktreeHolding(folder: string, host: Host): WaitingWorktree | undefined {
  return waitingWorktrees(host).find(({ path }) => ancestorsOf(host, folder).includes(path));
}
