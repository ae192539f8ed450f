import { join } from "node:path";
import { APPROVED_COMMANDS, type Caller, SERVER_VARIABLES } from "../common/caller.ts";
import { markdownBlock, markedLines, tomlTable } from "../common/text-additions.ts";
import { codexHome } from "./home.ts";

export const caller: Caller = (context) => {
  const { host, instructions, allowed } = context;
  const fileOf = (...path: string[]): string => join(codexHome(context), ...path);
  // Codex reads only the override, if that has any text.
  const overridden = host.peek(fileOf("AGENTS.override.md"))?.trim();
  return {
    "auto-route": markdownBlock(fileOf(overridden ? "AGENTS.override.md" : "AGENTS.md"), instructions),
    allow: markedLines(fileOf("rules", "summon.rules"), [
      `prefix_rule(pattern=${JSON.stringify([host.self, APPROVED_COMMANDS])}, decision="allow")`,
    ]),
    mcp: markedLines(
      fileOf("config.toml"),
      tomlTable("[mcp_servers.summon]", {
        command: host.self,
        args: ["mcp"],
        env_vars: [...SERVER_VARIABLES, "CODEX_HOME"],
        ...allowed && { default_tools_approval_mode: "approve" },
      }),
    ),
  };
};
