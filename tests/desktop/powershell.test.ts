// SKILL.md's PowerShell commands, as written, in PowerShell 7 on Linux.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { copySkillFolder } from "../../scripts/build/skill-folder.ts";
import { answerOf, assertFails } from "../support/box.ts";
import { fakeTest } from "../support/fake.ts";
import { commandsOf } from "../support/manual.ts";
import { until } from "../support/until.ts";

const REQUEST = '写一篇短文，"引号" and $HOME.';

fakeTest("the PowerShell commands of SKILL.md work, with CJK text and paths with spaces", async (box, fake) => {
  const skill = join(box.root, "my skill");
  const scripts = copySkillFolder(skill);
  Deno.linkSync(box.program, join(scripts, "summon.exe"));
  Object.assign(box.env, {
    PATH: `${Deno.env.get("SUMMON_TEST_POWERSHELL")}:${box.env.PATH}`,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  });
  const values = {
    SKILL_DIR: skill,
    TASK: "general",
    PROJECT: dirname(box.write(join(box.root, "我的 项目", "notes.txt"), "")),
    REQUEST_FILE: box.write(join(box.root, "请求 1.txt"), REQUEST),
    ANSWER_FILE: join(box.root, "回答 [1].md"),
  };
  const [run, wait, print, piped, ...others] = commandsOf("SKILL.md", "powershell");
  assert.deepEqual(others, []);
  const pwsh = (line: string, limit = "100s", stdin = "") => {
    const command = line.replace(/\b[A-Z_]{4,}\b/g, (name) => values[name]).replace("100s", limit);
    return box.spawn(["env", "pwsh", "-NoProfile", "-Command", command], { stdin }).done;
  };
  const STILL_RUNNING = /exit 75 \(still_running\)\n$/;

  fake.does(["gate"], ["echo"]);
  const started = await pwsh(run, "1ms");
  // PowerShell has turned 75 into 1, so only the text tells.
  assertFails(started, 1, STILL_RUNNING);
  values.RUN_ID = /summon wait (\w+)/.exec(started.stderr)[1];
  assert.match((await pwsh(wait, "1ms")).stderr, STILL_RUNNING);
  fake.open();
  await until("the answer", async () => !STILL_RUNNING.test((await pwsh(wait)).stderr));
  assert.equal(answerOf(await pwsh(print)), `${REQUEST}\n`);
  assert.equal((await fake.reached()).cwd, values.PROJECT);

  answerOf(await pwsh(piped, "100s", `${REQUEST}\n第二行\n`));
  assert.equal(Deno.readTextFileSync(values.ANSWER_FILE), `${REQUEST}\n第二行\n`);
});
