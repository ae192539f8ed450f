// Runs on machines as users have them: exported keys, a version manager, a proxy and a local model server.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { answerOf, assertFails, boxTest } from "../support/box.ts";
import { fakeTest } from "../support/fake.ts";
import { needs, WINDOWS } from "../support/system.ts";

const KEY = "sk-planted-0123456789abcdef";
const LOGIN = "the agent's own login";

boxTest("show names the credential that each agent will really use", async (box) => {
  const executors = ["claude-code", "codex", "gemini", "grok"].map((name) => [name, { command: Deno.execPath() }]);
  box.configure({ executors: Object.fromEntries(executors) });
  const provider = 'model_provider = "mine"\n[model_providers.mine]\nenv_key = "MY_KEY"';
  const cases = [
    ["claude", "ANTHROPIC_API_KEY", true],
    ["claude", "ANTHROPIC_API_KEY", false, ".claude.json", { customApiKeyResponses: { rejected: [KEY.slice(-20)] } }],
    ["codex", "OPENAI_API_KEY", false],
    ["codex", "CODEX_API_KEY", true],
    ["codex", "MY_KEY", true, ".codex/config.toml", provider],
    ["gemini", "GEMINI_API_KEY", true],
    ["gemini", "GEMINI_API_KEY", false, ".gemini/settings.json", { security: { auth: { selectedType: "vertex-ai" } } }],
    ["grok", "XAI_API_KEY", true],
    ["grok", "XAI_API_KEY", false, ".grok/auth.json", { saved: "login" }],
  ];
  for (const [profile, variable, used, file, content] of cases) {
    if (file) box.write(join(box.home, file), content);
    const args = ["show", "--json", "--profile", profile, "--run-mode", "background"];
    const { json, stdout } = await box.summon(args, { env: { [variable]: KEY } });
    assert.equal(json.route.credential.value, used ? variable : LOGIN, `${profile}, ${variable}, ${file}`);
    assert(!stdout.includes(KEY));
  }
});

fakeTest("a run says that it bills an exported key, and withholds one that the user declined", async (box, fake) => {
  const run = () => box.run(["--profile", "claude"], "ping", { ANTHROPIC_API_KEY: KEY });
  assert.match((await run()).stderr, /uses the exported ANTHROPIC_API_KEY in place of its own login/);
  box.write(join(box.home, ".claude.json"), { customApiKeyResponses: { rejected: [KEY.slice(-20)] } });
  assert.match((await run()).stderr, /ANTHROPIC_API_KEY is not used, because you declined/);
  assert.deepEqual(fake.records().map(({ env }) => env.ANTHROPIC_API_KEY).sort(), [KEY, undefined]);
});

for (const place of ["beside Node", "in another folder"]) {
  fakeTest(`after setup, a Node script ${place} starts for a caller with a short PATH`, async (box) => {
    needs("a POSIX shell");
    const node = box.write(join(box.home, ".nvm", "bin", "node"), '#!/bin/sh\necho "1.0 from nvm"\n', 0o755);
    const folder = place === "beside Node" ? dirname(node) : join(box.home, "npm-prefix");
    box.write(join(folder, "my-agent"), "#!/usr/bin/env node\n", 0o755);
    box.configure({ executors: { fake: { command: "my-agent", version_args: ["-v"], background: { args: [] } } } });
    // `deno run`, which starts the uncompiled build, would offer itself as Node.
    box.env.DENO_DISABLE_NODE_SHIM = "1";
    const env = { PATH: join(box.root, "empty") };
    const unrecorded = await box.summon(["doctor"], { env: { PATH: place === "beside Node" ? env.PATH : folder } });
    assert.match(unrecorded.stdout, /hint: .*summon setup/);
    answerOf(await box.summon(["setup"], { env: { PATH: `${folder}:${dirname(node)}` } }));
    assert.equal(answerOf(await box.run([], "ping", env)).trim(), "1.0 from nvm");
    assert.match(answerOf(await box.summon(["doctor"], { env })), /ok +launch +it starts, version 1\.0/);
  });
}

fakeTest("a local API bypasses the caller's proxy, and doctor warns of a proxy in the env file", async (box, fake) => {
  const local = { FAKE_URL: "http://[::1]:9", FAKE_KEY: "none" };
  box.writeEnvFile("local.env", local);
  box.configure({
    executors: { fake: { api: { endpoint: "FAKE_URL", keys: ["FAKE_KEY"] } } },
    profiles: { fake: { env_file: "local.env" } },
  });
  const env = { HTTP_PROXY: "http://127.0.0.1:9", no_proxy: "corp.example" };
  answerOf(await box.run([], "ping", env));
  const { NO_PROXY, no_proxy, HTTP_PROXY } = (await fake.reached()).env;
  const list = "corp.example,localhost,127.0.0.1,::1,[::1]";
  // For Windows, the two spellings are one variable.
  assert.deepEqual([NO_PROXY, no_proxy, HTTP_PROXY], [list, WINDOWS ? undefined : list, env.HTTP_PROXY]);
  assert.match(answerOf(await box.summon(["doctor"], { env })), /note +api .*called directly, not through HTTP_PROXY/);
  box.writeEnvFile("local.env", { ...local, HTTP_PROXY: env.HTTP_PROXY });
  assert.match(answerOf(await box.summon(["doctor"])), /warning +api .*through the env file's HTTP_PROXY/);
});

fakeTest(
  "a context window that is too small is pointed out when a profile is added, changed or checked",
  async (box) => {
    const stderrOf = async (...args) => (await box.summon(["profile", ...args], { stdin: KEY })).stderr;
    assert.match(await stderrOf("add", "o", "--preset", "ollama", "--model", "m"), /OLLAMA_CONTEXT_LENGTH=64000/);
    assert.match(await stderrOf("add", "l", "--preset", "lmstudio", "--model", "m"), /above 25,000 tokens/);
    assert.match((await box.summon(["doctor", "--profile", "o"])).stdout, /OLLAMA_CONTEXT_LENGTH=64000/);
    assert.equal(await stderrOf("add", "d", "--preset", "deepseek", "--key-stdin"), "");
    assert.match(Deno.readTextFileSync(join(box.summonHome, "profiles", "d.env")), /AUTO_COMPACT_WINDOW='786432'/);
    assert.match(await stderrOf("set", "d", "--model", "deepseek-v4-pro"), /named deepseek-v4-pro\[1m\]/);
  },
);

fakeTest("when Google refuses a personal login, the hint is a command that adds a key", async (box, fake) => {
  const { login } = JSON.parse(answerOf(await box.summon(["config", "get", "executors.gemini"])));
  box.configure({ executors: { fake: { login } } });
  const refusal = "Error authenticating: This client is no longer supported for Gemini Code Assist for individuals.\n";
  fake.does(["err", refusal], ["exit", 1]);
  assertFails(await box.run(), 1, /hint: Google no longer accepts .* use an API key: run `summon profile add /);
  assert.match(answerOf(await box.summon(login.split(" ").slice(1))), /Fill in GEMINI_API_KEY/);
});

boxTest("Autohand is started with --acp", async (box) => {
  const program = box.writeProgram(
    join(box.root, "bin", "autohand"),
    'console.error("got", ...Deno.args); Deno.exit(3)',
  );
  const args = ["--profile", "autohand", "--run-mode", "background"];
  assert.match((await box.run(args, "ping", { PATH: dirname(program) })).stderr, /^got --acp$/m);
});
