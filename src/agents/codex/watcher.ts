import type { WatchContext, Watcher } from "../../launch/readers.ts";
import { isVerdict, refusedPrompt, sessionEvent } from "../../turn/events.ts";
import { isSince, Transcript } from "../common/transcript.ts";
import { codexHook, codexRow } from "./events.ts";
import { readCodexRow } from "./transcript.ts";

/** Follows Codex's interface. An API error fires no hook, so the transcript decides how a turn ended. */
export function watchInterface({ since }: WatchContext<unknown>): Watcher {
  let transcript: Transcript | undefined;
  let inTurn = false;
  let accepted = false;
  return {
    hook(value) {
      const payload = codexHook(value);
      switch (payload?.hook_event_name) {
        case "SessionStart":
          // /new starts another thread in the same window. A subagent's thread starts in mid-turn, and is not followed.
          if (payload.transcript_path === transcript?.path || (transcript && inTurn)) return [];
          transcript = new Transcript(payload.transcript_path);
          return [...sessionEvent(payload.session_id), { type: "working" }];
        case "PermissionRequest":
          return [{ type: "needs-user", detail: `an approval of ${payload.tool_name}` }];
        case "Stop":
          return [{ type: "closing", text: payload.last_assistant_message }];
        default:
          return [];
      }
    },
    *poll() {
      for (const row of transcript?.newRows(codexRow) ?? []) {
        accepted = row.payload.type !== "task_started" &&
          (accepted || row.payload.item.type === "UserMessage" || row.payload.role === "assistant");
        for (const event of isSince(row.timestamp, since) ? readCodexRow(row) : []) {
          if (event.type === "prompt" || isVerdict(event)) inTurn = event.type === "prompt";
          yield event.type === "end" && !accepted ? refusedPrompt() : event;
        }
      }
    },
  };
}
