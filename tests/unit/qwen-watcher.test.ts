// Qwen's hooks are processes of their own, so their calls can arrive in any order.
import assert from "node:assert/strict";
import { watchInterface } from "../../src/agents/qwen/watcher.ts";
import { boxTest } from "../support/box.ts";

const SUBMIT = { hook_event_name: "UserPromptSubmit", prompt: "ping" };
const IDLE = { hook_event_name: "Notification", notification_type: "idle_prompt" };
const API_ERROR = { hook_event_name: "StopFailure", error_details: "404 no such model" };

function failuresAfter(...payloads) {
  const watcher = watchInterface({ memo: {}, since: 0 });
  return payloads.flatMap((payload) => [...watcher.hook(payload), ...watcher.poll()])
    .filter(({ type }) => type === "failure").map(({ message }) => message);
}

Deno.test("an API error in Qwen's window is not taken for a refusing hook, whichever call comes first", () => {
  assert.deepEqual(failuresAfter(SUBMIT, API_ERROR, IDLE), ["404 no such model"]);
  assert.deepEqual(failuresAfter(SUBMIT, IDLE, API_ERROR), ["404 no such model"]);
});

Deno.test("a refused prompt in Qwen's window is a failure, even if the user types another at once", () => {
  assert.match(failuresAfter(SUBMIT, IDLE, { ...SUBMIT, prompt: "mine" }).join(), /never reached the model/);
});

boxTest("an API error in Qwen's window follows its prompt, when both arrive between two polls", (box) => {
  const row = { type: "user", timestamp: new Date(), message: { parts: [{ text: "ping" }] } };
  const transcript_path = box.write(`${box.home}/rows.jsonl`, `${JSON.stringify(row)}\n`);
  const watcher = watchInterface({ memo: {}, since: 0 });
  watcher.hook({ hook_event_name: "SessionStart", session_id: "one", transcript_path });
  assert.deepEqual([...watcher.hook(API_ERROR), ...watcher.poll()].map(({ type }) => type), ["prompt", "failure"]);
});
