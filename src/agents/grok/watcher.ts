import type { WatchContext, Watcher } from "../../launch/readers.ts";
import { isVerdict, sessionEvent, type TurnEvent } from "../../turn/events.ts";
import { hookCallOf } from "../common/hooks.ts";
import { grokHook } from "./events.ts";
import type { GrokMemo } from "./footprint.ts";
import { SessionLog, TOOL_REFUSED } from "./transcript.ts";
import { decisionOn } from "./writes.ts";

/** Follows Grok's interface. Stop clips the message at 32,768 characters, so the text comes from the session's log. */
export function watchInterface({ memo, since }: WatchContext<GrokMemo>): Watcher {
  let log: SessionLog | undefined;
  /** Summon's turn is the first of a launch. The user's own turns are never held or sent back. */
  let inOwnTurn = memo.hasPrompt;
  let closing: TurnEvent[] = [];

  function* poll(): Generator<TurnEvent> {
    for (const event of log?.newEvents() ?? []) {
      if (isVerdict(event)) inOwnTurn = false;
      yield event;
    }
    if (log && inOwnTurn) yield* log.decideStop(closing);
  }

  return {
    drawsOnStderr: true,
    poll,
    hook(value) {
      const call = hookCallOf(value);
      const input = grokHook(call.input);
      if (input?.hook_event_name === "Stop" && input.reason === "end_turn" && log && inOwnTurn) {
        const clipped = /\[\+\d+ chars\]$/.test(input.lastAssistantMessage);
        closing = [{ type: "closing", text: clipped ? undefined : input.lastAssistantMessage }];
        log.holdStop(call, input);
        return [];
      }
      call.release(...decisionOn(input, memo));
      if (input?.notificationType === "permission_prompt") {
        return [{ type: "needs-user", detail: "an approval of a tool" }];
      }
      // A subagent runs these hooks too.
      if (!input || input.subagentType) return [];
      if (input.hook_event_name === "StopCancelled") {
        inOwnTurn = false;
        return [...poll(), TOOL_REFUSED];
      }
      if (input.hook_event_name !== "SessionStart") return [];
      // /new starts another session in the same window.
      if (input.session_id !== log?.session) log = new SessionLog(memo.home, input.session_id, since);
      return [...sessionEvent(input.session_id), { type: "working" }];
    },
  };
}
