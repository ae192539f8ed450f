import { formatDuration } from "../base/duration.ts";
import type { Host } from "../base/host.ts";
import { listRuns, type RunListing } from "../service/status.ts";
import { columns, printJson, printLines } from "./print.ts";

/** `summon status`: the runs that are not yet collected. */
export async function status(flags: { json?: boolean }, host: Host): Promise<number> {
  const { runs } = await listRuns(host);
  if (flags.json) printJson({ runs });
  else if (runs.length === 0) printLines(["No run is waiting."]);
  else printLines(columns([["RUN", "PROFILE", "MODE", "AGE", "STATE"], ...runs.map(rowOf)]));
  return 0;
}

function rowOf({ run, profile, run_mode, age_ms, state }: RunListing): string[] {
  return [run, profile, run_mode, formatDuration(age_ms), state === "needs_user" ? "needs the user" : state];
}
