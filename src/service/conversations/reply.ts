import { onlyOneError, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { runsOf } from "../../conversation/record.ts";
import { findConversation, type Found, handleOfFound } from "../../conversation/store.ts";
import type { Listener } from "../results/listener.ts";
import type { RunResult } from "../results/result.ts";
import { continueConversation, isMove, type RunOptions } from "../running/run.ts";
import { isUnfinished } from "../../runs/folder.ts";

/**
 * Finds a conversation's record, posts a turn there, and follows that turn.
 * @throws {SummonError} when there is no such conversation, or the turn cannot start.
 */
export async function replyTo(
  word: string,
  options: RunOptions,
  host: Host,
  listener: Listener = {},
): Promise<RunResult> {
  if (options.urgency === "steer") refuseMoreThanWords(options);
  if (options.urgency && options.selection.fork) {
    throw onlyOneError(`--fork leaves the running turn alone, so --${options.urgency} cannot go with it`);
  }
  const found = findConversation(word, host);
  if (!isMove(found, options)) refuseWithoutSession(found, host);
  // A model names its files from the conversation's folder, since its server can be anywhere.
  const from = options.caller ? { ...host, cwd: found.conversation.route.cwd } : host;
  return await continueConversation(found, options, from, listener);
}

/** A turn that is still under way may yet name a session. */
function refuseWithoutSession(found: Found, host: Host): void {
  const runs = runsOf(found.conversation);
  if (found.conversation.session || runs.some((run) => run.record.resumable && isUnfinished(run))) return;
  // That turn may have named one and ended since the look-up.
  if (findConversation(found.conversation.id, host).conversation.session) return;
  const handle = handleOfFound(found, host);
  const hint = runs.length > 0
    ? `see how it ended with: summon wait ${handle}`
    : "start a new conversation with `summon run`, or continue with another profile by passing -p";
  throw new SummonError("unknown_conversation", `${handle} has no session to continue`, hint);
}

/** A running turn cannot change its route, and takes only text. */
function refuseMoreThanWords(
  { selection: { task, skill, model, permissions, addDirs, effort, schema }, attach, diff }: RunOptions,
): void {
  const given = Object.entries({ task, skill, model, effort, schema, permissions, "add-dir": addDirs, attach, diff });
  const [flag] = given.find(([, value]) => value !== undefined) ?? [];
  if (!flag) return;
  throw new SummonError("usage", `--steer sends only words, so --${flag} cannot go with it`, "use --interrupt instead");
}

/** @throws {SummonError} when both are set. */
export function urgencyOf({ steer, interrupt }: { steer?: boolean; interrupt?: boolean }): RunOptions["urgency"] {
  if (steer && interrupt) throw onlyOneError("--steer and --interrupt do not go together");
  return steer ? "steer" : interrupt ? "interrupt" : undefined;
}
