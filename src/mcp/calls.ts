import { SummonError } from "../base/errors.ts";
import { type Host, pathsOf } from "../base/host.ts";
import { checkRequest } from "../route/request.ts";
import { cancelRun } from "../service/cancel.ts";
import { compareProfiles, waitForRuns } from "../service/compare.ts";
import { findConversation } from "../service/conversation.ts";
import type { Listener } from "../service/listener.ts";
import { readConversation, readingText } from "../service/read.ts";
import { replyTo } from "../service/reply.ts";
import { type RunOrder, startRun } from "../service/run.ts";
import { briefOf, overviewOf } from "../service/show.ts";
import { listRuns } from "../service/status.ts";
import { pageOf, plainReply, type Reply, runsReply } from "./results.ts";
import type { ToolInput, ToolName } from "./tools.ts";

const WAIT_SECONDS = 45;

/** One call's surroundings. */
export interface CallContext extends Listener {
  host: Host;
  pageBytes: number;
  /** What the user should be told, as it has come up in this call. */
  notices: string[];
  /** The client's first root, if it gives any. */
  root(): Promise<string | undefined>;
}

type Calls = { [Name in ToolName]: (input: ToolInput<Name>, context: CallContext) => Promise<Reply> };

/** A run always goes to a worker of its own, so that it outlives this server. */
function orderFrom(input: Partial<ToolInput<"run">>): RunOrder {
  const { request = "", task, profile, model, permissions, terminal, timeout, cwd, name, attach, diff, worktree } =
    input;
  if (input.no_skill && input.skill) {
    throw new SummonError("usage", "a run takes one skill or none", "pass skill or no_skill");
  }
  const skill = input.no_skill ? null : input.skill;
  return {
    selection: {
      task,
      profile,
      skill,
      model,
      permissions,
      terminal,
      timeout,
      cwd,
      runMode: input.run_mode,
      addDirs: input.add_dir,
    },
    request: () => checkRequest(request, "the call"),
    forMs: (input.wait_seconds ?? WAIT_SECONDS) * 1000,
    guarded: true,
    name,
    attach,
    diff: diff || undefined,
    worktree,
  };
}

/** The host as seen from the project. The server's own folder means nothing. */
async function inProject(cwd: string | undefined, { host, root }: CallContext): Promise<Host> {
  cwd ??= await root();
  if (cwd && pathsOf(host).isAbsolute(cwd)) return { ...host, cwd };
  throw new SummonError("usage", "cwd must be the project's absolute path", "pass it as cwd");
}

export const CALLS: Calls = {
  async show({ cwd }, { host }) {
    const [overview, { runs }] = [await overviewOf({ cwd }, host), await listRuns(host)];
    const lines = [
      ...briefOf(overview),
      ...runs.map(({ run, profile, state, cwd }) => `Run ${run} waits: ${profile}, ${state}, in ${cwd}`),
    ];
    return plainReply(lines.join("\n"), { brief: briefOf(overview), runs });
  },
  async run(input, context) {
    const result = await startRun(orderFrom(input), await inProject(input.cwd, context), context);
    return runsReply([result], context, context.notices);
  },
  async reply(input, context) {
    const { conversation } = await findConversation(input.conversation, context.host);
    const result = await replyTo(
      input.conversation,
      orderFrom(input),
      { ...context.host, cwd: conversation.cwd },
      context,
    );
    return runsReply([result], context, context.notices);
  },
  async compare(input, context) {
    const profiles = [input.profiles].flat().flatMap((names) => names.split(",")).map((name) => name.trim());
    return runsReply(
      await compareProfiles(profiles, orderFrom(input), await inProject(input.cwd, context), context),
      context,
      context.notices,
    );
  },
  async wait({ run, offset, wait_seconds = WAIT_SECONDS }, context) {
    const results = await waitForRuns(run.split(","), wait_seconds * 1000, context.host, context);
    return runsReply(results, { ...context, offset }, context.notices);
  },
  async read({ conversation, all, offset }, { host, pageBytes }) {
    const reading = await readConversation(conversation, { all }, host);
    const whole = {
      text: readingText(reading),
      notes: reading.warnings,
      report: reading,
      outline: { ...reading, answer: null, turns: null },
    };
    return pageOf(whole, { offset, pageBytes }, "read with the same arguments");
  },
  async cancel({ run }, { host }) {
    const cancellations = await Promise.all(run.split(",").map((id) => cancelRun(id, host)));
    return plainReply(
      cancellations.map(({ message }) => message).join("\n"),
      cancellations.length > 1 ? { results: cancellations } : cancellations[0],
    );
  },
};
