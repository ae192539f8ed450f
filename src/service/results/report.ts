import type { PermissionLevel, RunMode } from "../../config/choices.ts";
import { tokenOf } from "../../conversation/token.ts";
import type { RunRecord } from "../../runs/folder.ts";
import type { Failure, Outcome } from "../../turn/outcome.ts";
import { type PublicQuestion, publicQuestion, type Question } from "../../turn/question.ts";
import type { Usage } from "../../turn/turn.ts";
import type { FileChange } from "../../workspace/changes.ts";

/** What `--json` prints. Apart from `question`, it has the same keys for a success, a failure and a run that goes on. */
export interface Report {
  status: "answered" | "failed" | "running";
  run: string | null;
  handle: string | null;
  answer: string | null;
  restored: boolean;
  partial: string | null;
  resume: string | null;
  session_id: string | null;
  task: string | null;
  profile: string | null;
  executor: string | null;
  model: string | null;
  model_used: string | null;
  skill: string | null;
  run_mode: RunMode | null;
  permissions: PermissionLevel | null;
  cwd: string | null;
  changes: FileChange[] | null;
  worktree: RunRecord["worktree"] | null;
  duration_ms: number | null;
  usage: Usage | null;
  warnings: string[];
  output: string | null;
  error: Failure | null;
  /** Only there while the run waits for `summon answer`. */
  question?: PublicQuestion;
}

export function reportOf(record: RunRecord | undefined, outcome: Partial<Outcome>, question?: Question): Report {
  return {
    status: outcome.failure ? "failed" : outcome.answer ? "answered" : "running",
    run: record?.id ?? null,
    handle: record?.handle ?? null,
    answer: outcome.answer?.text ?? null,
    restored: outcome.answer?.restored ?? false,
    partial: outcome.partial ?? null,
    resume: resumeToken(record, outcome) ?? null,
    session_id: outcome.sessionId ?? null,
    task: record?.task ?? null,
    profile: record?.profile ?? null,
    executor: record?.executor ?? null,
    model: record?.model ?? null,
    model_used: outcome.modelUsed ?? null,
    skill: record?.skill ?? null,
    run_mode: record?.runMode ?? null,
    permissions: record?.settings?.permissions ?? null,
    cwd: record?.cwd ?? null,
    changes: outcome.changes ?? null,
    worktree: record?.worktree ?? null,
    duration_ms: record ? (outcome.endedAt ?? Date.now()) - record.startedAt : null,
    usage: outcome.usage ?? null,
    warnings: outcome.warnings ?? [],
    output: null,
    error: outcome.failure ?? null,
    ...question && { question: publicQuestion(question) },
  };
}

export function resumeToken(
  record: RunRecord | undefined,
  { sessionId, endedAt }: Partial<Outcome>,
): string | undefined {
  return record && endedAt ? tokenOf(record, sessionId) : undefined;
}

const MAX_NAMED_CHANGES = 10;
const CONTROL = /\p{Cc}/u;

/** The changed files in one short line. */
export function changeSummary(changes: FileChange[]): string {
  const named = changes.slice(0, MAX_NAMED_CHANGES).map(({ path, kind }) =>
    `${CONTROL.test(path) ? JSON.stringify(path) : path} (${kind})`
  );
  return `changed files: ${named.join(", ")}${
    changes.length > named.length ? `, and ${changes.length - named.length} more` : ""
  }`;
}

/**
 * Whether a result should point to `apply`. A turn that could not edit, or whose agent never began, has left nothing in
 * its copy, and what waits there may be another agent's.
 */
export function hasWorkToApply({ worktree, settings }: RunRecord, { request, changes }: Outcome): boolean {
  const mayHaveEdited = settings?.permissions !== "read-only" || Boolean(changes?.length);
  return Boolean(worktree) && request !== "unsent" && mayHaveEdited;
}
