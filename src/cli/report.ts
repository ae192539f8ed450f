import type { RunRecord } from "../runs/record.ts";
import { resumeToken } from "../service/report.ts";
import type { Failure, Outcome } from "../turn/outcome.ts";
import { quote, say } from "./print.ts";

export function sayOpening({ id, executor, profile, model, endpoint, skill, runMode, terminal }: RunRecord): void {
  const api = `profile ${profile}, model ${model ?? "default"}, endpoint ${endpoint || "default"}`;
  const mode = terminal ? `${runMode} in ${terminal}` : runMode;
  say(`run ${id}: agent ${executor}, ${api}, skill ${skill ?? "none"}, ${mode}`);
}

export function sayFailure({ message, hint }: Pick<Failure, "message" | "hint">): void {
  say(message);
  if (hint) say(hint, "hint");
}

/** All that stderr says of an outcome. The cause comes after the agent's output, where a caller that cuts will keep it. */
export function sayOutcome(record: RunRecord, outcome: Outcome): void {
  const { failure, partial, warnings } = outcome;
  quote("agent stdout", failure?.stdout);
  quote("agent stderr", failure?.stderr);
  if (partial !== failure?.stdout) quote("partial text, not an answer", partial);
  for (const warning of warnings) say(warning, "warning");
  if (failure) sayFailure(failure);
  const token = resumeToken(record, outcome);
  if (token) say(`continue with --resume ${token}`);
}
