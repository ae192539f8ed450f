// Claude writes its transcript late, so its hooks and its debug log can report on a prompt that has no row yet.
import assert from "node:assert/strict";
import { join } from "node:path";
import { watchInterface } from "../../src/agents/claude/watcher.ts";
import { boxTest } from "../support/box.ts";

const EARLY_REPORTS = {
  retry: { log: "now [ERROR] API error (attempt 1/10): 500 overloaded\n" },
  failure: { hook: { hook_event_name: "StopFailure", last_assistant_message: "400 too long" } },
  "needs-user": { hook: { hook_event_name: "PermissionRequest", tool_name: "Bash", tool_input: { command: "ls" } } },
};

for (const [type, { log, hook }] of Object.entries(EARLY_REPORTS)) {
  boxTest(`a reply's ${type} event in Claude's window follows its prompt, even if it comes first`, (box) => {
    const [transcript, logFile, offerFile] = ["rows.jsonl", "debug.txt", "offer"].map((name) => join(box.home, name));
    const watcher = watchInterface({ memo: { home: box.home, logFile, offerFile }, since: 0 });
    watcher.hook({ hook_event_name: "SessionStart", session_id: "one", transcript_path: transcript });
    watcher.send("ping");
    if (log) box.write(logFile, log);
    const events = [...watcher.hook(hook), ...watcher.poll()];
    const row = { type: "user", timestamp: new Date(), origin: { kind: "plugin" }, message: { content: "ping" } };
    box.write(transcript, `${JSON.stringify(row)}\n`);
    events.push(...watcher.poll(), ...watcher.poll());
    assert.deepEqual(events.map((event) => event.type).filter((type) => type !== "working"), ["prompt", type]);
  });
}
