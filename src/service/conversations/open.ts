import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { windowOf } from "../../conversation/windows.ts";
import { findConversation, handleOfFound } from "../../conversation/store.ts";
import { unlessCollected } from "../../runs/folder.ts";
import type { Listener } from "../results/listener.ts";
import type { RunResult } from "../results/result.ts";
import { type RunOptions, startRun } from "../running/run.ts";
import { replyTo } from "./reply.ts";

export type Opening =
  | { status: "opened" | "already_open"; handle: string }
  /** The run that opens the window has failed, or the wait for it was ended. */
  | { status: "unopened"; result: RunResult };

/**
 * Gives a window to a conversation, or to a session that the user began alone, and sends nothing.
 * @throws {SummonError} when there is no such conversation, or its agent has nothing to show in a window.
 */
export async function openConversation(
  word: string | undefined,
  { selection, name, session }: Pick<RunOptions, "selection" | "name" | "session">,
  host: Host,
  listener: Listener = {},
): Promise<Opening> {
  if ((word === undefined) === (session === undefined)) {
    throw new SummonError("usage", "open takes a conversation, or --session", "`summon list` shows the conversations");
  }
  if (word !== undefined) {
    const found = findConversation(word, host);
    if (windowOf(found.conversation) && found.conversation.window!.driver !== "stream") {
      return { status: "already_open", handle: handleOfFound(found, host) };
    }
  }
  let handle = "";
  const notify: Listener["notify"] = (event) => {
    if (event.type === "started") handle = event.record.handle!;
    listener.notify?.(event);
  };
  const options: RunOptions = {
    selection: { ...selection, runMode: "visible" },
    name,
    session,
    request: () => undefined,
  };
  const following = { signal: listener.signal, notify };
  // The window's worker removes the run once the agent is up, because it has no answer to collect.
  const result =
    await (word === undefined ? startRun(options, host, following) : replyTo(word, options, host, following))
      .catch(unlessCollected);
  return result ? { status: "unopened", result } : { status: "opened", handle };
}
