import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { changeConversation, dropIfUnremembered, inProjectOf, runsOf } from "../../conversation/record.ts";
import { findConversation, handleOf } from "../../conversation/store.ts";
import { settleConversation } from "../../runs/cleanup.ts";
import { recordHolding } from "../../workspace/worktree/record.ts";
import { isUnfinished } from "../../runs/folder.ts";

export interface Forgetting {
  handle: string;
  /** The conversation's other names, which are gone too. */
  otherNames: string[];
  warnings: string[];
}

/**
 * Removes a conversation's names, its record and any answer that waits. The agent's transcript, a window and a worktree stay.
 * @throws {SummonError} when there is no such conversation, or a turn of it is under way.
 */
export async function forgetConversation(word: string, host: Host): Promise<Forgetting> {
  const { conversation, runId, token } = findConversation(word, host);
  const { id, path, names, route, project } = conversation;
  // The same command, run again, finds the name in the next project that has it.
  const isByName = !runId && !token;
  const isElsewhere = isByName && inProjectOf(host.projectFolder ?? host.cwd, [conversation], host).length === 0;
  if (isElsewhere && runsOf(conversation).length > 0) {
    const message = `"${word}" belongs to ${project}, and has a run that is not collected`;
    throw new SummonError("usage", message, `to drop it all the same: summon forget ${id}`);
  }
  const handle = handleOf(conversation, host);
  const warnings: string[] = [];
  await settleConversation(path);
  const forgotten = changeConversation(path, (stored) => {
    const runs = runsOf(stored);
    if (runs.some(isUnfinished)) {
      const hint = `collect it with: summon wait ${handle}; \`summon cancel\` ends it sooner`;
      throw new SummonError("usage", `a turn of ${handle} is under way`, hint);
    }
    for (const { folder } of runs) {
      warnings.push(`run ${folder.id} was never collected, and its result is gone too`);
      folder.discard();
    }
    Object.assign(stored, { names: [], isRemembered: false });
  });
  if (!forgotten) throw new SummonError("unknown_conversation", "Summon remembers nothing of this conversation");
  dropIfUnremembered(path, host);
  const worktree = recordHolding(route.cwd, host);
  if (worktree && !worktree.removed) {
    warnings.push(`its worktree stays; bring the work in with: summon apply ${worktree.run}`);
  }
  return { handle, otherNames: names.filter((name) => name !== handle), warnings };
}
