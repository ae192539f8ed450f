import type { OutputReader } from "../../launch/readers.ts";
import { refusedPrompt, type TurnEvent } from "../../turn/events.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { MessageRows } from "../common/messages.ts";
import { qwenLine } from "./events.ts";

/** Reads `qwen --output-format stream-json`. At a token limit Qwen either starts the message again or continues it. */
export function readOutput(): OutputReader {
  const rows = new MessageRows();
  let modelSpoke = false;
  return jsonLinesReader(qwenLine, (row) => {
    if (row.type === "result" && !row.is_error && !row.result && row.usage.input_tokens === 0 && !modelSpoke) {
      return [refusedPrompt()];
    }
    modelSpoke ||= row.type === "assistant";
    if (row.type !== "system" || row.subtype !== "retry" || row.parent_tool_use_id) return rows.read(row);
    const retry: TurnEvent = { type: "retry", detail: "an API call that failed or reached the token limit" };
    return row.data.preserveText ? [retry] : [{ type: "discard" }, retry];
  });
}
