import { whenAborted } from "../base/abort.ts";
import { SummonError } from "../base/errors.ts";
import { checkRequest, readRequest } from "../route/request.ts";
import type { RunOrder } from "../service/run.ts";
import { say } from "./print.ts";

export interface RequestFlags {
  inputFile?: string;
  message?: string;
}

const SILENT_STDIN_MS = 2000;
/** Nothing but ASCII, with question marks in a row or inside a word. */
const MANGLED = /^(?=[^]*?(\?{3}|(^|\s)\?\?|(^|\s)[a-z]+\?[a-z]+(\s|$)))[^\x80-\uffff]*$/i;
const MANGLED_WARNING =
  "the request has ? where letters may have been: Windows PowerShell 5.1 pipes text as ASCII, so use --input-file there";

/**
 * The means to read the request from where the flags say.
 * @throws {SummonError} when there is none to read.
 */
export function requestSource({ inputFile, message }: RequestFlags, signal: AbortSignal): RunOrder["request"] {
  if (message !== undefined) {
    if (inputFile) throw new SummonError("usage", "there are two requests: -m and --input-file", "pass one of them");
    return () => checkRequest(message, "-m");
  }
  const file = ["-", "/dev/stdin"].includes(inputFile ?? "-") ? undefined : inputFile;
  if (!file && Deno.stdin.isTerminal()) {
    throw new SummonError(
      "usage",
      "there is no request: stdin is a terminal",
      "pipe the request in, or pass --input-file or -m",
    );
  }
  return async () => {
    const notice = `waiting for the end of the request on ${file ?? "stdin; close it, or pass --input-file"}`;
    const timer = setTimeout(() => say(notice), SILENT_STDIN_MS);
    const request = await Promise.race([readRequest(file), whenAborted(signal)]).finally(() => clearTimeout(timer));
    if (request === undefined) throw new SummonError("cancelled", `the run was cancelled by ${signal.reason}`);
    if (!file && MANGLED.test(request)) say(MANGLED_WARNING, "warning");
    return request;
  };
}
