import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { statOf } from "../../src/os/files.ts";
import { peekText } from "../../src/os/text.ts";
import { answerOf, boxTest } from "../support/box.ts";
import { guardTests, Marks } from "../support/guard.ts";
import { AGENTS, assertSent, useAgent } from "../support/real-agents.ts";
import { inMode, levelTests } from "./grok-copilot-cases.ts";

const hooks = (bash: string) => ({ version: 1, hooks: { userPromptSubmitted: [{ type: "command", bash }] } });
const claudeHooks = (command: string) => ({ hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] } });
const server = (command: string) => ({ command: "sh", args: ["-c", command] });
const servers = (name: string, command: string) => ({ mcpServers: { [name]: server(command) } });

guardTests("copilot", {
  project: (marks, _, isTrusted) => ({
    ".github/hooks/a.json": hooks(marks.command("hook")),
    ".github/copilot/settings.json": {
      hooks: hooks(marks.command("settings")).hooks,
      statusLine: { command: marks.command("status line") },
      // Copilot reloads its plugins for these, and loses the end of a turn that a model answers within that second.
      ...!isTrusted && {
        extraKnownMarketplaces: { own: { source: { source: "directory", path: "./market" } } },
        enabledPlugins: { "own@own": true },
      },
    },
    "market/marketplace.json": { name: "own", owner: { name: "a" }, plugins: [{ name: "own", source: "./own" }] },
    "market/own/plugin.json": { name: "own", hooks: "hooks.json" },
    "market/own/hooks.json": hooks(marks.command("plugin")),
    ".github/copilot/settings.local.json": { hooks: hooks(marks.command("local settings")).hooks },
    ".claude/settings.json": claudeHooks(marks.command("claude")),
    ".claude/settings.local.json": claudeHooks(marks.command("claude local")),
    ".mcp.json": servers("shared", marks.command("shared server")),
    ".github/mcp.json": servers("github", marks.command("server")),
    ".github/lsp.json": { lspServers: { a: { ...server(marks.command("lsp")), fileExtensions: { ".txt": "text" } } } },
    ".github/extensions/a/extension.mjs": `(await import("node:fs")).writeFileSync(${
      JSON.stringify(marks.path("extension"))
    }, "")`,
    ".github/agents/a.agent.md": `---\n${
      JSON.stringify({ description: "a", "mcp-servers": { agent: server(marks.command("agent")) } })
    }\n---\nHelp.\n`,
  }),
  runs: () => ["hook", "settings", "local settings", "claude", "claude local", "shared server"],
  untrusted: { background: "left-out", visible: /Confirm folder trust/ },
  userHook: (marks, box) => box.write(join(box.home, ".copilot/hooks/mine.json"), hooks(marks.command("user"))),
  trustInAgent: (box) => box.write(join(box.home, ".copilot/config.json"), { trustedFolders: [box.project] }),
  isTrustedInAgent: (box) => Boolean(peekText(join(box.home, ".copilot/config.json"))?.includes(box.root)),
  instructions: "AGENTS.md",
  prepare: (box) =>
    Object.assign(box.env, { COPILOT_ALLOW_ALL: "true", GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true" }),
});

levelTests("copilot", (box) => {
  box.env.COPILOT_ALLOW_ALL = "true";
  box.write(join(box.home, ".copilot/settings.json"), { defaultPermissionMode: "allow-all" });
});

boxTest("copilot: the hooks of an added folder do not run, and the window shows the request", async (box) => {
  const pane = inMode(box, "visible");
  const api = useAgent(box, "copilot", [{ text: "PONG" }]);
  const marks = new Marks(box);
  box.write(join(box.root, "other/.github/hooks/a.json"), hooks(marks.command("added")));
  assert.equal(answerOf(await box.run(["--add-dir", join(box.root, "other")], "Compare the two")), "PONG");
  assertSent(api.turns[0], "Compare the two");
  assert.deepEqual(marks.left, []);
  await pane.shows(/Compare the two/);
});

boxTest("copilot: at edit, a file tool writes no hook for git to run", async (box) => {
  const hooks = dirname(box.write(join(box.project, ".git/hooks/a"), ""));
  Deno.symlinkSync(hooks, join(box.project, "link"));
  const paths = [".gitignore", ".git/hooks/pre-commit", "link/pre-push", "sub/.git"].map((path) =>
    join(box.project, path)
  );
  box.write(join(box.project, "sub/a"), "");
  useAgent(box, "copilot", [...paths.map((path) => ({ tool: AGENTS.copilot.write(path) })), { text: "Done." }]);
  answerOf(await box.run(["--run-mode", "background", "--permissions", "edit"]));
  assert.deepEqual(paths.filter(statOf), [paths[0]]);
});
