// Presets and logins with the real CLIs. No provider is called: each preset's path is served by a scripted API.
import assert from "node:assert/strict";
import { join } from "node:path";
import { PRESETS } from "../../src/config/presets.ts";
import { SCRIPTED_MODEL } from "../apis/server.ts";
import { answerOf, boxTest } from "../support/box.ts";
import { admitAgents, AGENTS, KEY, startApi } from "../support/real-agents.ts";

const WIRE_PATHS = { "claude-code": "/v1/messages", codex: "/responses" };

for (const [name, { urls, model = SCRIPTED_MODEL, keyless, key_variables }] of Object.entries(PRESETS)) {
  for (const [executor, url] of Object.entries(urls)) {
    boxTest(
      `preset ${name}, ${executor}: one command makes a profile whose path, key and model arrive`,
      async (box) => {
        admitAgents(box);
        const api = startApi(box, [{ text: "PONG" }]);
        const flags = [...PRESETS[name].model ? [] : ["--model", model], ...keyless ? [] : ["--key-stdin"]];
        answerOf(
          await box.summon(
            ["profile", "add", "mine", "--preset", name, "--executor", executor, "--default", ...flags],
            { stdin: KEY },
          ),
        );
        const file = join(box.summonHome, "profiles", "mine.env");
        box.write(file, Deno.readTextFileSync(file).replace(new URL(url).origin, api.url));
        assert.equal(answerOf(await box.run(["--run-mode", "background"])), "PONG");
        const [{ path, headers }] = api.turns;
        assert.equal(path, new URL(url + (WIRE_PATHS[executor] ?? "/chat/completions")).pathname);
        const key = keyless ? "none" : KEY;
        assert.equal(
          key_variables?.[executor] ? `Bearer ${headers["x-api-key"]}` : headers.authorization,
          `Bearer ${key}`,
        );
        assert.deepEqual([...new Set(api.calls.map(({ body }) => body.model).filter(Boolean))], [model]);
      },
    );
  }
}

for (const name of ["claude", "codex", "gemini", "grok", "qwen"]) {
  boxTest(
    `${name}: doctor and show report a login that was never made, and a run leads with the remedy`,
    async (box) => {
      admitAgents(box);
      box.configure({ defaults: { profile: name, run_mode: "background", timeout: "60s" } });
      assert.match(
        answerOf(await box.summon(["doctor"])),
        new RegExp(`warning login .*not logged in\n +hint: ${name}`),
      );
      assert.match(answerOf(await box.summon(["show"])), new RegExp(`\n  ${name} .*not logged in`));
      // Codex learns of it only from its API, which these tests cannot reach.
      if (name !== "codex") {
        assert.match((await box.run()).stderr, /^summon: run .*\nsummon: .*\nhint: the user must log in/);
      }
      assert.doesNotMatch(
        answerOf(await box.summon(["doctor"], { env: { [AGENTS[name].key]: KEY } })),
        /not logged in/,
      );
    },
  );
}

boxTest("grok: it reads all that connect puts in", async (box) => {
  admitAgents(box);
  answerOf(await box.summon(["connect", "grok", "--auto-route", "--allow", "--mcp"]));
  assert.match(
    answerOf(await box.spawn(["env", "grok", "inspect"]).done),
    /rules\/summon\.md[^]*9 loaded, 0 skipped[^]*MCP Servers \(1\)/,
  );
});
