import type { PlanContext } from "../../launch/protocol.ts";

/** Something that Summon puts in one of a caller's files. Undefined stands for no file. Both throw if it does not parse. */
export interface Addition {
  file: string;
  /** Why it will not work, if it will not. */
  warning?: string;
  add(text?: string): string;
  remove(text?: string): string | undefined;
}

export interface CallerContext extends Pick<PlanContext, "host" | "env"> {
  /** The block that authorises the automatic routes. */
  instructions: string[];
  /** The caller is to use the MCP tools without asking. */
  allowed: boolean;
}

export type Feature = "auto-route" | "allow" | "mcp";

/** How an agent is prepared to call Summon. */
export type Caller = (context: CallerContext) => Record<Feature, Addition>;

/** What an approve-once rule covers. A command that changes settings could name any program, so it is left to ask. */
export const APPROVED_COMMANDS = ["run", "reply", "read", "wait", "status", "cancel", "show", "doctor", "compare"];

/** What the MCP server needs of the caller's environment, for a caller that passes on only what is named. */
export const SERVER_VARIABLES = [
  ...["SUMMON_HOME", "SUMMON_DEPTH", "SUMMON_RUN", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"],
  ...["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS"],
  ...["TERMINAL", "TMUX", "TMUX_TMPDIR", "WSL_DISTRO_NAME", "WSL_INTEROP", "SSH_CONNECTION"],
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "NODE_EXTRA_CA_CERTS"],
];

/** The server's arguments for a caller that keeps at least 40,000 characters of a tool's result. */
export const WITH_LARGE_PAGES = ["mcp", "--page-bytes", "30000"];
