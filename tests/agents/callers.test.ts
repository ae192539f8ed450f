// The installed skill inside real callers. Their models are scripted, so this proves the plumbing and nothing more.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { namesIn, statOf } from "../../src/os/files.ts";
import { SCRIPTED_MODEL } from "../apis/server.ts";
import { answerOf, type Box, boxTest } from "../support/box.ts";
import { useDesktop, Window } from "../support/desktop.ts";
import { skillCommand } from "../support/manual.ts";
import { AGENTS, assertSent, startApi, textsOf, useAgent } from "../support/real-agents.ts";
import { LONG_TEXT, textOfLength } from "../support/texts.ts";

const REQUEST = 'Write a post about "Summon", 用中文, with $HOME and `ticks`.';

/** Puts the box's skill folder where the installer would, and returns the values for SKILL.md's commands. */
function installInto(box: Box) {
  const folder = join(box.home, ".agents", "skills", "summon-cli");
  for (const skills of [dirname(folder), join(box.home, ".claude", "skills")]) {
    Deno.mkdirSync(skills, { recursive: true });
  }
  Deno.renameSync(box.skill, folder);
  Deno.symlinkSync(folder, join(box.home, ".claude", "skills", "summon-cli"));
  return valuesFor(box, folder);
}

function valuesFor(box: Box, folder: string) {
  useDesktop(box);
  const skill = join(box.summonHome, "shipped", "content-writing", "instructions.md");
  box.configure({ tasks: { writing: { skill: "content-writing" } } });
  const files = {
    REQUEST_FILE: box.write(join(box.temp, "request.txt"), REQUEST),
    ANSWER_FILE: join(box.temp, "answer.md"),
  };
  return {
    skill,
    SKILL_DIR: folder,
    TASK: "writing",

    PROJECT: join(box.write(join(box.root, "my project", "notes.txt"), ""), ".."),
    ...files,
  };
}

const delegation = (values) => skillCommand("--input-file", values);

const summon = async (box: Box, values, ...args: string[]) =>
  answerOf(await box.spawn([join(values.SKILL_DIR, "scripts", "summon"), ...args]).done);

/** Codex's login shell resets PATH, so only what `setup` recorded finds the agent there. */
async function setUp(box: Box, values) {
  await summon(box, values, "setup");
}

async function callFromCodex(box: Box, commands: string[], sandbox: string) {
  const api = startApi(box, [...commands.map((command) => ({ tool: AGENTS.codex.shell(command) })), {
    text: "Delivered.",
  }]);
  const provider =
    `model_providers.caller={name="caller",base_url="${api.url}/v1",env_key="CALLER_KEY",wire_api="responses"}`;
  const args = [
    "exec",
    "--skip-git-repo-check",
    "-s",
    sandbox,
    "-m",
    SCRIPTED_MODEL,
    "-c",
    "model_provider=caller",
    "-c",
    provider,
    "-",
  ];
  answerOf(
    await box.spawn(["env", "codex", ...args], { stdin: "Use $summon-cli for a post.", env: { CALLER_KEY: "made-up" } })
      .done,
  );
  return api;
}

/** The skill as `npx skills add` installed it and SKILL.md's command built it, before the network was taken away. */
function useInstalledSkill(box: Box) {
  const home = Deno.env.get("SUMMON_TEST_INSTALLED_HOME")!;
  const { success } = new Deno.Command("cp", { args: ["-al", `${home}/.agents`, `${home}/.claude`, box.home] })
    .outputSync();
  assert(success);
  return valuesFor(box, join(box.home, ".agents", "skills", "summon-cli"));
}

boxTest("Codex, with the skill installed from git, delegates a post to Claude Code in a window", async (box) => {
  const values = useInstalledSkill(box);
  const agent = useAgent(box, "claude", [{ text: LONG_TEXT }]);
  await setUp(box, values);
  const commands = [delegation(values), `cat ${values.ANSWER_FILE}`];
  const caller = await callFromCodex(box, commands, "danger-full-access");
  assertSent(agent.turns[0], REQUEST, values.skill);
  assertSent(caller.turns.at(-1), LONG_TEXT);
  await Window.of(box);
  const first = textsOf(caller.turns[0]);
  assert.equal(first.match(/^- summon-cli\b/gm)?.length, 1);
  assertSent(caller.turns[0], Deno.readTextFileSync(join(values.SKILL_DIR, "SKILL.md")).split("---\n")[2].trim());
});

boxTest("Claude Code, with the skill installed from git, delegates a post to Codex in a window", async (box) => {
  const values = useInstalledSkill(box);
  const agent = useAgent(box, "codex", [{ text: LONG_TEXT }]);
  const { shell } = AGENTS.claude;
  const caller = startApi(box, [{ tool: shell(delegation(values)) }, { tool: shell(`cat ${values.ANSWER_FILE}`) }, {
    text: "Delivered.",
  }]);
  const env = { ANTHROPIC_BASE_URL: caller.url, ANTHROPIC_AUTH_TOKEN: "made-up" };
  await summon(box, values, "connect", "claude", "--allow");
  answerOf(
    await box.spawn(["env", "claude", "-p", "--permission-mode=default", `--add-dir=${box.temp}`], {
      stdin: "Write a post.",
      env,
    }).done,
  );
  assertSent(agent.turns[0], REQUEST, values.skill);
  assertSent(caller.turns.at(-1), LONG_TEXT);
  await Window.of(box);
  assert.equal(textsOf(caller.turns[0]).match(/^- summon-cli\b/gm)?.length, 1);
});

boxTest("an update of the skill keeps the settings and keys in SUMMON_HOME", async (box) => {
  const values = useInstalledSkill(box);
  useAgent(box, "claude", [{ text: "PONG" }]);
  const inside = box.write(join(values.SKILL_DIR, "config", "profiles", "mine.env"), "KEY=1");
  answerOf(
    await box.spawn([
      "env",
      "skills",
      "add",
      Deno.env.get("SUMMON_TEST_GIT_URL")!,
      "-g",
      "-y",
      "-a",
      "codex",
      "claude-code",
    ]).done,
  );
  assert.equal(statOf(inside), undefined);
  for (const name of namesIn(join(box.skill, "scripts"))) {
    Deno.linkSync(join(box.skill, "scripts", name), join(values.SKILL_DIR, "scripts", name));
  }
  const run = box.spawn([join(values.SKILL_DIR, "scripts", "summon"), "run", "--run-mode", "background"], {
    stdin: "ping",
  });
  assert.equal(answerOf(await run.done), "PONG");
});

boxTest(
  "in Codex's sandbox a run fails at once and asks for approval, and after connect it takes the writing route",
  async (box) => {
    const values = installInto(box);
    const text = textOfLength(60_000);
    const agent = useAgent(box, "claude", [{ text }]);
    await setUp(box, values);
    const blocked = await callFromCodex(box, [delegation(values)], "workspace-write");
    assertSent(
      blocked.turns[1],
      "exited with code 69",
      "the home folder, the network and the display",
      "rerun with approval",
    );
    assert.equal(agent.calls.length, 0);

    await summon(box, values, "config", "unset", "tasks.writing");
    await summon(box, values, "connect", "codex", "--auto-route", "--allow");
    await summon(box, values, "config", "set", "tasks.writing.skill", "content-writing");
    assert.match(
      await summon(box, values, "doctor"),
      /ok +routes +writing goes to.*\nok +routes +authorised for codex/,
    );
    const [, command] = /`(.*--task writing.*)`/.exec(Deno.readTextFileSync(join(box.home, ".codex", "AGENTS.md")));
    const filled = command.replace(
      /\b(PROJECT|REQUEST|ANSWER)\b/g,
      (name) => `'${values[name] ?? values[`${name}_FILE`]}'`,
    );
    const approved = await callFromCodex(box, [filled], "workspace-write");
    assertSent(approved.turns[0], command);
    assertSent(agent.turns[0], REQUEST, values.skill);
    assertSent(approved.turns[1], "exited with code 0", values.ANSWER_FILE);
    // Codex cuts a tool's output far below this size.
    assert.equal(Deno.readTextFileSync(values.ANSWER_FILE), text);
  },
);

boxTest(
  "under Gemini, which blanks DISPLAY, the error names defaults.display, and that key opens the window",
  async (box) => {
    const values = installInto(box);
    useAgent(box, "claude", [{ text: LONG_TEXT }]);
    await summon(box, values, "connect", "gemini", "--allow");
    const call = async () => {
      const api = startApi(box, [{ tool: AGENTS.gemini.shell(delegation(values)) }, { text: "Delivered." }]);
      const env = {
        GOOGLE_GEMINI_BASE_URL: api.url,
        GEMINI_API_KEY: "made-up",
        GEMINI_CLI_AUTH_OVERRIDE: "gemini-api-key",
      };
      answerOf(
        await box.spawn(["env", "gemini", "--skip-trust", "-m", SCRIPTED_MODEL], { stdin: "A post.", env })
          .done,
      );
      return api.turns[1];
    };
    assertSent(await call(), "defaults.display");
    box.configure({ defaults: { display: box.env.DISPLAY } });
    await call();
    assert.equal(Deno.readTextFileSync(values.ANSWER_FILE), LONG_TEXT);
  },
);
