import type { OutputContext, OutputReader } from "../../launch/readers.ts";
import { refusedPrompt, type TurnEvent } from "../../turn/events.ts";
import { takeJsonFiles } from "../../drivers/scratch.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { MessageRows } from "../common/messages.ts";
import { withoutQuotaAdvice } from "../common/quota-advice.ts";
import { followInProjects, isSince } from "../common/transcript.ts";
import { type QwenHook, qwenHook, qwenLine, qwenRow, usageOf } from "./events.ts";
import type { QwenMemo } from "./footprint.ts";
import { LoggedResponses } from "./responses.ts";
import { endingEvents, Stops } from "./stops.ts";

/** Reads `qwen --output-format stream-json`. At a token limit Qwen either starts the message again or continues it. */
export function readOutput({ memo, since }: OutputContext<QwenMemo>): OutputReader {
  const { resumesIn } = memo;
  const responses = new LoggedResponses(memo.responses);
  const stops = new Stops();
  let session = "";
  const rows = new MessageRows();
  let waitingStop: QwenHook | undefined;
  let modelSpoke = false;
  /** The stream runs a turn's endings together in one message, and does not say that the API cut one. */
  const conclude = (result: string): TurnEvent[] => {
    const { endings } = stops;
    const restated = stops.count > 1 ? [{ type: "discard" } as const, ...endingEvents(endings)] : [];
    return [...restated, responses.verdictOn(endings.length > 0 ? endings : [result])];
  };
  const reader = jsonLinesReader(qwenLine, (row) => {
    if (row.type === "result" && !row.is_error && !row.result && row.usage.input_tokens === 0 && !modelSpoke) {
      return [refusedPrompt()];
    }
    modelSpoke ||= row.type === "assistant";
    session ||= row.session_id;
    if (row.type === "result") {
      return rows.read(row).flatMap((event) => {
        if (event.type === "end") return conclude(row.result);
        if (event.type === "failure") return { ...event, message: withoutQuotaAdvice(event.message) };
        // The result's counts add up over a session's turns. This turn's are taken from the transcript.
        return event.type === "usage" && resumesIn ? { ...event, input: 0, output: 0 } : event;
      });
    }
    if (row.type !== "system" || row.subtype !== "retry" || row.parent_tool_use_id) return rows.read(row);
    const retry: TurnEvent = { type: "retry", detail: "an API call that failed or reached the token limit" };
    return row.data.preserveText ? [retry] : [{ type: "discard" }, retry];
  }, () => resumesIn ? [...usageSince(resumesIn, session, since)] : []);
  return {
    ...reader,
    *poll() {
      responses.poll();
      for (const value of takeJsonFiles(memo.stops)) waitingStop = qwenHook(value);
      if (!waitingStop || !stops.isReady(waitingStop)) return;
      yield* stops.read(waitingStop, true);
      waitingStop = undefined;
    },
  };
}

function* usageSince(projects: string, session: string, since: number): Generator<TurnEvent> {
  for (const row of followInProjects(projects, "chats", `${session}.jsonl`).newRows(qwenRow)) {
    if (row.type === "assistant" && isSince(row.timestamp, since)) yield* usageOf(row);
  }
}
