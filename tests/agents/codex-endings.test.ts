// When a turn of the real Codex has ended, and what its answer is. The script does what its default model does.
import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn } from "../../src/os/files.ts";
import { answerOf, assertFails, type Box, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { closeWindows } from "../support/guard.ts";
import { AGENTS, assertSent, codexTool, textsOf, useAgent } from "../support/real-agents.ts";
import { textOfLength } from "../support/texts.ts";
import { NEVER, until } from "../support/until.ts";

const { shell } = AGENTS.codex;
const createGoal = codexTool("goals__create_goal", { objective: "Port both modules" });
const endGoal = (status: string) => codexTool("goals__update_goal", { status });
const askInPassing = {
  name: "request_user_input_async",
  namespace: "functions",
  input: { questions: [{ title: "Which colour?", options: ["Red", "Blue"] }] },
};

const reply = (box: Box, ...args: string[]) => box.summon(["reply", "job", "-m", "more", ...args]);
const read = async (box: Box) => answerOf(await box.summon(["read", "job"]));

/** Puts a bubblewrap on the PATH that fails as the real one does where it may not create user namespaces. */
function breakSandbox(box: Box, message: string) {
  const script =
    `[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd\necho "${message}" >&2; exit 1`;
  box.env.PATH = box.pathWith(join(box.write(join(box.root, "bin", "bwrap"), `#!/bin/sh\n${script}\n`, 0o755), ".."));
}

for (const mode of ["background", "visible"]) {
  const test = (behaviour: string, body: (box: Box) => Promise<unknown>) =>
    boxTest(`codex, ${mode}: ${behaviour}`, (box) => {
      new Pane(box);
      box.configure({ defaults: { run_mode: mode } });
      return body(box);
    });

  test("labels decide the answer, and read and log agree with the run", async (box) => {
    const [short, long] = [textOfLength(700), textOfLength(3000)];
    const citation = "<oai-mem-citation><citation_entries>MEMORY.md:1-2|note=[x]</citation_entries></oai-mem-citation>";
    const api = useAgent(box, "codex", [{ text: short, tool: shell("echo looked") }, { text: `No bug.${citation}` }]);
    assert.deepEqual([answerOf(await box.run(["--name", "job"])), await read(box)], ["No bug.", "No bug."]);
    assert.doesNotMatch(api.turns[0].body.model, /scripted/);
    assert.deepEqual(answerOf(await box.summon(["log", "job"])).match(/^\[tool\].*/gm), [
      "[tool] command_execution: echo looked",
    ]);

    api.play([{ text: "Part one.", phase: "partial_answer", tool: shell("true") }, { text: long }]);
    assert.deepEqual([answerOf(await reply(box)), await read(box)], Array(2).fill(`Part one.\n\n${long}`));
  });

  test("a command that outlives its turn leaves none of the sandbox's folders in the project", async (box) => {
    const server = codexTool("exec_command", { cmd: "touch began; sleep 600", yield_time_ms: 500 });
    const began = () => until("the command", () => namesIn(box.project).includes("began"));
    const steps = [() => ({ tool: server }), () => ({ text: "It runs.", after: began() })];
    const api = useAgent(box, "codex", () => steps.shift()!());
    assert.equal(answerOf(await box.run([])), "It runs.");
    await closeWindows(box, new Pane(box));
    assert.deepEqual([namesIn(box.project), api.turns.length], [["began"], 2]);
  });

  test("a goal is followed to its last answer, and an interrupt stops it", async (box) => {
    const held = Promise.withResolvers();
    const api = useAgent(box, "codex", [
      { tool: createGoal },
      { text: "Module one is ported; going on." },
      { tool: endGoal("complete"), after: held.promise },
      { text: "Both are ported." },
    ]);
    const run = box.start(["run", "--name", "job"], { stdin: "port them" });
    await until("the notice", () => /waiting for its goal: Port both modules/.test(run.seen.stderr));
    held.resolve();
    assert.deepEqual([answerOf(await run.done), await read(box)], Array(2).fill("Both are ported."));

    api.play([{ tool: createGoal }, { text: "Going on." }, { after: NEVER }]);
    const stopped = reply(box);
    await until("the goal's next turn", () => api.turns.length === 7);
    api.play([{ text: "Stopped." }]);
    assert.equal(answerOf(await reply(box, "--interrupt")), "Stopped.");
    assertFails(await stopped, 130);
    assert.equal(api.turns.length, 8);
  });

  test("a subagent's result is waited for, and a hook that sends Codex back loses no answer", async (box) => {
    const held = Promise.withResolvers();
    const input = { task_name: "tests", message: "Run the tests.", fork_turns: "none" };
    const steps = [
      { tool: { name: "spawn_agent", namespace: "collaboration", input } },
      { text: "The code is fine." },
      { text: "So are the tests." },
      { text: "The review." },
      { text: "Notes saved." },
    ];
    const api = useAgent(
      box,
      "codex",
      (call) =>
        textsOf(call).includes("the user's words") ? steps.shift() : { text: "All 12 pass.", after: held.promise },
    );
    const armed = join(box.root, "armed");
    const command = `rm ${armed} 2>/dev/null || exit 0; echo Save your notes. >&2; exit 2`;
    box.write(join(box.home, ".codex/hooks.json"), { hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
    box.configure({ profiles: { scripted: { args: ["--dangerously-bypass-hook-trust"] } } });
    const run = box.start(["run", "--name", "job"], { stdin: "the user's words" });
    await until("the notice", () => /waiting for a subagent/.test(run.seen.stderr));
    held.resolve();
    assert.deepEqual(
      [answerOf(await run.done), await read(box)],
      Array(2).fill("The code is fine.\n\nSo are the tests."),
    );
    assertSent(api.turns.at(-1), "All 12 pass.");

    box.write(armed, "");
    assert.deepEqual([answerOf(await reply(box)), await read(box)], Array(2).fill("The review.\n\nNotes saved."));
  });

  test("a question that the model asks in passing is a warning, or with --ask reaches the caller", async (box) => {
    const api = useAgent(box, "codex", [{ tool: askInPassing }, { text: "I took red." }]);
    const { json } = await box.run(["--name", "job", "--json"]);
    assert.deepEqual([json.answer, await read(box)], ["I took red.", "I took red."]);
    assert.match(json.warnings.join(), /unanswered: Which colour\? \(Red \/ Blue\)/);

    api.play([{ tool: askInPassing }, { text: "Waiting.", phase: "commentary" }, { text: "Blue it is." }]);
    const asked = await reply(box, "--ask", "--json");
    assert.deepEqual([asked.code, asked.json.question.options], [76, ["Red", "Blue"]]);
    await until("the model to end its turn", () => api.turns.length === 4);
    assert.equal(answerOf(await box.summon(["answer", "job", "-m", "a pale blue"])), "Blue it is.");
    assertSent(api.turns.at(-1), "a pale blue");
  });

  test("a cut, a filter and each refusal of the API fail with their cause", async (box) => {
    const api = useAgent(box, "codex", [{ text: "The first ha", cut: true }]);
    box.configure({ profiles: { scripted: { args: ["-c", "model_providers.summon.stream_max_retries=1"] } } });
    const cut = await box.run(["--name", "job", "--json"]);
    assert.deepEqual([cut.code, cut.json.partial], [70, "The first ha"]);
    assert.match(cut.json.error.message, /cut the answer short/);

    const refusal = mode === "visible" ? 70 : 1;
    const usageLimit = { usageLimitEnds: new Date("2099-01-01T00:00:00Z") };
    for (
      const [step, ...expected] of [
        [{ text: "Half", stop: "content_filter" }, 70, "filtered", null],
        [{ status: 429 }, refusal, "rate_limit", null],
        [usageLimit, refusal, "usage_limit", "2099-01-01T00:00:00.000Z"],
        [{ status: 401 }, refusal, "key", null],
        [{ overflow: true }, refusal, "context", null],
      ]
    ) {
      api.play([step]);
      const { code, json: { error, partial } } = await reply(box, "--json");
      assert.deepEqual(
        [code, error.cause, error.resets_at, partial ?? undefined],
        [...expected, step.text],
        error.message,
      );
    }
  });

  // Codex reports a command that fails with the first message, and hides one that fails with the second.
  const message = mode === "background"
    ? "bwrap: No permissions to create a new namespace"
    : "bwrap: setting up uid map: Permission denied";
  test("a sandbox that cannot start fails a turn that needed it, and no other", async (box) => {
    const api = useAgent(box, "codex", [{ tool: shell("git diff") }, { text: "No findings." }]);
    breakSandbox(box, message);
    const { code, json } = await box.run(["--name", "job", "--permissions", "read-only", "--json"]);
    assert.deepEqual([code, json.error?.cause, json.partial], [70, "sandbox", "No findings."]);
    assert(json.error.message.endsWith(message) && /bubblewrap/.test(json.error.hint));
    api.play([{ text: "A poem." }]);
    assert.equal(answerOf(await reply(box)), "A poem.");
    if (mode === "visible") return;

    // With rules, read-only needs the sandbox from the start.
    box.write(join(box.home, ".codex/rules/default.rules"), "");
    assertFails(await reply(box), 70, /sandbox cannot start.*bwrap: /, /bubblewrap/);
  });
}

boxTest("codex: an unfinished goal fails its own turn, with the last text as partial, and read agrees", async (box) => {
  box.configure({ defaults: { run_mode: "background" } });
  const api = useAgent(box, "codex", []);
  const goingOn = { text: "Going on." };
  const onBudget = codexTool("goals__create_goal", { objective: "Port both modules", token_budget: 1 });
  for (
    const [name, steps, code, says] of [
      ["spent", [{ tool: onBudget }, goingOn], 70, /token budget is used up/],
      ["limited", [{ tool: createGoal }, goingOn, { usageLimitEnds: new Date("2099-01-01") }], 1, /usage limit/],
      ["job", [{ tool: createGoal }, goingOn, { tool: endGoal("blocked") }, { text: "I need a key." }], 70, /blocked/],
    ]
  ) {
    api.play(steps);
    const { json, ...run } = await box.run(["--name", name, "--json"]);
    assert.deepEqual([run.code, json.answer, json.partial], [code, null, steps.findLast(({ text }) => text).text]);
    assert.match(json.error.message, says);
    assertFails(await box.summon(["read", name]), 70, /not finished its goal|usage limit/);
  }
  api.play([{ text: "The key of the API." }]);
  const { json } = await reply(box, "--json");
  assert.deepEqual([json.answer, json.warnings, await read(box)], ["The key of the API.", [], "The key of the API."]);
});

boxTest("codex: doctor finds a sandbox that cannot start", async (box) => {
  useAgent(box, "codex", []);
  box.configure({ defaults: { run_mode: "background" } });
  assert.match(answerOf(await box.summon(["doctor"])), /ok +sandbox/);
  breakSandbox(box, "bwrap: setting up uid map: Permission denied");
  const { code, stdout } = await box.summon(["doctor"]);
  assert.equal(code, 69);
  assert.match(stdout, /sandbox .*setting up uid map[^]*bubblewrap/);
});
