import type { OutputContext, OutputReader } from "../../launch/readers.ts";
import { sessionEvent } from "../../turn/events.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { MessageRows } from "../common/messages.ts";
import { grokLine } from "./events.ts";
import type { GrokMemo } from "./protocol.ts";
import { followUpdates, retryOf, TOOL_REFUSED } from "./transcript.ts";

/** Reads Grok's headless stream. It says nothing of retries, which only the session's log shows. */
export function readOutput({ memo: { home, session = "" }, since }: OutputContext<GrokMemo>): OutputReader {
  const rows = new MessageRows(/Denied by permission policy/);
  const updates = followUpdates(home, session, since);
  return {
    ...jsonLinesReader(grokLine, (row) => {
      const events = rows.read(row);
      // Grok exits 0 here.
      return row.type === "result" && row.stop_reason === "cancelled"
        ? [...events, { type: "denied", tool: rows.lastTool }, TOOL_REFUSED]
        : events;
    }),
    *poll() {
      for (const update of updates()) yield* [...sessionEvent(session), ...retryOf(update)];
    },
  };
}
