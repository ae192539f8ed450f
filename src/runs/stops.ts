// The errors with which Summon ends a run, and what such a run says about its words, so that the user neither loses them
// nor sends them twice.
import { formatDuration } from "../base/duration.ts";
import { SummonError } from "../base/errors.ts";
import { failedOutcome, type Outcome, type RequestState } from "../turn/outcome.ts";
import { type Run, type RunRecord, unfinishedRuns } from "./folder.ts";

const STEER_TEXTS: Record<RequestState, string> = {
  unsent: "were not delivered to",
  unconfirmed: "may have been delivered to",
  handed: "were left with the agent, to be read at the next step of",
  received: "were already delivered to",
};

export function timeoutError({ timeoutMs, runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window stays open" : "";
  const message = `the agent did not finish in ${formatDuration(timeoutMs)}${window}`;
  return new SummonError("timeout", message, "allow more with --timeout");
}

export function cancelledError({ runMode }: RunRecord): SummonError {
  const window = runMode === "visible" ? "; its window stays open" : "";
  return new SummonError("cancelled", `the run was cancelled${window}`);
}

export class Interruption extends SummonError {
  constructor() {
    super("cancelled", "the turn was interrupted, and its commands were stopped");
  }
}

export function workerDiedError({ runMode }: RunRecord): SummonError {
  // Windows ends the worker of a closed window before it can say so, which makes a kill look the same.
  if (runMode === "visible" && Deno.build.os === "windows") {
    return new SummonError("window_closed", "the window was closed, or its worker died, before the turn ended");
  }
  const closed = runMode === "visible" ? ", or its window was forced shut" : "";
  const hint =
    "run the request again; a caller's sandbox ends what a command leaves running, so ask for approval there";
  return new SummonError("worker_died", `the run's worker died before the turn ended${closed}`, hint);
}

/** What became of a run's words, as the end of a sentence. For a plain run they must be `unsent` or `unconfirmed`. */
export function requestText({ steers }: RunRecord, request: RequestState): string {
  if (steers) return `its words ${STEER_TEXTS[request]} the turn of run ${steers}`;
  return request === "unsent"
    ? "its request was never sent"
    : "the agent was still starting, so its request may never have been sent";
}

/** The error with which the run ends. If an interrupt has cost it its words, the runs behind it get a warning too. */
export function reportStop(run: Run, error: SummonError, request: RequestState): SummonError {
  const { id, steers, handle = steers } = run.record;
  const text = requestText(run.record, request);
  if (error instanceof Interruption && request !== "received") {
    // This run can be collected before they look at it, so the warning goes into their own folders.
    for (const { folder, record } of unfinishedRuns(run.folder.conversation)) {
      if (record.after?.includes(id)) folder.leaveWarning(id, `run ${id} was interrupted, and ${text}`);
    }
    const hint = "send it again if the agent should have it";
    return new SummonError(error.code, `the run was interrupted, and ${text}`, hint);
  }
  if (!steers && request !== "unsent") return error;
  // The usual hint, to try again, would send the words twice.
  const hint = request === "unsent" ? error.hint : `see what the agent did with: summon log ${handle}`;
  return new SummonError(error.code, `${error.message}; ${text}`, hint);
}

/** The outcome of a run that is stopped with nothing to show from its agent. */
export function stoppedOutcome(run: Run, error: SummonError, request: RequestState, sessionId?: string): Outcome {
  return { ...failedOutcome(reportStop(run, error, request), sessionId), request };
}
