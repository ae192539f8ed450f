import { EXIT_CODES, SummonError } from "../base/errors.ts";
import { reportOf } from "../service/report.ts";
import type { RunResult } from "../service/result.ts";
import { failureOf } from "../turn/outcome.ts";
import { checkOutputFile, writeOutputFile } from "./output-file.ts";
import { printLines, say } from "./print.ts";
import { sayFailure, sayOutcome } from "./report.ts";

export interface DeliveryFlags {
  json?: boolean;
  /** An absolute path. */
  output?: string;
}

/** What a shell reports for a program that wrote to a closed pipe. */
const CLOSED_PIPE = 141;
const UNWRITABLE_STDOUT = EXIT_CODES.output_unwritable;

const STILL_RUNNING = 75;

/** @throws {SummonError} when `--output` cannot be written. */
export function checkDelivery({ json, output }: DeliveryFlags): DeliveryFlags {
  return { json, output: output && checkOutputFile(output) };
}

/** Writes a result out and returns the exit code. The run's files go only once the answer has really been written. */
export async function deliver(result: RunResult, flags: DeliveryFlags, signal: AbortSignal): Promise<number> {
  const { record, outcome } = result;
  if (!outcome) return leaveRunning(result, flags, signal);
  const { answer } = outcome;
  const fileError = answer && flags.output ? writeOutputFile(flags.output, answer.text) : undefined;
  const output = answer && !fileError ? flags.output : undefined;
  const reported = fileError ? { ...outcome, failure: failureOf(fileError) } : outcome;
  sayOutcome(record, reported);

  let text = output ? `${output}\n` : answer?.text ?? "";
  if (flags.json) {
    text = `${JSON.stringify({ ...reportOf(record, reported), ...output && { answer: null, output } })}\n`;
  }
  if (text && !text.endsWith("\n") && Deno.stdout.isTerminal()) text += "\n";
  const interrupted = new Promise<number>((resolve) =>
    signal.addEventListener("abort", () => resolve(EXIT_CODES.cancelled))
  );
  const problem = await Promise.race([writeStdout(text), interrupted]);
  if (problem && answer && !output) {
    if (result.undelivered() && problem !== CLOSED_PIPE) {
      say(`the answer was not written out; collect it with: summon wait ${record.id}`);
    }
    return problem;
  }
  result.delivered();
  return reported.failure?.exit_code ?? 0;
}

function leaveRunning({ record, progress }: RunResult, flags: DeliveryFlags, signal: AbortSignal): number {
  const next = `collect it with: summon wait ${record.id}`;
  const failure = signal.aborted
    ? failureOf(new SummonError("cancelled", `${signal.reason} ended the wait, and the run goes on`, next))
    : undefined;
  if (failure) sayFailure(failure);
  else say(`still running (${progress.activity}); ${next}`);
  if (flags.json) printLines([JSON.stringify(reportOf(record, { failure, sessionId: progress.sessionId }))]);
  return failure ? EXIT_CODES.cancelled : STILL_RUNNING;
}

/** Resolves to 0, or to the exit code for the reason why not all of the text was written. */
async function writeStdout(text: string): Promise<number> {
  try {
    for (let rest = new TextEncoder().encode(text); rest.length > 0;) {
      rest = rest.subarray(await Deno.stdout.write(rest.subarray(0, 1 << 20)));
    }
    return 0;
  } catch (error) {
    return error instanceof Deno.errors.BrokenPipe ? CLOSED_PIPE : UNWRITABLE_STDOUT;
  }
}
