import type { CallToolResult } from "@modelcontextprotocol/server";
import { SummonError } from "../base/errors.ts";
import { utf8Size } from "../os/text.ts";
import { changeSummary, type Report, reportOf } from "../service/report.ts";
import type { RunResult } from "../service/result.ts";
import { type Failure, failureOf } from "../turn/outcome.ts";

/** What a tool gives, with the runs that it delivers once the client has it. */
export interface Reply {
  result: CallToolResult;
  delivers?: RunResult[];
}

export interface Paging {
  offset?: number;
  /** Callers cut a tool's result, some at 10,000 bytes. */
  pageBytes: number;
}

interface Whole {
  text: string;
  /** Some callers show their model only the text and others only the object, so both have all that it needs. */
  notes: string[];
  report: object;
  /** The same without the long texts, to go with a page. */
  outline: object;
  isError?: boolean;
}

function resultOf(text: string, notes: string[], structuredContent: object, isError?: boolean): CallToolResult {
  const content = [text, notes.map((note) => `summon: ${note}`).join("\n")].filter(Boolean).map((
    text,
  ) => ({ type: "text", text } as const));
  return { content, structuredContent: { ...structuredContent }, ...isError && { isError } };
}

/** The whole, or one page of its text with the call that gives the next. */
export function pageOf(
  { text, notes, report, outline, isError }: Whole,
  { offset = 0, pageBytes }: Paging,
  call: string,
): { result: CallToolResult; last: boolean } {
  if (offset >= text.length && offset > 0) {
    throw new SummonError("usage", `offset ${offset} is past the end, which is at ${text.length}`);
  }
  let end = Math.min(text.length, offset + pageBytes);
  while (utf8Size(JSON.stringify(text.slice(offset, end))) > pageBytes) end -= Math.ceil((end - offset) / 10);
  if (/[\ud800-\udbff]/.test(text[end - 1] ?? "") && end < text.length) end--;
  const last = end === text.length;
  if (last && offset === 0) return { result: resultOf(text, notes, report, isError), last };
  const next = last
    ? null
    : `this is one page of ${text.length} characters, to be joined with the others as they are; call ${call} and offset ${end}`;
  const page = text.slice(offset, end);
  return { result: resultOf(page, next ? [next] : notes, { ...outline, page, next }, isError), last };
}

function failureText({ message, hint, code, exit_code, stdout, stderr }: Failure, partial?: string | null): string {
  const streams = Object.entries({
    "agent stdout": stdout,
    "agent stderr": stderr,
    "partial text, not an answer": partial,
  });
  const quoted = streams.flatMap(([label, text]) => text?.trim() ? [`--- ${label} ---`, text.trimEnd()] : []);
  return [`exit ${exit_code} (${code}): ${message}`, ...hint ? [`hint: ${hint}`] : [], ...quoted].join("\n");
}

export function errorReply(error: SummonError): Reply {
  const failure = failureOf(error);
  return { result: resultOf(failureText(failure), [], reportOf(undefined, { failure }), true) };
}

export function plainReply(text: string, report: object): Reply {
  return { result: resultOf(text, [], report) };
}

/** One run's result, or those of a comparison. None is delivered before all have ended and the last page is out. */
export function runsReply(
  results: RunResult[],
  paging: Paging,
  notices: string[],
  several = results.length > 1,
): Reply {
  const reports = results.map(({ record, outcome, progress }) =>
    reportOf(record, outcome ?? { sessionId: progress.sessionId })
  );
  const outlines = reports.map((report) => ({
    ...report,
    answer: null,
    partial: null,

    error: report.error && { ...report.error, stdout: null, stderr: null },
  }));
  const shaped = (list: object[]): object => several ? { results: list } : list[0];
  const call = `wait with run "${results.map(({ record }) => record.id).join()}"`;
  const running = results.filter(({ outcome }) => !outcome);
  if (running.length > 0) {
    const next = `${
      [...notices, `still running (${running.map(({ progress }) => progress.activity).join("; ")})`].join("; ")
    }; call ${call}`;
    return { result: resultOf("", [next], { ...shaped(outlines), status: "running", next }) };
  }
  const textOf = ({ answer, error, partial }: Report): string => answer ?? failureText(error!, partial);
  const notes = reports.flatMap(({ warnings, changes, worktree, resume, profile, run }) => [
    ...warnings.map((warning) => `warning: ${warning}`),
    ...changes?.length ? [changeSummary(changes)] : [],
    ...worktree ? [`the work is in ${worktree.path}; the user brings it in with: summon apply ${run}`] : [],
    ...resume ? [`to reply to ${profile}, the conversation is ${resume}`] : [],
  ]);
  const { result, last } = pageOf(
    {
      text: several
        ? reports.map((report) =>
          `--- ${report.profile}: ${report.status} ---\n${textOf(report).replace(/\n?$/, "\n")}`
        ).join("")
        : textOf(reports[0]),
      notes: [...notices, ...notes],
      report: shaped(reports),
      outline: shaped(outlines),
      isError: reports.some(({ error }) => error),
    },
    paging,
    call,
  );
  return { result, delivers: last ? results : undefined };
}
