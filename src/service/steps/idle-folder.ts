import { SummonError } from "../../base/errors.ts";
import { ancestorsOf, type Host } from "../../base/host.ts";
import { isWindowBusy, openWindows } from "../../conversation/windows.ts";
import { allConversations, handleOf } from "../../conversation/store.ts";
import { settleConversation } from "../../runs/cleanup.ts";
import { unfinishedRuns } from "../../runs/folder.ts";

/** @throws {SummonError} when an agent works in a folder, for Summon or for the user. */
export async function refuseWorkIn(folder: string, host: Host): Promise<void> {
  for (const conversation of allConversations(host)) {
    if (!ancestorsOf(host, conversation.route.cwd).includes(folder)) continue;
    const handle = handleOf(conversation, host);
    await settleConversation(conversation.path);
    if (unfinishedRuns(conversation.path).length > 0) {
      throw new SummonError("apply_conflict", `${handle} still works in that worktree`, "wait for it, or cancel it");
    }
    for (const window of openWindows(conversation)) {
      if (!await isWindowBusy(window)) continue;
      const message = `the agent in the window of ${handle} still works in that worktree, or cannot say`;
      throw new SummonError("apply_conflict", message, "let its turn end, or close the window");
    }
  }
}
