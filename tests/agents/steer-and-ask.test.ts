// Steering the real CLIs, and answering their questions and permissions.
import assert from "node:assert/strict";
import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
import { answerOf, assertFails, type Box, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { AGENTS, assertInOrder, assertSent, codexTool, textsOf, useAgent } from "../support/real-agents.ts";
import { until } from "../support/until.ts";

const WORDS = '/src is the place: no TypeScript,\n"stop" 中文 $HOME';
const script = (file: string) => `node -e 'fs.writeFileSync("${file}", "")'`;
const options = (...labels: string[]) => labels.map((label) => ({ label, description: label }));

/** For each agent: a call that `edit` does not cover, and a call that asks the user. */
const CALLS = {
  claude: {
    guarded: (file: string) => AGENTS.claude.shell(script(file)),
    ask: (...texts: string[]) => ({
      name: "AskUserQuestion",
      input: {
        questions: texts.map((question) => ({
          question,
          header: "Pick",
          multiSelect: false,
          options: options("Red", "Blue"),
        })),
      },
    }),
  },
  codex: {
    guarded: (file: string) =>
      codexTool("exec_command", {
        cmd: script(file),
        sandbox_permissions: "require_escalated",
        justification: "May I?",
      }),
    ask: (...texts: string[]) =>
      codexTool("message_user__request_user_input", {
        questions: texts.map((question, index) => ({
          id: `q${index}`,
          question,
          header: "Pick",
          options: options("Red", "Blue"),
        })),
      }),
  },
};

const exists = (box: Box, file: string) => statOf(join(box.project, file)) !== undefined;

function questionOf(result) {
  assert.equal(result.code, 76, result.stdout + result.stderr);
  return result.json.question;
}

/** Starts a steer, and waits until the agent has the words. */
async function steer(box: Box, window: Pane | undefined, text: string) {
  const reply = box.start(["reply", "job", "--steer"], { stdin: text });
  await until("the steer", () => /which this reply steers/.test(reply.seen.stderr));
  await until("the worker to take it", () => !box.runFiles().some((file) => file.includes('"words":')));
  await window?.shows(new RegExp(text.slice(0, 14)));
  return { done: reply.done };
}

for (
  const [name, mode] of [["claude", "background"], ["claude", "visible"], ["codex", "background"], ["codex", "visible"]]
) {
  const flags = ["--name", "job", "--run-mode", mode, "--permissions", "edit"];
  const { guarded, ask } = CALLS[name];

  boxTest(
    `${name}, ${mode}: a steer reaches the next step, and one that comes as the turn ends is answered`,
    async (box) => {
      const pane = new Pane(box);
      // Codex shows a steer from another client only once the model has it.
      const window = mode === "visible" && name === "claude" ? pane : undefined;
      box.write(join(box.home, ".claude", "settings.json"), { permissions: { allow: ["Bash"] } });
      const last = Promise.withResolvers();
      const api = useAgent(box, name, [
        { tool: AGENTS[name].shell("touch began; until test -e gate; do sleep 0.1; done") },
        { text: "Too early.", phase: "commentary", after: last.promise },
        { text: "Both heard." },
      ]);
      const run = box.run(flags, "the old words");
      await until("the command", () => exists(box, "began"));
      const first = await steer(box, window, WORDS);
      box.write(join(box.project, "gate"), "");
      await until("the next step", () => api.turns.length === 2);
      assertSent(api.turns[1], WORDS);
      const second = await steer(box, window, "the late words");
      last.resolve(undefined);
      assert.deepEqual((await Promise.all([run, first.done, second.done])).map(answerOf), Array(3).fill("Both heard."));
      assertInOrder(api.turns[2], "the old words", "no TypeScript", "the late words");
      assert.deepEqual([api.turns.length, textsOf(api.turns[2]).split("the late words").length], [3, 2]);

      const { turns } = JSON.parse(answerOf(await box.summon(["read", "job", "--all", "--json"])));
      // Claude takes the late words as a turn of their own.
      assert.deepEqual(turns.map(({ answer }) => answer), [...name === "claude" ? ["Too early."] : [], "Both heard."]);
      assert.match(turns[0].request, /^the old words\n\n--- Added during the turn ---\n.*no TypeScript/s);
      assert.match(turns.at(-1).request, /the late words$/);
      if (name === "codex") assert.match(answerOf(await box.summon(["log", "job"])), /touch began.*Both heard/s);
    },
  );

  boxTest(`${name}, ${mode}: permissions and questions reach the caller, and each answer the model`, async (box) => {
    new Pane(box);
    const api = useAgent(box, name, [
      { tool: guarded("allowed") },
      { tool: guarded("denied") },
      { tool: ask("Which colour?", "Which shade?") },
      { text: "Done." },
    ]);
    const answer = (...args: string[]) => box.summon(["answer", "job", "--json", ...args]);
    // No level is chosen here: --ask alone must bring the permissions to the user.
    const first = questionOf(await box.run([...flags.slice(0, -2), "--ask", "--json"]));
    assert.deepEqual([first.kind, first.options, exists(box, "allowed")], ["permission", ["allow", "deny"], false]);
    assert.match(first.text, /writeFileSync.*allowed/);
    assert.match(questionOf(await answer("--allow")).text, /writeFileSync.*denied/);
    assert.equal((await answer("--allow", "--question", first.id)).code, 65);
    const third = questionOf(await answer("--deny", "-m", "not that file"));
    assert.deepEqual([exists(box, "allowed"), exists(box, "denied")], [true, false]);
    assertSent(api.turns[2], "not that file");
    assert.deepEqual([third.kind, third.text], [
      "question",
      "1. Which colour? (Red / Blue)\n2. Which shade? (Red / Blue)",
    ]);
    assert.equal((await answer("-m", "Blue", "-m", "a pale 中文 one")).json.answer, "Done.");
    assertSent(api.turns[3], "a pale 中文 one");
  });

  boxTest(`${name}, ${mode}: read-only asks questions but no permission, and a cancel ends the wait`, async (box) => {
    new Pane(box);
    const fetch = { name: "WebFetch", input: { url: "http://127.0.0.1:1/", prompt: "Read it" } };
    useAgent(box, name, [{ tool: name === "claude" ? fetch : guarded("denied") }, { tool: ask("Which colour?") }]);
    const { kind, text, options } = questionOf(await box.run([...flags.with(-1, "read-only"), "--ask", "--json"]));
    assert.deepEqual([kind, text, options, exists(box, "denied")], [
      "question",
      "Which colour?",
      ["Red", "Blue"],
      false,
    ]);
    answerOf(await box.summon(["cancel", "job"]));
    assert.notEqual((await box.summon(["answer", "job", "-m", "Red"])).code, 0);
    assert.equal((await box.processes(true)).length > 0, mode === "visible");
  });
}

boxTest("claude: the user's answer in the window wins, and the caller's late one is refused", async (box) => {
  const pane = new Pane(box);
  const waits = AGENTS.claude.shell(`${script("began")}; until test -e gate; do sleep 0.1; done`);
  const api = useAgent(box, "claude", [{ tool: waits }, { tool: CALLS.claude.ask("Which colour?") }, {
    text: "Done.",
  }]);
  questionOf(await box.run(["--name", "job", "--permissions", "edit", "--ask", "--json"]));
  await pane.shows(/Do you want to proceed/);
  await until("the command", async () => exists(box, "began") || void await pane.press("Enter"));
  assertFails(await box.summon(["answer", "job", "--deny"]), 65, /not open/);
  box.write(join(box.project, "gate"), "");
  assert.equal(questionOf(await box.summon(["wait", "job", "--json"])).text, "Which colour?");
  await pane.shows(/Which colour\?[^]*Blue/);
  await until("the answer", async () => api.turns.length === 3 || void await pane.press("2"));
  assert.equal(answerOf(await box.summon(["wait", "job"])), "Done.");
  assert.match(textsOf(api.turns[2]), /Which colour\?"="Blue/);
  const hooks = async () =>
    (await box.processes()).filter(({ description }) => /stop-hook .* --wait\b/.test(description));
  await until("the hooks to exit", async () => (await hooks()).length === 0);
});

for (const name of ["claude", "codex"]) {
  boxTest(
    `${name}: a steer that waits when Esc is pressed gets the next turn, or says that it may be lost`,
    async (box) => {
      const pane = new Pane(box);
      box.write(join(box.home, ".claude", "settings.json"), { permissions: { allow: ["Bash"] } });
      const api = useAgent(box, name, [{ tool: AGENTS[name].shell("touch began; sleep 600") }, { text: "Heard." }]);
      await box.detach(["--name", "job", "--permissions", "edit"]);
      await until("the command", () => exists(box, "began"));
      const { done } = await steer(box, name === "claude" ? pane : undefined, "the late words");
      await pane.shows(/esc to interrupt|the late words/i);
      await pane.press("Escape");
      const result = await done;
      if (api.turns.some((turn) => textsOf(turn).includes("the late words"))) assert.equal(answerOf(result), "Heard.");
      else assertFails(result, 70, /its words may have been delivered/);
    },
  );
}

boxTest("claude: a question that a steer reports is answered by the conversation's name", async (box) => {
  useAgent(box, "claude", [{ tool: CALLS.claude.guarded("allowed") }, { text: "Done." }]);
  questionOf(await box.run(["-b", "--name", "job", "--ask", "--json"]));
  const { json } = await box.summon(["reply", "job", "--steer", "-m", "more", "--json"]);
  assertFails(await box.summon(["answer", json.run, "--allow"]), 64, /does not name its question/);
  assert.equal(answerOf(await box.summon(["answer", "job", "--question", json.question.id, "--allow"])), "Done.");
  assert.deepEqual([answerOf(await box.summon(["wait", json.run])), exists(box, "allowed")], ["Done.", true]);
});

boxTest("claude: a person who steers at a terminal is asked there", async (box) => {
  const pane = new Pane(box);
  const steered = Promise.withResolvers();
  useAgent(box, "claude", [{ tool: CALLS.claude.guarded("allowed"), after: steered.promise }, { text: "Done." }]);
  await box.detach(["-b", "--name", "job", "--ask"]);
  const steer = [box.program, "reply", "job", "--steer", "-m", "more"];
  await pane.tmux("new-session", "-d", "-c", box.project, "sh", "-c", '"$@"; echo "exit $?"; read _', "sh", ...steer);
  await pane.shows(/which this reply steers/);
  steered.resolve(undefined);
  await pane.shows(/writeFileSync[^]*Allow this once/);
  await pane.type("yes");
  await pane.shows(/Done\.[^]*exit 0/);
  assert.deepEqual([answerOf(await box.summon(["wait", "job"])), exists(box, "allowed")], ["Done.", true]);
});

boxTest("claude: without --ask, the warnings have the denied command and the unasked question", async (box) => {
  const { guarded, ask } = CALLS.claude;
  useAgent(box, "claude", [{ tool: guarded("denied") }, { tool: ask("Which colour?") }, { text: "Done." }]);
  const { json } = await box.run(["--run-mode", "background", "--permissions", "edit", "--json"]);
  assert.equal(json.answer, "Done.");
  assert.match(json.warnings.join("\n"), /unanswered: Which colour\? \(Red \/ Blue\)[^]*Bash.*writeFileSync\("denied"/);
});
