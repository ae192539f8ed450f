import type { OutputReader } from "../../launch/readers.ts";
import { failureEvent, sessionEvent, usageEvent } from "../../turn/events.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { geminiLine } from "./events.ts";

const REFUSALS = ["policy_violation", "tool_not_registered", "path_not_in_workspace"];

/** Reads `gemini --output-format stream-json`, which can report a failed turn and still exit 0. */
export function readOutput(): OutputReader {
  let tool = "";
  let problem: string | undefined;
  return jsonLinesReader(geminiLine, (row) => {
    switch (row.type) {
      case "init":
        return sessionEvent(row.session_id);
      case "message":
        return row.role === "assistant" ? [{ type: "more", text: row.content }] : [];
      case "tool_use":
        tool = row.tool_name;
        return [{ type: "tool", name: tool }];
      case "tool_result":
        return [REFUSALS.includes(row.error.type) ? { type: "denied", tool } : { type: "working" }];
      case "error":
        problem = row.message;
        return row.severity === "warning" ? [{ type: "warning", text: problem }] : [];
      case "result":
        return [
          ...usageEvent([row.stats.input_tokens], [row.stats.output_tokens]),
          row.status === "success" ? { type: "end" } : failureEvent(row.error.message, problem),
        ];
    }
  });
}
