import { join } from "node:path";
import { typedCommand } from "../../os/quoting.ts";
import { APPROVED_COMMANDS, type Caller, WITH_LARGE_PAGES } from "../common/caller.ts";
import { jsonServer } from "../common/json-additions.ts";
import { markdownBlock, markedLines, tomlTable } from "../common/text-additions.ts";
import { geminiHome } from "./home.ts";

export const caller: Caller = (context) => {
  const { host, instructions } = context;
  const fileOf = (...path: string[]): string => join(geminiHome(context), ...path);
  const allow = (what: object): string[] => tomlTable("[[rule]]", { ...what, decision: "allow", priority: 100 });
  const commandPrefix = APPROVED_COMMANDS.map((command) => typedCommand(host, [host.self, command]));
  return {
    "auto-route": markdownBlock(fileOf("GEMINI.md"), instructions),
    allow: markedLines(fileOf("policies", "summon.toml"), [
      ...allow({ toolName: "run_shell_command", commandPrefix }),
      ...allow({ toolName: "mcp_summon_*" }),
    ]),
    mcp: {
      ...jsonServer(fileOf("settings.json"), { command: host.self, args: WITH_LARGE_PAGES }),
      warning: /\$[\w{]/.test(host.self)
        ? "Gemini takes the $ in Summon's path for a variable, so move the skill for the server to start"
        : undefined,
    },
  };
};
