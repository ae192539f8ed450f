import { failureEvent, type TurnEvent, usageEvent } from "../../turn/events.ts";
import type { EventOf } from "../common/fields.ts";
import type { codexRow } from "./events.ts";

/** The events of one row of a transcript. */
export function readCodexRow({ type, payload }: EventOf<typeof codexRow>): TurnEvent[] {
  switch (payload.type || type) {
    case "task_started":
      return [{ type: "prompt", text: "" }];
    case "message":
      if (payload.role !== "assistant") return [];
      return [{ type: "message", text: payload.content.map((part) => part.text).join("") }];
    case "function_call":
    case "custom_tool_call":
      return [{ type: "tool", name: payload.name }];
    case "function_call_output":
    case "custom_tool_call_output":
      return [{ type: "working" }];
    case "token_usage_record":
      return usageEvent([payload.usage.input_tokens], [payload.usage.output_tokens]);
    case "turn_aborted":
      return [failureEvent("the turn was interrupted in the window, or a tool was refused there")];
    case "task_complete":
      return [payload.error.message ? failureEvent(payload.error.message) : { type: "end" }];
    default:
      return [];
  }
}
