import type { CallToolResult } from "@modelcontextprotocol/server";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { onlyOneError, SummonError } from "../base/errors.ts";
import { type Host, pathsOf } from "../base/host.ts";
import { checkRequest } from "../route/request.ts";
import { showLog } from "../service/conversations/log.ts";
import { answerRun } from "../service/running/answer.ts";
import { cancelRun, interruptTurn } from "../service/running/cancel.ts";
import { compareProfiles } from "../service/running/compare.ts";
import { latestRunId, runIdFor } from "../service/running/wait.ts";
import type { Listener } from "../service/results/listener.ts";
import { listConversations } from "../service/conversations/list.ts";
import { readConversation, readingText } from "../service/conversations/read.ts";
import { replyTo, urgencyOf } from "../service/conversations/reply.ts";
import { idsOf, type RunResult } from "../service/results/result.ts";
import { type RunOptions, startRun } from "../service/running/run.ts";
import { briefOf, overviewOf } from "../service/inspection/show.ts";
import { waitForFirstRun, waitForRuns } from "../service/running/wait-several.ts";
import { listRuns } from "../service/running/status.ts";
import { userMessages } from "../service/steps/past-turns.ts";
import type { Question, Step } from "../service/types.ts";
import { type OpenResults, PagedResult, toolResult } from "./pages.ts";
import { endedResult, listResult, logResult, oneOrMany, overviewResult, runningResult } from "./results.ts";
import type { ToolInput, ToolName } from "./tools.ts";
import type { CallingModel } from "../service/steps/caller-limits.ts";

/** What the caller can take in one call. */
export interface CallLimits {
  pageBytes: number;
  waitSeconds: number;
  /** A caller that stops a call without telling the server drops its result, so `wait` can have that again. */
  keepsResults: boolean;
}

/** A tool's result, with the runs that count as delivered once the result has been written to the client. */
export interface Reply {
  result: CallToolResult;
  delivers?: RunResult[];
}

/** A result that has pages left to read. */
export interface OpenResult {
  pages: PagedResult;
  /** For `wait`: the runs that the result comes from. */
  runs?: RunResult[];
  /** For `read`: a hash of the text, since a conversation can go on between two pages. */
  version?: string;
}

/** What the server gives each tool call. */
export interface CallContext extends Listener, CallLimits {
  host: Host;
  openResults: OpenResults<OpenResult>;
  /** The notices for the user that have come up during this call. */
  notices: string[];
  /** The folders that the client says it works in. */
  roots: string[];
  caller: CallingModel;
  /** Asks the user, past the model, whether they grant a permission. */
  confirm(question: Question, run: string): Promise<boolean>;
}

type Calls = { [Name in ToolName]: (input: ToolInput<Name>, context: CallContext) => Promise<Reply> };

/** `forMs` is always set, which gives the run a worker process of its own, so that it outlives this server. */
function runOptionsFrom(
  input: Partial<ToolInput<"run"> & ToolInput<"reply">>,
  { waitSeconds, caller, host }: CallContext,
): RunOptions {
  const { request } = input;
  if (input.no_skill && input.skill) {
    throw new SummonError("usage", "a run takes one skill or none", "pass skill or no_skill");
  }
  const userMessage = input.user_message?.toString();
  if (request && userMessage !== undefined) throw onlyOneError("there are two requests: request and user_message");
  const skill = input.no_skill ? null : input.skill;
  // With `in`, the folder only says in which project to look for that conversation.
  const cwd = input.in === undefined ? input.cwd : undefined;
  return {
    ...input,
    selection: { ...input, skill, cwd, runMode: input.run_mode, addDirs: input.add_dir },
    turns: input.turns?.toString(),
    request(isOptional) {
      if (userMessage !== undefined) return userMessages(userMessage, host, caller);
      if (isOptional && !request) return undefined;
      if (request === undefined) throw new SummonError("usage", "there is no request", "pass request or user_message");
      return checkRequest(request, "the call");
    },
    forMs: (input.wait_seconds ?? waitSeconds) * 1000,
    caller,
    diff: input.diff || undefined,
  };
}

/** The host with the project as its working directory. A client can start the server in any directory. */
function inProject(cwd: string | undefined, { host, roots }: CallContext): Host {
  cwd ??= roots[0];
  if (cwd && pathsOf(host).isAbsolute(cwd)) return { ...host, cwd };
  throw new SummonError("usage", "cwd must be the project's absolute path", "pass it as cwd");
}

/** Serves one page, and keeps the result in memory until the client has read every page. */
function servePage(key: string, open: OpenResult, offset: number | undefined, context: CallContext): Reply {
  const { openResults, keepsResults } = context;
  const { result, complete } = open.pages.page(offset);
  if (complete && !(keepsResults && open.runs)) openResults.drop(key);
  else openResults.keep(key, open);
  return { result, delivers: complete ? open.runs : undefined };
}

/** Reports "running", and delivers nothing, until every run has ended. */
function serveRuns(runs: RunResult[], context: CallContext, offset?: number): Reply {
  const { notices, pageBytes } = context;
  if (runs.some(({ outcome }) => !outcome)) return { result: runningResult(runs, notices, pageBytes) };
  const pages = new PagedResult(endedResult(runs, notices, pageBytes), pageBytes);
  return servePage(`wait ${idsOf(runs)}`, { pages, runs }, offset, context);
}

async function openReading({ conversation, all, turn }: ToolInput<"read">, context: CallContext): Promise<OpenResult> {
  const report = await readConversation(
    conversation,
    { all, turn: turn?.toString(), caller: context.caller },
    context.host,
  );
  const text = readingText(report);
  const version = bytesToHex(sha256(utf8ToBytes(text))).slice(0, 8);
  const outline = { ...report, answer: null, turns: null };
  const call = `read with the same arguments, version "${version}"`;
  return {
    pages: new PagedResult({
      text,
      report,
      outline,
      notes: report.warnings.map((warning) => `warning: ${warning}`),
      call,
    }, context.pageBytes),
    version,
  };
}

export const CALLS: Calls = {
  async show({ cwd }, { host, pageBytes }) {
    const brief = briefOf(await overviewOf({ cwd }, host));
    return { result: overviewResult(brief, (await listRuns(host)).runs, pageBytes) };
  },
  async list({ cwd, all }, context) {
    const host = all ? context.host : inProject(cwd, context);
    return { result: listResult(await listConversations({ all }, host), context.pageBytes) };
  },
  async run(input, context) {
    const result = await startRun(runOptionsFrom(input, context), inProject(input.cwd, context), context);
    return serveRuns([result], context);
  },
  async reply(input, context) {
    const result = await replyTo(
      input.conversation,
      { ...runOptionsFrom(input, context), urgency: urgencyOf(input) },
      context.host,
      context,
    );
    return serveRuns([result], context);
  },
  async compare(input, context) {
    const profiles = [input.profiles].flat().flatMap((names) => names.split(",")).map((name) => name.trim());
    const host = inProject(input.cwd, context);
    return serveRuns(await compareProfiles(profiles, runOptionsFrom(input, context), host, context), context);
  },
  async wait({ run: words, any, offset, wait_seconds }, context) {
    const forMs = (wait_seconds ?? context.waitSeconds) * 1000;
    if (any && !offset) {
      const { first, others } = await waitForFirstRun(words.split(","), forMs, context.host, context);
      const left = idsOf(others);
      if (first && left) context.notices.push(`this is run ${first.record.id}; these are left for wait: ${left}`);
      if (first) return serveRuns([first], context);
      return { result: runningResult(others, context.notices, context.pageBytes, true) };
    }
    if (any && words.includes(",")) {
      const hint = "call wait with that offset and only the run that the earlier page named, without any";
      throw new SummonError("usage", "an offset belongs to one result, and any could choose another", hint);
    }
    const serveKept = (ids: string): Reply | undefined => {
      const open = context.openResults.get(`wait ${ids}`);
      return open && servePage(`wait ${ids}`, open, offset, context);
    };
    const nextPage = offset && serveKept(words);
    if (nextPage) return nextPage;
    try {
      const ids = words.split(",").map((word) => runIdFor(word, offset, context.host));
      return offset && serveKept(ids.join()) ||
        serveRuns(await waitForRuns(ids, forMs, context.host, context), context, offset);
    } catch (error) {
      const isCollected = error instanceof SummonError && error.code === "unknown_run";
      const latestIds = (): string => words.split(",").map((word) => latestRunId(word, context.host)).join();
      const kept = isCollected && (serveKept(words) ?? serveKept(latestIds()));
      if (kept) return kept;
      throw error;
    }
  },
  async read(input, context) {
    const { conversation, all = false, turn, offset, version } = input;
    const key = `read ${all} ${turn} ${conversation}`;
    const open = offset && context.openResults.get(key) || await openReading(input, context);
    if (offset && version && version !== open.version) {
      const hint = "discard the pages so far, and call read again without offset and version";
      throw new SummonError("usage", "the conversation has changed since the earlier page", hint);
    }
    return servePage(key, open, offset, context);
  },
  async log({ conversation }, { host, pageBytes }) {
    let steps: Step[] = [];
    await showLog(conversation, {}, host, (more) => steps = steps.concat(more));
    return { result: logResult(steps, pageBytes) };
  },
  async answer({ run, answers, wait_seconds, ...choice }, context) {
    const options = {
      ...choice,
      texts: answers,
      forMs: (wait_seconds ?? context.waitSeconds) * 1000,
      confirm: context.confirm,
    };
    return serveRuns([await answerRun(run, options, context.host, context)], context);
  },
  async cancel({ run, interrupt }, { host }) {
    const cancellations = await Promise.all(
      run.split(",").map((id) => (interrupt ? interruptTurn : cancelRun)(id, host)),
    );
    const text = cancellations.map(({ message }) => message).join("\n");
    return { result: toolResult({ text, report: oneOrMany(cancellations) }) };
  },
};
