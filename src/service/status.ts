import type { Host } from "../base/host.ts";
import type { RunMode } from "../config/choices.ts";
import { RunFolder, unlessCollected } from "../runs/folder.ts";
import { runRoot } from "../runs/root.ts";
import { type RunState, settleRun } from "../runs/state.ts";
import { sweepRuns } from "../runs/sweep.ts";

export interface RunListing {
  run: string;
  profile: string;
  run_mode: RunMode;
  age_ms: number;
  state: "working" | "needs_user" | "answered" | "failed" | "died";
}

/** It is what `status --json` prints. */
export interface Status {
  runs: RunListing[];
}

/** The runs that are not yet collected, oldest first. */
export async function listRuns(host: Host): Promise<Status> {
  const root = runRoot(host);
  sweepRuns(root);
  const found = await Promise.all(RunFolder.all(root).map(listingOf));
  return { runs: found.filter((run) => run !== undefined).sort((a, b) => b.age_ms - a.age_ms) };
}

async function listingOf(folder: RunFolder): Promise<RunListing | undefined> {
  const record = folder.read("run");
  const state = record && await settleRun({ folder, record }).catch(unlessCollected);
  if (!record || !state) return undefined;
  const { id: run, profile, runMode: run_mode, startedAt } = record;
  return { run, profile, run_mode, age_ms: Date.now() - startedAt, state: nameOf(state) };
}

function nameOf(state: RunState): RunListing["state"] {
  if (!state.outcome) return state.progress.needsUser ? "needs_user" : "working";
  if (state.outcome.answer) return "answered";
  return state.outcome.failure?.code === "worker_died" ? "died" : "failed";
}
