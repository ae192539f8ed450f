import { join } from "node:path";
import type { HistoryContext } from "../../launch/readers.ts";
import { namesIn } from "../../os/files.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { Transcript } from "../common/transcript.ts";
import { codexRow } from "./events.ts";
import { codexHome } from "./home.ts";
import { readCodexRow } from "./transcript.ts";

/** Reads a thread's transcript. That of a copy starts where the original stood. */
export function* readHistory(context: HistoryContext): Generator<TurnEvent> {
  yield* threadEvents(join(codexHome(context), "sessions"), context.session, Infinity);
}

function* threadEvents(root: string, thread: string, endOrdinal: number): Generator<TurnEvent> {
  const file = findThread(root, thread, 3);
  if (!file) return;
  for (const row of new Transcript(file).newRows(codexRow)) {
    if ((row.ordinal ?? 0) >= endOrdinal) return;
    const { type, item, history_base: base } = row.payload;
    if (base.thread_id) yield* threadEvents(root, base.thread_id, base.end_ordinal_exclusive ?? Infinity);
    else if (item.type === "UserMessage") {
      yield {
        type: "prompt",
        text: item.content.map((part) => part.text).join(""),
      };
    } else if (type !== "task_started") yield* readCodexRow(row);
  }
}

/** Transcripts lie in a folder for each year, month and day. */
function findThread(folder: string, thread: string, depth: number): string | undefined {
  for (const name of namesIn(folder).toReversed()) {
    const path = join(folder, name);
    const found = depth > 0 ? findThread(path, thread, depth - 1) : name.endsWith(`-${thread}.jsonl`) && path;
    if (found) return found;
  }
}
