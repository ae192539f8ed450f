import * as z from "zod/mini";
import { eventCheck, type EventOf, field } from "../common/fields.ts";

/** A line of `copilot --output-format json`, or a row of a session's log. */
export const copilotEvent = eventCheck({
  type: z.enum([
    "user.message",
    "assistant.message_start",
    "assistant.message_delta",
    "assistant.message",
    "assistant.turn_end",
    "tool.execution_complete",
    "model.call_failure",
    "session.error",
    "session.usage_record",
    "permission.requested",
    "permission.completed",
    "hook.start",
    "hook.end",
    "subagent.started",
    "subagent.completed",
    "subagent.failed",
    "system.notification",
    "assistant.idle",
    "session.warning",
    "abort",
    "result",
  ]),
  timestamp: field.text,
  agentId: field.text,
  exitCode: field.count,
  data: field.part({
    parentToolCallId: field.text,
    source: field.text,
    content: field.text,
    phase: field.text,
    deltaContent: field.text,
    toolRequests: field.list({ toolCallId: field.text, name: field.text, arguments: field.any }),
    toolCallId: field.text,
    success: field.flag,
    shellExecution: field.part({ exitCode: field.count }),
    error: field.part({ code: field.text }),
    result: field.part({ content: field.text }),
    transformedContent: field.text,
    hookType: field.text,
    output: field.part({ decision: field.text, reason: field.text, modifiedPrompt: field.text }),
    executionMode: field.text,
    agentDisplayName: field.text,
    kind: field.part({ shellId: field.text, agentId: field.text }),
    warningType: field.text,
    errorType: field.text,
    errorMessage: field.text,
    statusCode: field.count,
    message: field.text,
    usage: field.part({
      inputTokens: field.count,
      outputTokens: field.count,
      finishReason: field.text,
      contentFilterTriggered: field.flag,
    }),
  }),
});

export type CopilotEvent = EventOf<typeof copilotEvent>;

/** The input of Summon's hooks, which does not name its event: userPromptSubmitted has a prompt, and agentStop a reason. */
export const copilotHook = eventCheck({
  sessionId: field.text,
  agentId: field.text,
  prompt: field.text,
  stopReason: field.text,
});
