// A reply enters the real Claude Code's open window by a mod, and restarts it only where that cannot work.
import assert from "node:assert/strict";
import { answerOf, assertFails, type Box, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { AGENTS, assertSent, textsOf, useAgent } from "../support/real-agents.ts";
import { NEVER, until } from "../support/until.ts";

const reply = (box: Box, text: string, ...flags: string[]) => box.summon(["reply", "post", ...flags], { stdin: text });
const timesSent = (call, text: string) => textsOf(call).split(text).length - 1;
const pidsOf = async (box: Box, pattern: RegExp) =>
  (await box.processes(true)).filter(({ description }) => pattern.test(description)).map(({ pid }) => pid);
const claudePids = (box: Box) => pidsOf(box, /--plugin-dir/);

boxTest("claude: a reply keeps the window's draft and server, and another route restarts it", async (box) => {
  const pane = new Pane(box);
  const server = { name: "Bash", input: { command: "sleep 600", run_in_background: true } };
  const api = useAgent(box, "claude", [{ tool: server }, { text: "Serving." }]);
  assert.equal(answerOf(await box.run(["--name", "post", "--permissions", "edit"])), "Serving.");
  const before = [await claudePids(box), await pidsOf(box, /^sleep.600/)];
  assert(before.every((pids) => pids.length > 0), `${before}`);
  await pane.tmux("send-keys", "-l", "my unsent draft");
  await pane.shows(/my unsent draft/);

  const text = "/clear is only a word\r\nhere, \u200b中文 @notes.txt";
  api.play([{ status: 500 }, { text: "Second." }, { text: "Third." }]);
  const second = await reply(box, text);
  assert.equal(answerOf(second), "Second.");
  assert.match(second.stderr, /the agent is retrying: 500/);
  assertSent(api.turns.at(-1), "Serving.", text);
  assert.equal(timesSent(api.turns.at(-1), "is only a word"), 1);
  assert.equal(answerOf(await reply(box, "and again")), "Third.");
  assert.deepEqual([await claudePids(box), await pidsOf(box, /^sleep.600/)], before);
  await pane.shows(/Third\.[^]*my unsent draft/);
  assert(!textsOf(api.turns.at(-1)).includes("my unsent draft"));
  assert.equal(answerOf(await box.summon(["read", "post"])), "Third.");
  const kept = box.runFiles().filter((file) => /is only a word|and again/.test(file));
  assert.deepEqual(kept.map((file) => file.slice(0, 300)), []);

  api.play([{ text: "Fourth." }]);
  assert.equal(answerOf(await reply(box, "look only", "--permissions", "read-only")), "Fourth.");
  assert.notDeepEqual(await claudePids(box), before[0]);
});

boxTest("claude: a reply that the API refuses at once fails with the API's message", async (box) => {
  new Pane(box);
  const api = useAgent(box, "claude", [{ text: "One." }]);
  answerOf(await box.run(["--name", "post"]));
  for (let round = 0; round < 3; round++) {
    api.play([{ status: 400 }]);
    assertFails(await reply(box, `request ${round}`, "--timeout", "30s"), 70, /scripted refusal 400/);
  }
});

boxTest("claude: after the user's Esc a reply restarts the window, and arrives once", async (box) => {
  const pane = new Pane(box);
  const api = useAgent(box, "claude", [{ text: "So far.", tool: AGENTS.claude.shell("echo hi") }, { after: NEVER }]);
  const run = box.run(["--name", "post"]);
  await until("the second call", () => api.turns.length === 2);
  await pane.press("Escape");
  assertFails(await run, 70, /interrupted in the window/);
  const before = await claudePids(box);
  api.play([{ text: "Again." }]);
  assert.equal(answerOf(await reply(box, "go on please")), "Again.");
  assert.deepEqual([api.turns.length, timesSent(api.turns[2], "go on please")], [3, 1]);
  assert.notDeepEqual(await claudePids(box), before);
});

boxTest("claude: with mods off a reply restarts the window, and arrives once", async (box) => {
  new Pane(box);
  const api = useAgent(box, "claude", [{ text: "One." }, { text: "Two." }]);
  // As a Claude Code that loads no mod.
  const script = `#!/bin/sh
for word; do shift; case $word in --plugin-dir=*) ;; *) set -- "$@" "$word";; esac; done
exec claude "$@"\n`;
  box.configure({ executors: { "claude-code": { command: box.write(`${box.root}/wrapper`, script, 0o755) } } });
  answerOf(await box.run(["--name", "post"]));
  assert.equal(answerOf(await reply(box, "go on please")), "Two.");
  assert.deepEqual([api.turns.length, timesSent(api.turns[1], "go on please")], [2, 1]);
});
