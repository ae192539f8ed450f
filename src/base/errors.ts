/** Every `error.code`, with the exit code that goes with it. */
export const EXIT_CODES = {
  usage: 64,
  unknown_task: 64,
  unknown_profile: 64,
  unknown_terminal: 64,
  skill_required: 64,
  skill_ambiguous: 64,
  name_ambiguous: 64,
  permissions_unsupported: 64,
  outside_folder: 64,
  resume_conflict: 64,
  request_empty: 65,
  request_unreadable: 65,
  request_too_large: 65,
  bad_cwd: 65,
  bad_token: 65,
  unknown_run: 65,
  run_attached: 65,
  window_busy: 65,
  no_question: 65,
  unknown_conversation: 65,
  output_unwritable: 65,
  bad_attachment: 65,
  bad_schema: 65,
  no_repository: 65,
  diff_empty: 65,
  apply_conflict: 65,
  cli_missing: 69,
  key_missing: 69,
  skill_missing: 69,
  hook_missing: 69,
  no_desktop: 69,
  terminal_missing: 69,
  terminal_failed: 69,
  unsupported: 69,
  untrusted_folder: 69,
  nested: 69,
  sandboxed: 69,
  temp_unusable: 69,
  state_unusable: 69,
  older_version_running: 69,
  agent_state: 69,
  no_transcript: 69,
  git_failed: 69,
  apply_failed: 69,
  setup_failed: 69,
  install_failed: 69,
  // An agent that exits non-zero passes on its own code in place of this one.
  agent_exit: 70,
  turn_failed: 70,
  no_answer: 70,
  no_signal: 70,
  output_too_large: 70,
  window_closed: 70,
  worker_died: 70,
  internal: 70,
  bad_config: 78,
  bad_env_file: 78,
  project_redirect: 78,
  timeout: 124,
  cancelled: 130,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

/** A failure that names its cause and, in `hint`, the remedy. */
export class SummonError extends Error {
  constructor(readonly code: ErrorCode, message: string, readonly hint?: string, options?: ErrorOptions) {
    super(message, options);
  }
}

/** The remedy whenever the cause may be the caller's sandbox. */
export const RERUN_WITH_APPROVAL = "if an agent ran this command in its sandbox, it needs approval to run outside";

/** The message of anything thrown. */
export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Anything thrown, as a SummonError. */
export function asSummonError(error: unknown): SummonError {
  if (error instanceof SummonError) return error;
  return new SummonError("internal", reasonOf(error), "set SUMMON_DEBUG=1 to see a stack trace", { cause: error });
}

export function usageError(message: string): SummonError {
  const hint = "`summon --help` lists the commands, and `summon COMMAND --help` their flags";
  return new SummonError("usage", message, hint);
}

export function onlyOneError(message: string): SummonError {
  return new SummonError("usage", message, "pass only one of them");
}

export function tempError(folder: string, cause: unknown): SummonError {
  const hint = `free some space or point ${
    Deno.build.os === "windows" ? "TEMP" : "TMPDIR"
  } at another folder; ${RERUN_WITH_APPROVAL}`;
  return new SummonError("temp_unusable", `cannot write to ${folder}: ${reasonOf(cause)}`, hint, { cause });
}

export function stateError(folder: string, cause: unknown): SummonError {
  const hint = `free some space there, or check its permissions; ${RERUN_WITH_APPROVAL}`;
  return new SummonError("state_unusable", `cannot write to ${folder}: ${reasonOf(cause)}`, hint, { cause });
}

export function cannotStart(program: string, reason: string): SummonError {
  const hint = "check that it, and the interpreter that it names, are installed and executable";
  return new SummonError("cli_missing", `cannot start ${program}: ${reason}`, hint);
}

/** Deno has no error class for most error numbers, an invalid path or an exited child, so these are told by message. */
const SYSTEM_MESSAGE = /\(os error \d+\)|NUL byte|Empty path|watch limit|process has already terminated/;

/** Whether the system refused an operation, as opposed to a mistake in this program. */
export function isSystemError(error: unknown): error is Error {
  // A SummonError may quote a system's message, but has been explained already. Node's errors name their call.
  return error instanceof Error && !(error instanceof SummonError) &&
    ("syscall" in error || SYSTEM_MESSAGE.test(error.message) ||
      Object.values(Deno.errors).some((kind) => error instanceof kind));
}
