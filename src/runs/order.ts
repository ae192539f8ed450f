import type { Conversation } from "../route/token.ts";
import { type Run, unfinishedRuns, unlessCollected } from "./folder.ts";
import { awaitRun } from "./waiting.ts";
import type { OpenWindow } from "./windows.ts";

/** The ids of the runs that a new turn of a conversation must wait for. */
export function runsAhead(root: string, { session }: Conversation, window?: OpenWindow): string[] {
  return unfinishedRuns(
    root,
    ({ folder, record }) =>
      record.continues === session || folder.read("worker")?.progress.sessionId === session ||
      (window !== undefined && [record.window, record.bypasses].includes(window.folder.id)),
  ).map(({ record }) => record.id);
}

/** Waits until the runs ahead of this one have ended, or the signal says to stop. */
export async function awaitRunsAhead({ folder, record }: Run, signal: AbortSignal): Promise<void> {
  for (const ahead of (record.after ?? []).map((id) => folder.beside(id))) {
    const earlier = ahead.read("run");
    if (earlier) await awaitRun({ folder: ahead, record: earlier }, { signal }).catch(unlessCollected);
  }
}
