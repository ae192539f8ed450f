import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { closeWindow, openWindows } from "../../conversation/windows.ts";
import { allConversations, findConversation, handleOf } from "../../conversation/store.ts";

/** What `close --json` prints: the handle of each window's conversation. */
export interface Closing {
  closed: string[];
  /** These have a turn under way, and stay open. */
  busy: string[];
}

/**
 * Closes the idle windows of one conversation or, without a word, of all.
 * @throws {SummonError} when there is no such conversation, or its window is busy.
 */
export async function closeWindows(word: string | undefined, host: Host): Promise<Closing> {
  const conversations = word === undefined ? allConversations(host) : [findConversation(word, host).conversation];
  const windows = await Promise.all(
    conversations.flatMap((conversation) =>
      openWindows(conversation).map(async (window) => ({
        handle: handleOf(conversation, host),
        isClosed: await closeWindow(window),
      }))
    ),
  );
  const handles = (closed: boolean): string[] =>
    windows.filter(({ isClosed }) => isClosed === closed).map(({ handle }) => handle);
  const [busy] = handles(false);
  if (word === undefined || !busy) return { closed: handles(true), busy: handles(false) };
  const hint = `let it end, or stop it with: summon cancel ${busy} --interrupt`;
  throw new SummonError("window_busy", `a turn is under way in the window of ${busy}`, hint);
}
