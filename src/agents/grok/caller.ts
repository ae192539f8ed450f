import { join } from "node:path";
import { typedCommand } from "../../os/quoting.ts";
import { APPROVED_COMMANDS, type Caller } from "../common/caller.ts";
import { markdownBlock, markedLines, tomlTable } from "../common/text-additions.ts";
import { grokHome } from "./settings.ts";

export const caller: Caller = (context) => {
  const { host, instructions } = context;
  const config = join(grokHome(context), "config.toml");
  const rules = APPROVED_COMMANDS.flatMap((command) =>
    tomlTable("[[permission.rules]]", {
      action: "allow",
      tool: "bash",
      pattern: `${typedCommand(host, [host.self, command])}*`,
    })
  );
  return {
    "auto-route": markdownBlock(join(grokHome(context), "rules", "summon.md"), instructions),
    allow: markedLines(config, rules, "allow"),
    mcp: markedLines(config, tomlTable("[mcp_servers.summon]", { command: host.self, args: ["mcp"] }), "mcp"),
  };
};
