import { join } from "node:path";
import { objectAt, parseJson, valueAt } from "../../base/json.ts";
import type { OutputContext, OutputReader } from "../../launch/readers.ts";
import { peekText } from "../../os/text.ts";
import { type FailureEvent, failureEvent, sessionEvent, type TurnEvent, usageEvent } from "../../turn/events.ts";
import { Endings } from "../common/endings.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { isSince, Transcript } from "../common/transcript.ts";
import { hookCallOf } from "../common/hooks.ts";
import { takeJsonFiles } from "../../drivers/scratch.ts";
import { type CopilotEvent, copilotEvent } from "./events.ts";
import type { CopilotMemo } from "./footprint.ts";
import { messageReader } from "./messages.ts";
import { isOwnStop } from "./plugin.ts";
import { SessionLog } from "./transcript.ts";

function usageOf(memo: CopilotMemo, since: number): TurnEvent[] {
  const metrics = objectAt(parseJson(peekText(memo.usageFile)), "modelMetrics");
  // The counts add up over a session's turns, and its log has the totals at each earlier exit.
  const totalsIn = (row: unknown): object | undefined =>
    valueAt(row, "type") === "session.shutdown" && !isSince(String(valueAt(row, "timestamp")), since)
      ? objectAt(row, "data", "modelMetrics")
      : undefined;
  const log = new Transcript(join(memo.home, "session-state", memo.session, "events.jsonl"));
  const earlier = [...log.newRows(totalsIn)].at(-1);
  const counts = (name: string): number[] =>
    Object.keys(metrics).map((model) =>
      Number(valueAt(metrics, model, "usage", name)) - Number(valueAt(earlier, model, "usage", name) ?? 0)
    );
  return usageEvent(counts("inputTokens"), counts("outputTokens"), { model: Object.keys(metrics).at(-1) });
}

/** Reads `copilot --output-format json`. Only the session's log says why the API ended a message. */
export function readOutput({ memo, since }: OutputContext<CopilotMemo>): OutputReader {
  const log = new SessionLog(memo.home, memo.session, since, memo.hasHooks);
  const endings = new Endings(log.work);
  const read = messageReader();
  let hasPrompt = false;
  let failure: FailureEvent | undefined;
  const loggedUsage: TurnEvent[] = [];
  const catchUp = (): void => void loggedUsage.push(...[...log.newEvents()].filter(({ type }) => type === "usage"));

  function readRow(row: CopilotEvent): TurnEvent[] {
    if (row.agentId || row.data.parentToolCallId) return [];
    if (row.type === "user.message") {
      const isFeedback = hasPrompt && !row.data.source;
      hasPrompt = true;
      return isFeedback ? (catchUp(), endings.sentBack(row.data.content)) : sessionEvent(memo.session);
    }
    if (row.type === "assistant.idle") {
      catchUp();
      if (!memo.hasHooks || log.attached.size === 0) return [];
      // Copilot would now wait for a command that its answer does not need, such as a server.
      return [...endings.settle(), ...loggedUsage, { ...failure ?? log.cut ?? { type: "end" }, stop: true }];
    }
    if (row.data.warningType === "background_task_wait_timeout") failure = failureEvent(row.data.message);
    if (row.type === "result") {
      catchUp();
      failure ??= row.exitCode ? failureEvent(`Copilot reported exit code ${row.exitCode}`) : undefined;
      return [...endings.settle(), failure ?? { type: "end" }];
    }
    const events = endings.note(read(row));
    if (row.type === "assistant.message") failure = undefined;
    failure = events.find((event) => event.type === "failure") ?? failure;
    return events;
  }

  return {
    ...jsonLinesReader(copilotEvent, readRow, () => [
      ...usageOf(memo, since),
      ...!failure && log.cut ? [log.cut] : [],
    ]),
    poll() {
      for (const call of Array.from(takeJsonFiles(memo.events), hookCallOf)) {
        if (isOwnStop(call, memo)) log.holdStop(call);
        else call.release();
      }
      catchUp();
      return log.decideStop();
    },
  };
}
