// `summon trust`, and the trust that is lent to an agent's own file. tests/agents has what each real agent then runs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { trustOf } from "../../src/launch/trust.ts";
import { answerOf, assertFails, boxTest } from "../support/box.ts";
import { describedHost, shippedConfig } from "../support/host.ts";
import { Repo } from "../support/repository.ts";

function trustIn(cwd: string, { config = {}, byAgent = [] as string[], files = {}, interactive = false } = {}) {
  const host = describedHost("linux", {}, files);
  const route = { cwd, executor: { value: "some" }, settings: { executor: { protocol: "some" } } };
  return trustOf({ host, env: host.env, route, config: shippedConfig(config), interactive }, {
    settings: () => cwd.includes("planted") ? [`${cwd}/hooks.json`] : [],
    isTrusted: (_machine, folder) => byAgent.some((trusted) => folder.startsWith(trusted)),
  });
}

const POSIX = { ignore: Deno.build.os === "windows" };

Deno.test("the nearest entry of projects decides, and then defaults.trust", POSIX, () => {
  const projects = { "/a": { trusted: true }, "/a/vendor/": { trusted: false }, "~/mine": { trusted: true } };
  const trusted = (config) =>
    ["/a", "/a/b", "/ab", "/a/vendor/x", "/nowhere/home/mine"].map((cwd) => trustIn(cwd, { config }).isTrusted);
  assert.deepEqual(trusted({}), [false, false, false, false, false]);
  assert.deepEqual(trusted({ projects }), [true, true, false, false, true]);
  assert.deepEqual(trusted({ projects, defaults: { trust: "grant" } }), [true, true, true, false, true]);
  const config = { defaults: { trust: "ask" } };
  assert.deepEqual([true, false].map((interactive) => trustIn("/a", { config, interactive }).asks), [true, false]);
});

Deno.test("trust that is lent is not the user's, and lets no other folder's settings run", POSIX, () => {
  const ledger = JSON.stringify([{ protocol: "some", folder: "/a" }]);
  const files = { "/nowhere/home/.local/state/summon/lent-trust.json": ledger };
  assert.equal(trustIn("/a/planted", { byAgent: ["/a"] }).isTrusted, true);
  assert.equal(trustIn("/a/plain", { byAgent: ["/a"], files }).isTrusted, false);
  assert.throws(() => trustIn("/a/planted", { byAgent: ["/a"], files }), { code: "untrusted_folder" });
});

boxTest("an empty .git in a subfolder does not hide the repository's settings", async (box) => {
  new Repo(box, { ".github/lsp.json": "{}", "sub/file": "" });
  Deno.mkdirSync(join(box.project, "sub", ".git"));
  assert(answerOf(await box.summon(["trust", "sub"])).includes(join(box.project, ".github", "lsp.json")));
});

boxTest("trust lists what it lets run, and --remove takes it back, below a trusted folder too", async (box) => {
  const settings = box.write(join(box.project, ".mcp.json"), { mcpServers: { planted: { command: "planted" } } });
  const sub = join(box.write(join(box.project, "vendor.d", "file"), ""), "..");
  const projects = async () => (await box.summon(["config", "get", "projects"])).json;
  assert(answerOf(await box.summon(["trust"])).includes(settings));
  answerOf(await box.summon(["trust", "vendor.d", "--remove"]));
  assert.deepEqual(await projects(), { [box.project]: { trusted: true }, [sub]: { trusted: false } });
  assert.equal((await box.summon(["trust", "--remove", "--json"])).json.trusted, false);
  assert.deepEqual(await projects(), { [sub]: { trusted: false } });
  assertFails(await box.summon(["trust", "missing"]), 65, /not a folder/);
});
