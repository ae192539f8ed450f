import type { OutputReader } from "../../launch/readers.ts";
import { failureEvent, refusedPrompt, sessionEvent, type TurnEvent, usageEvent } from "../../turn/events.ts";
import type { EventOf } from "../common/fields.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { codexLine } from "./events.ts";

const NOT_TOOLS = ["agent_message", "reasoning", "error", "todo_list"];

/** Reads `codex exec --json`. */
export function readOutput(): OutputReader {
  let modelSpoke = false;
  return jsonLinesReader(codexLine, (row) => {
    switch (row.type) {
      case "thread.started":
        return sessionEvent(row.thread_id);
      case "item.started":
      case "item.completed":
        modelSpoke ||= row.item.type !== "error";
        return readItem(row.item, row.type === "item.completed");
      case "error":
        // Errors also occur in turns that succeed. Only turn.failed is final.
        return /^Reconnecting/.test(row.message) ? [{ type: "retry", detail: row.message }] : [];
      case "turn.completed":
        return [
          ...usageEvent([row.usage.input_tokens], [row.usage.output_tokens]),
          modelSpoke || row.usage.input_tokens !== 0 ? { type: "end" } : refusedPrompt(),
        ];
      case "turn.failed":
        return [failureEvent(row.error.message)];
    }
  });
}

function readItem(item: EventOf<typeof codexLine>["item"], completed: boolean): TurnEvent[] {
  if (item.type === "agent_message" && completed) return [{ type: "message", text: item.text }];
  if (NOT_TOOLS.includes(item.type)) return [];
  const name = item.tool || item.type;
  if (!completed) return [{ type: "tool", name }];
  // A command left running completes late, even after the last message, and must not close that message.
  return item.status === "declined" ? [{ type: "denied", tool: name }] : [{ type: "working" }];
}
