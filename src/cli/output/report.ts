import type { ErrorCode } from "../../base/errors.ts";
import { changeSummary, hasWorkToApply, resumeToken } from "../../service/results/report.ts";
import type { Failure, Outcome, RunRecord } from "../../service/types.ts";
import { quote, say, writeRaw } from "./print.ts";
import { voice } from "./voice.ts";

export function sayOpening(record: RunRecord): void {
  if (voice.quiet) return;
  if (voice.terminal && !voice.verbose) return writeRaw(Deno.stderr, voice.terminal.opening(record));
  const { id, executor, profile, model, endpoint, skill, runMode, terminal, settings, cwd } = record;
  const api = `profile ${profile}, model ${model ?? "default"}, endpoint ${endpoint || "default"}`;
  const mode = runMode === "visible" ? `${runMode} in ${terminal ?? "its open window"}` : runMode;
  say(
    `run ${id}: agent ${executor}, ${api}, skill ${
      skill ?? "none"
    }, ${mode}, permissions ${settings?.permissions}, cwd ${cwd}`,
  );
}

/** Ends stderr with the exit code in words, because some shells turn every code into 1. Returns that code. */
export function sayExit(
  exitCode: number,
  code: ErrorCode | "still_running" | "needs_answer" | "more_pages" | "closed_pipe",
): number {
  if (voice.terminal) writeRaw(Deno.stderr, voice.terminal.exit(exitCode, code));
  else say(`exit ${exitCode} (${code})`);
  return exitCode;
}

export function sayFailure({ message, hint }: Pick<Failure, "message" | "hint">): void {
  if (voice.terminal) return writeRaw(Deno.stderr, voice.terminal.failure(message, hint));
  say(message);
  if (hint) say(hint, "hint");
}

/** Describes an outcome on stderr. The cause and its remedy come before the agent's output, which can be long. */
export function sayOutcome(record: RunRecord, outcome: Outcome): void {
  const { failure, partial, warnings } = outcome;
  if (voice.terminal && !voice.verbose) return writeRaw(Deno.stderr, voice.terminal.outcome(record, outcome));
  if (failure) sayFailure(failure);
  quote("agent stdout", failure?.stdout);
  quote("agent stderr", failure?.stderr);
  if (partial !== failure?.stdout) quote("partial text, not an answer", partial);
  if (voice.terminal) return;
  if (outcome.changes?.length) say(changeSummary(outcome.changes));
  if (hasWorkToApply(record, outcome)) {
    const id = record.handle;
    say(
      `the work is in ${record.worktree!.path}; see it with: summon diff ${id}; bring it in with: summon apply ${id}`,
    );
  }
  for (const warning of warnings) say(warning, "warning");
  if (resumeToken(record, outcome)) say(`continue with: summon reply ${record.handle}`);
}

/** On a terminal, says after the answer what `sayOutcome` says before it in a pipe. */
export function sayClosing(record: RunRecord, outcome: Outcome): void {
  if (voice.terminal) writeRaw(Deno.stderr, voice.terminal.closing(record, outcome));
}
