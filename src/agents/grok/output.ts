import type { OutputContext, OutputReader } from "../../launch/readers.ts";
import { type FailureEvent, sessionEvent, type TurnEvent } from "../../turn/events.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { MessageRows } from "../common/messages.ts";
import { grokLine } from "./events.ts";
import type { GrokMemo } from "./protocol.ts";
import { followUpdates, refusalOf, retryOf, TOOL_REFUSED } from "./transcript.ts";

/** Reads Grok's headless stream. It says nothing of retries, which only the session's log shows. */
export function readOutput({ memo: { home, session = "" }, since }: OutputContext<GrokMemo>): OutputReader {
  const rows = new MessageRows(/Denied by permission policy/);
  const updates = followUpdates(home, session, since);
  let refusal: FailureEvent | undefined;
  function* poll(): Generator<TurnEvent> {
    for (const update of updates()) {
      refusal ??= refusalOf(update);
      yield* [...sessionEvent(session), ...retryOf(update)];
    }
  }
  return {
    poll,
    ...jsonLinesReader(grokLine, (row) => {
      const events = rows.read(row);
      // Grok exits 0 here.
      if (row.type !== "result" || row.stop_reason !== "cancelled") return events;
      return [
        ...poll(),
        ...events,
        ...refusal ? [refusal] : [{ type: "denied", tool: rows.lastTool } as const, TOOL_REFUSED],
      ];
    }),
  };
}
