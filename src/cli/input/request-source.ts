import { fstatSync } from "node:fs";
import { guard as attempt } from "radashi";
import { whenAborted } from "../../base/abort.ts";
import { onlyOneError, SummonError } from "../../base/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../../base/limits.ts";
import { checkRequest, readAtMost, readRequest } from "../../route/request.ts";
import type { Host } from "../../base/host.ts";
import { limitFile } from "../../service/steps/caller-limits.ts";
import { userMessages } from "../../service/steps/past-turns.ts";
import type { RunOptions } from "../../service/running/run.ts";
import { say } from "../output/print.ts";

export interface RequestFlags {
  /** The request as a positional argument. Unlike with `message`, what is piped in goes along. */
  text?: string;
  inputFile?: string;
  deleteInput?: boolean;
  message?: string;
  /** Which of the user's messages to the caller are the request. */
  userMessage?: string;
  attach?: string[];
  /** A reply that names a profile can go without a request. */
  mayMove?: boolean;
}

const STDIN_NAMES = ["-", "/dev/stdin"];
const UNREAD_WARNING = "stdin is a pipe or a file, and it is not read; add --attach - to send it with the request";
const FILE_TYPE_BITS = 0o170000;
const PIPE = 0o010000;
const SILENT_STDIN_MS = 2000;
/** Text that a shell's encoding damaged: nothing but ASCII, with question marks in a row or inside a word. */
const MANGLED = /^(?=[^]*?(\?{3}|(^|\s)\?\?|(^|\s)[a-z]+\?[a-z]+(\s|$)))[^\x80-\uffff]*$/i;
const MANGLED_WARNING =
  "the request has ? in place of some letters: Windows PowerShell 5.1 pipes text as ASCII, so use --input-file there";

/**
 * Functions that read the request, and the data of `--attach -`, from where the flags say.
 * @throws {SummonError} when there is no request, or both would come from stdin.
 */
export function requestSource(
  flags: RequestFlags,
  signal: AbortSignal,
  host: Host,
): Pick<RunOptions, "request" | "stdin" | "piped" | "deletes"> {
  const { text, inputFile, userMessage, attach = [] } = flags;
  const given = Object.entries({
    "the argument": text,
    "-m": flags.message,
    "--input-file": inputFile,
    "--user-message": userMessage,
  })
    .flatMap(([name, value]) => value === undefined ? [] : name);
  if (given.length > 1) throw onlyOneError(`there are two requests: ${given[0]} and ${given[1]}`);
  // A lone dash is the usual name of stdin.
  const message = flags.message ?? (text === "-" ? undefined : text);
  const file = STDIN_NAMES.includes(inputFile ?? "-") ? undefined : inputFile;
  if (flags.deleteInput && !file) {
    throw new SummonError("usage", "--delete-input has no file to delete", "name one with --input-file");
  }
  if (flags.deleteInput) limitFile(file!, "--delete-input", host);
  const isPiped = message === undefined && !file && userMessage === undefined;
  const readers = attach.filter((name) => name === "-").length + Number(isPiped);
  if (readers > 1) {
    throw new SummonError(
      "usage",
      "stdin can be read only once",
      "with --attach -, pass the request by -m or --input-file",
    );
  }
  if (readers === 1 && Deno.stdin.isTerminal() && !(isPiped && flags.mayMove)) {
    throw isPiped
      ? noRequest()
      : new SummonError("usage", "there is nothing to attach: stdin is a terminal", "pipe it in, or name a file");
  }
  const takesPiped = text !== undefined && readers === 0 && !Deno.stdin.isTerminal();
  let attached: Promise<Uint8Array | undefined> | undefined;
  return {
    deletes: flags.deleteInput ? file : undefined,
    // `compare` calls this once for each profile, and stdin can be read only once.
    stdin: () => attached ??= awaitInput(readAtMost(Deno.stdin, MAX_ATTACHMENT_BYTES), "--attach - on stdin", signal),
    piped: takesPiped ? () => attached ??= readPiped(signal) : undefined,
    async request(isOptional) {
      if (isPiped && Deno.stdin.isTerminal()) {
        if (isOptional) return undefined;
        throw noRequest();
      }
      if (message !== undefined || userMessage !== undefined) {
        const request = message === undefined ? userMessages(userMessage!, host) : checkRequest(message, given[0]);
        if (readers === 0 && !takesPiped && stdinHasMaterial()) say(UNREAD_WARNING, "warning");
        return request;
      }
      const source = `the request on ${file ?? "stdin; close it, or pass --input-file"}`;
      const request = await awaitInput(readRequest(file), source, signal).catch((error) => {
        if (isOptional && !file && error instanceof SummonError && error.code === "request_empty") return undefined;
        throw error;
      });
      if (!file && request && MANGLED.test(request)) say(MANGLED_WARNING, "warning");
      return request;
    },
  };
}

function noRequest(): SummonError {
  const hint = "put the request in quotes after the command, pipe it in, or pass --input-file";
  return new SummonError("usage", "there is no request: stdin is a terminal", hint);
}

async function readPiped(signal: AbortSignal): Promise<Uint8Array | undefined> {
  const what = "what is piped in; -m in front of the request leaves stdin alone";
  const bytes = await awaitInput(readAtMost(Deno.stdin, MAX_ATTACHMENT_BYTES), what, signal);
  // The command in front of the pipe has probably failed.
  if (bytes?.length === 0 && stdinHasMaterial()) {
    say("nothing was piped in, so the request goes alone", "warning");
  }
  return bytes;
}

/** Awaits a read. If that takes long, stderr says what is awaited. The signal ends the wait. */
async function awaitInput<T>(reading: Promise<T>, what: string, signal: AbortSignal): Promise<T> {
  const timer = setTimeout(() => say(`waiting for the end of ${what}`), SILENT_STDIN_MS);
  const result = await Promise.race([reading, whenAborted(signal)]).finally(() => clearTimeout(timer));
  if (signal.aborted) throw new SummonError("cancelled", `the run was cancelled by ${signal.reason}`);
  return result as T;
}

/** Whether stdin is a pipe, or a file with something in it. Reading it to find out could take a shell loop's input. */
function stdinHasMaterial(): boolean {
  if (Deno.stdin.isTerminal()) return false;
  const { mode = 0, size = 0 } = attempt(() => fstatSync(0)) ?? {};
  return (mode & FILE_TYPE_BITS) === PIPE || size > 0;
}
