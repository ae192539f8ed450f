import { type ErrorCode, EXIT_CODES, type SummonError } from "../base/errors.ts";
import type { FileChange } from "../workspace/changes.ts";
import type { FailureCause } from "./events.ts";
import type { Answer, Usage } from "./turn.ts";

/** The end of what an agent's process wrote. */
export interface Streams {
  stdout: string;
  stderr: string;
}

export interface Failure {
  source: "agent" | "summon";
  code: ErrorCode;
  message: string;
  hint: string | null;
  cause: FailureCause | null;
  /** When a rate limit or a usage limit ends, as an ISO time. */
  resets_at: string | null;
  exit_code: number;
  stdout: string | null;
  stderr: string | null;
}

/**
 * How far a run's words have come. `unconfirmed`: they were on their way, and the agent has shown no sign of them.
 * `handed`: the agent has a steer, and its model has yet to read it.
 */
export type RequestState = "unsent" | "unconfirmed" | "handed" | "received";

/** How a run ended: with an answer, or with a failure and whatever had been said. */
export interface Outcome {
  answer?: Answer;
  failure?: Failure;
  partial?: string;
  /** Known for a run that Summon has stopped, and for a steer. */
  request?: RequestState;
  sessionId?: string;
  usage?: Usage;
  /** The model that the agent says it used. */
  modelUsed?: string;
  /** What differs in the git work tree since the start of the turn, if changes were tracked. */
  changes?: FileChange[];
  warnings: string[];
  endedAt: number;
}

export function failureOf({ code, message, hint }: SummonError): Failure {
  return {
    source: "summon",
    code,
    message,
    hint: hint ?? null,
    cause: null,
    resets_at: null,
    exit_code: EXIT_CODES[code],
    stdout: null,
    stderr: null,
  };
}

export function failedOutcome(error: SummonError, sessionId?: string): Outcome {
  return { failure: failureOf(error), sessionId, warnings: [], endedAt: Date.now() };
}
