// Interrupting the real CLIs in the middle of a command.
import assert from "node:assert/strict";
import { join } from "node:path";
import { useAcpAgent } from "../support/acp-agents.ts";
import { answerOf, assertFails, type Box, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { AGENTS, assertInOrder, useAgent } from "../support/real-agents.ts";
import { until } from "../support/until.ts";

const sleepers = async (box: Box) =>
  (await box.processes()).filter(({ description }) => /^(\S*\/)?sleep 600\b/.test(description));

/** Starts a turn that runs `sleep 600`, and waits until it does. */
async function startSleeping(box: Box, args: string[]) {
  const { done, seen } = box.start(args);
  await until("the command", async () => {
    assert.doesNotMatch(seen.stderr, /summon: exit/);
    return (await sleepers(box)).length > 0;
  });
  return { done };
}

// Qwen refuses a command that starts with `sleep`.
const CASES = [
  ...Object.entries(AGENTS).map(([name, agent]) => ({
    name,
    use: useAgent,
    sleep: agent.shell("echo begin && sleep 600"),
  })),
  { name: "cline", use: useAcpAgent, sleep: { name: "run_commands", input: { commands: ["sleep 600"] } } },
];

for (const { name, use, sleep } of CASES) {
  for (const mode of ["background", "visible"]) {
    boxTest(`${name}, ${mode}: --interrupt ends the command, and the new words follow the old`, async (box) => {
      const pane = new Pane(box);
      box.env.IS_SANDBOX = "1"; // Claude Code refuses `full` to root otherwise.
      box.write(join(box.home, ".claude", "settings.json"), { skipDangerousModePermissionPrompt: true });
      const api = use(box, name, [{ tool: sleep }]);
      const flags = ["--name", "job", "--run-mode", mode, "--permissions", "full", "--timeout", "5m"];
      const first = await startSleeping(box, ["run", ...flags, "-m", "the old words"]);
      const panes = () => pane.tmux("list-panes", "-a", "-F", "#{pane_pid}").catch(() => "");
      const before = await panes();
      api.play([{ text: "Stopped." }]);
      const next = await box.summon(["reply", "job", "--interrupt", "-m", "the new words"]);
      assert.equal(answerOf(next), "Stopped.");
      assert.doesNotMatch(next.stderr, /denied/);
      assertFails(await first.done, 130, /was interrupted/);
      assertInOrder(api.turns.at(-1), "the old words", "the new words");
      assert.deepEqual([await sleepers(box), await panes()], [[], before]);
      if (mode === "background") return;

      api.play([{ tool: sleep }]);
      const second = await startSleeping(box, ["reply", "job", "-m", "once more"]);
      assert.match((await box.summon(["cancel", "job", "--interrupt"])).stderr, /is stopped/);
      assertFails(await second.done, 130);
      assert.deepEqual([await sleepers(box), await panes()], [[], before]);
      await pane.shows(name === "cline" ? /type to continue/ : /Stopped\./);
    });
  }
}
