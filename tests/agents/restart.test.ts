// What a real CLI still gets done when a reply restarts it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { output } from "../../scripts/tools/command.ts";
import { posixCommand } from "../../src/os/quoting.ts";
import { peekText } from "../../src/os/text.ts";
import { answerOf, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { QUIET_FILES, useAgent } from "../support/real-agents.ts";
import { NEVER, until } from "../support/until.ts";

const inSettings = (file: string, event: string) => (command: string) => ({
  file,
  content: { ...QUIET_FILES[file], hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } },
});

/** The user's own hooks that run as a session ends. */
const END_HOOKS = [
  ["claude", "SessionEnd", inSettings(".claude/settings.json", "SessionEnd")],
  ["gemini", "SessionEnd", inSettings(".gemini/settings.json", "SessionEnd")],
  ["grok", "SessionEnd", inSettings(".grok/hooks/mine.json", "SessionEnd")],
  ["grok", "Stop", inSettings(".grok/hooks/mine.json", "Stop")],
  ["copilot", "sessionEnd", (bash: string) => ({
    file: ".copilot/hooks/mine.json",
    content: { version: 1, hooks: { sessionEnd: [{ type: "command", bash }] } },
  })],
];

for (const [name, event, settings] of END_HOOKS) {
  boxTest(`${name}: the user's slow ${event} hook is over before the reply's turn begins`, async (box) => {
    new Pane(box);
    const log = join(box.root, "hook.log");
    const logAtCalls = [];
    useAgent(box, name, () => (logAtCalls.push(peekText(log)), { text: "PONG" }));
    const { file, content } = settings(`echo began >>${log}; sleep 0.4; echo ended >>${log}`);
    box.write(join(box.home, file), content);
    answerOf(await box.run(["--name", "post"]));
    box.write(log, "");
    // Claude Code is restarted only for another route.
    answerOf(await box.summon(["reply", "post", "-m", "more", ...name === "claude" ? ["--permissions", "edit"] : []]));
    assert.match(logAtCalls.at(-1), /^(began\n)+(ended\n)+/);
  });
}

boxTest("copilot: each turn before a restart is in its own index of sessions", async (box) => {
  new Pane(box);
  useAgent(box, "copilot", [{ text: "One." }, { text: "Two." }, { text: "Three." }]);
  answerOf(await box.run(["--name", "post"]));
  for (const request of ["second", "third"]) answerOf(await box.summon(["reply", "post", "-m", request]));
  const index = new DatabaseSync(join(box.home, ".copilot/session-store.db"), { readOnly: true });
  const turns = index.prepare("select assistant_response from turns order by id").all();
  index.close();
  assert.deepEqual(turns.slice(0, 2).map((turn) => turn.assistant_response), ["One.", "Two."]);
});

boxTest("copilot: its keyboard works after a restart that had to wait for a stubborn tool", async (box) => {
  const pane = new Pane(box);
  const api = useAgent(box, "copilot", [{ text: "One." }, { text: "Two." }, { text: "Three." }]);
  const script = `#!/bin/sh\n(trap '' TERM; exec sleep 600) >/dev/null 2>&1 &\nexec copilot "$@"\n`;
  box.configure({ executors: { copilot: { command: box.write(join(box.root, "wrapper"), script, 0o755) } } });
  answerOf(await box.run(["--name", "post"]));
  assert.equal(answerOf(await box.summon(["reply", "post", "-m", "second"])), "Two.");
  const terminal = (await pane.tmux("display-message", "-p", "#{pane_tty}")).trim();
  assert.match(await output(["stty", "-a", "-F", terminal]), /-icanon/);
  await pane.submit("typed by hand", () => api.turns.length > 2);
  await pane.shows(/Two\.[^]*typed by hand[^]*Three\./);
});

for (const name of ["grok", "copilot"]) {
  boxTest(`${name}: a reply restarts an untouched window, and leaves one with a draft alone`, async (box) => {
    const pane = new Pane(box);
    useAgent(box, name, [{ text: "First." }, { text: "Second." }, { text: "Third." }]);
    answerOf(await box.run(["--name", "job"]));
    await pane.shows(/First\./);
    assert.deepEqual([answerOf(await box.summon(["reply", "job", "-m", "two"])), await pane.count()], ["Second.", 1]);
    await pane.shows(/Second\./);
    await pane.tmux("send-keys", "-l", "my unsent draft");
    await pane.shows(/my unsent draft/);
    const drafted = (await pane.tmux("display-message", "-p", "#{pane_id}")).trim();
    assert.deepEqual([answerOf(await box.summon(["reply", "job", "-m", "three"])), await pane.count()], ["Third.", 2]);
    assert.match(await pane.tmux("capture-pane", "-p", "-t", drafted), /my unsent draft/);
  });
}

boxTest("grok: a cancelled background reply leaves the window idle, and its draft known", async (box) => {
  const pane = new Pane(box);
  const api = useAgent(box, "grok", [{ text: "First." }, { text: "Never.", after: NEVER }, { text: "Third." }]);
  answerOf(await box.run(["--name", "job"]));
  await pane.shows(/First\./);
  await pane.tmux("send-keys", "-l", "my unsent draft");
  await pane.shows(/my unsent draft/);
  answerOf(await box.summon(["reply", "job", "-b", "--detach", "-m", "two"]));
  await until("the second request", () => api.turns.length > 1);
  await box.summon(["cancel", "job"]);
  const third = await box.summon(["reply", "job", "--run-mode", "visible", "-m", "three"]);
  assert.deepEqual([answerOf(third), await pane.count()], ["Third.", 2]);
});

boxTest(
  "gemini: a background reply waits while the window loads the conversation, which would drop that turn",
  async (box) => {
    const pane = new Pane(box);
    const api = useAgent(box, "gemini", [{ text: "First." }, { text: "Second." }]);
    answerOf(await box.run(["--name", "job", "-b"]));
    const go = join(box.root, "go");
    const gate = posixCommand([go]);
    const script = `#!/bin/sh\nif test -t 1; then until test -e ${gate}; do sleep 0.1; done; fi\nexec gemini "$@"\n`;
    box.configure({ executors: { gemini: { command: box.write(join(box.root, "wrapper"), script, 0o755) } } });
    answerOf(await box.summon(["open", "job"]));
    const reply = box.start(["reply", "job", "-b", "-m", "two"]);
    await until("the reply to wait", () => /waits for its end/.test(reply.seen.stderr));
    assert.equal(api.turns.length, 1);
    box.write(go, "");
    assert.equal(answerOf(await reply.done), "Second.");
    await pane.shows(/First\./);
    assert.equal(answerOf(await box.summon(["read", "job"])), "Second.");
  },
);
