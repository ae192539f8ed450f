import { onlyOneError, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { replyTo, urgencyOf } from "../../service/conversations/reply.ts";
import type { Listener } from "../../service/results/listener.ts";
import { reportOf } from "../../service/results/report.ts";
import type { RunResult } from "../../service/results/result.ts";
import { type RunOptions, startRun } from "../../service/running/run.ts";
import type { Selection } from "../../service/types.ts";
import { promptFor } from "../input/question-prompt.ts";
import { checkDelivery, deliver, type DeliveryFlags, waitLimitOf } from "../output/delivery.ts";
import { Narrator } from "../output/narrator.ts";
import { printLines } from "../output/print.ts";
import { type RequestFlags, requestSource } from "../input/request-source.ts";

export interface TurnFlags
  extends
    Omit<Selection, "resume" | "carried" | "continuesIn">,
    DeliveryFlags,
    RequestFlags,
    Pick<RunOptions, "detach" | "name" | "diff" | "worktree" | "base" | "session" | "from" | "turns" | "in"> {}

/** `summon run`: hands a request to an agent, and delivers its answer or its failure. */
export function run(text: string | undefined, flags: TurnFlags & { resume?: string }, host: Host): Promise<number> {
  if (flags.resume === undefined) {
    return presentTurn({ ...flags, text }, host, (options, narrator) => startRun(options, host, narrator));
  }
  if (flags.session === undefined) return reply(flags.resume, text, flags, host);
  throw onlyOneError("--session and --resume both name a conversation");
}

/** `summon reply`: like `run`, for the next turn of a conversation. */
export function reply(
  conversation: string,
  text: string | undefined,
  flags: TurnFlags & { steer?: boolean; interrupt?: boolean },
  host: Host,
): Promise<number> {
  return presentTurn({ ...flags, text, mayMove: flags.profile !== undefined }, host, (options, narrator) => {
    return replyTo(conversation, { ...options, urgency: urgencyOf(flags) }, host, narrator);
  });
}

/** @throws {SummonError} for flags that do not go together. */
export function runOptionsOf(flags: TurnFlags, signal: AbortSignal, host: Host): RunOptions {
  const sources = requestSource(flags, signal, host);
  if (flags.detach && flags.output) {
    throw new SummonError("usage", "a detached run has no answer to write yet", "pass --output to `summon wait`");
  }
  if (flags.detach && flags.for) throw onlyOneError("--for waits, and --detach does not");
  return { ...flags, ...sources, selection: flags, forMs: waitLimitOf(flags) };
}

async function presentTurn(
  flags: TurnFlags,
  host: Host,
  start: (options: RunOptions, listener: Listener) => Promise<RunResult>,
): Promise<number> {
  const narrator = new Narrator();
  const options = runOptionsOf(flags, narrator.signal, host);
  const delivery = checkDelivery(flags, host);
  const listener: Listener = { signal: narrator.signal, notify: narrator.notify };
  if (!flags.json && Deno.stdin.isTerminal() && Deno.stderr.isTerminal()) {
    listener.ask = promptFor;
  }
  const result = await narrator.during(start(options, listener));
  if (!flags.detach) return await deliver(result, delivery, narrator.signal);
  printLines([flags.json ? JSON.stringify(reportOf(result.record, {})) : result.record.id]);
  return 0;
}
