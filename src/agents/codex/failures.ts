// Why a turn of Codex's failed.
import { valueAt } from "../../base/json.ts";
import { cutAnswer, type FailureCause, type FailureEvent, failureEvent, filteredAnswer } from "../../turn/events.ts";
import type { Params } from "./events.ts";
import type { CodexMemo } from "./launch.ts";

/** What `codex exec` exits with when a turn fails. The server exits with 0. */
const FAILED_TURN_EXIT_CODE = 1;

export const EMPTY_COMMAND = ["/bin/sh", "-c", ":"];

export const SANDBOX_REMEDY = "on Linux, install bubblewrap and let it create user namespaces, which AppArmor or a " +
  "container may forbid; if the machine itself is a sandbox, you can choose --permissions full";

const INTERRUPTED = "the turn was interrupted in the window, or a tool was refused there";

/** By `codexErrorInfo`, or the HTTP status in it. */
const CAUSES: Record<string, FailureCause> = {
  contextWindowExceeded: "context",
  usageLimitExceeded: "usage_limit",
  sessionBudgetExceeded: "usage_limit",
  apiKeySpendLimitExceeded: "usage_limit",
  projectSpendLimitExceeded: "usage_limit",
  organizationSpendLimitExceeded: "usage_limit",
  rateLimitExceeded: "rate_limit",
  429: "rate_limit",
  modelNotFound: "model",
  sandboxError: "sandbox",
  unauthorized: "login",
  401: "login",
};

const POLICY_ERRORS = ["cyberPolicy", "bioPolicy", "misalignmentPolicyViolation"];

/** By a goal's status. "cleared" stands for a goal that the user has removed. */
const GOAL_ENDINGS: Record<string, string> = {
  active: "it stopped working on it",
  blocked: "it is blocked",
  paused: "it was paused",
  cleared: "it was cleared",
  budgetLimited: "its token budget is used up",
  usageLimited: "the usage limit is reached",
};

export function describe({ message, additionalDetails }: Params["error"]): string {
  return additionalDetails ? `${message} (${additionalDetails})` : message;
}

/** The API's reason, if it stopped a response before its end. */
export function incompleteReason(error: Params["error"]): string | undefined {
  return /Incomplete response returned, reason: (\w+)/.exec(describe(error))?.[1];
}

/** A failure in the server's own words. Without an interface it has the exit code that Codex would give. */
export function serverFailure(message: string, { window }: CodexMemo): FailureEvent {
  // Where the sandbox denies a path, Codex reads even AGENTS.md through it.
  const printed = /fs sandbox helper failed.*?: \d+: (.*)/s.exec(message)?.[1];
  if (printed) return sandboxFailure(printed);
  return { ...failureEvent(message), exitCode: window ? undefined : FAILED_TURN_EXIT_CODE };
}

/** `limits` is the latest report of the subscription's limits. */
export function turnFailure(
  { status, error }: Params["turn"],
  memo: CodexMemo,
  limits?: Params["rateLimits"],
): FailureEvent {
  if (status === "interrupted" && !error.message) {
    return serverFailure(memo.window ? INTERRUPTED : "it was interrupted", memo);
  }
  const info = error.codexErrorInfo;
  const kind = String(typeof info === "string" ? info : valueAt(Object.values(info ?? {})[0], "httpStatusCode"));
  const reason = incompleteReason(error);
  if (reason === "content_filter" || POLICY_ERRORS.includes(kind)) return filteredAnswer(reason ?? describe(error));
  if (reason) return reason === "max_output_tokens" ? cutAnswer() : cutAnswer(reason);
  const cause = CAUSES[kind] === "login" && memo.usesKey ? "key" : CAUSES[kind];
  const resetsAt = cause === "usage_limit" && limits ? resetOf(limits) : undefined;
  return { ...serverFailure(describe(error), memo), cause, resetsAt };
}

/** The failure of a turn whose goal has not become complete. The objective is left out: its words could pass for a cause. */
export function goalFailure(status: string, limits?: Params["rateLimits"]): FailureEvent {
  const failure = failureEvent(`Codex did not finish its goal: ${GOAL_ENDINGS[status] ?? `its status is ${status}`}`);
  return status === "usageLimited"
    ? { ...failure, cause: "usage_limit", resetsAt: limits && resetOf(limits) }
    : { ...failure, hint: "`summon reply` can tell the agent how to go on" };
}

/** The failure of a turn whose commands could not run. `reason` is what the sandbox printed. */
export function sandboxFailure(reason: string): FailureEvent {
  const message = `Codex's sandbox cannot start, so none of its commands can run: ${reason.trim().split("\n")[0]}`;
  return { type: "failure", message, hint: SANDBOX_REMEDY, cause: "sandbox" };
}

/** When the last of the used-up limits ends. */
function resetOf({ primary, secondary }: Params["rateLimits"]): string | undefined {
  const times = [primary, secondary].flatMap(({ usedPercent = 0, resetsAt }) => usedPercent >= 100 && resetsAt || []);
  return times.length > 0 ? new Date(Math.max(...times) * 1000).toISOString() : undefined;
}
