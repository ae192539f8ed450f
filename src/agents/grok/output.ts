import type { OutputContext, OutputReader } from "../../launch/readers.ts";
import { isVerdict, sessionEvent, type TurnEvent, type Verdict } from "../../turn/events.ts";
import type { EventOf } from "../common/fields.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { MessageRows } from "../common/messages.ts";
import { hookCallOf } from "../common/hooks.ts";
import { takeJsonFiles } from "../../drivers/scratch.ts";
import { grokHook, grokLine } from "./events.ts";
import type { GrokMemo } from "./footprint.ts";
import { failureOf, SessionLog, TOOL_REFUSED } from "./transcript.ts";
import { decisionOn } from "./writes.ts";

/** What the stream has and the session's log lacks: the cost, the model, and the JSON that a schema asked for. */
function isOnlyInStream(event: TurnEvent): boolean {
  return event.type === "usage" || (event.type === "message" && Boolean(event.structured));
}

/**
 * Reads a headless turn. Its stream passes a subagent's messages off as Grok's own, and shows no hook and no retry. So the
 * turn is read from the session's log, and from the stream only if there is no log.
 */
export function readOutput({ memo, since }: OutputContext<GrokMemo>): OutputReader {
  const { home, session = "" } = memo;
  const rows = new MessageRows();
  const log = new SessionLog(home, session, since);
  let hasLog = false, isCut = false;
  let logged: Verdict | undefined, stated: Verdict | undefined;

  function* readLog(): Generator<TurnEvent> {
    for (const event of log.newEvents()) {
      // As it exits, Grok can begin another turn about a task that has just ended.
      if (logged || event.type === "usage") continue;
      if (!hasLog) yield* sessionEvent(session);
      hasLog = true;
      if (isVerdict(event)) logged = event;
      else yield event;
    }
  }

  function* poll(): Generator<TurnEvent> {
    for (const call of Array.from(takeJsonFiles(memo.events), hookCallOf)) {
      const input = grokHook(call.input);
      if (input?.hook_event_name === "Stop" && input.reason === "end_turn") log.holdStop(call, input);
      else call.release(...decisionOn(input, memo));
    }
    yield* readLog();
    yield* log.decideStop();
  }

  function readRow(row: EventOf<typeof grokLine>): TurnEvent[] {
    if (row.type === "result") {
      stated = row.is_error ? failureOf(row.stop_reason, row.errors.join("; ") || row.result) : { type: "end" };
      isCut = row.stop_reason === "max_tokens";
    }
    return [...readLog(), ...rows.read(row).filter((event) => hasLog ? isOnlyInStream(event) : !isVerdict(event))];
  }

  function atEnd(): TurnEvent[] {
    const verdict = stated?.type === "failure" && logged?.type !== "failure" ? stated : hasLog ? logged : stated;
    if (verdict === TOOL_REFUSED) return [{ type: "denied", tool: rows.toolOf() }, verdict];
    // With `stop` Grok's exit code does not count, so a cut is the same failure as in its interface.
    return verdict ? [{ ...verdict, stop: isCut }] : [];
  }
  return { poll, ...jsonLinesReader(grokLine, readRow, atEnd) };
}
