import type { Terminal } from "./terminal.ts";

/** Opening a .command file needs no Automation consent, as scripting the application would. */
function application(name: string): Terminal {
  return {
    command: "open",
    platforms: ["darwin"],
    returnsAtOnce: true,
    open: ({ script }) => ({ args: ["-a", name, script], usesScript: true }),
  };
}

export const MACOS_TERMINALS: Record<string, Terminal> = {
  "terminal-app": application("Terminal"),
  iterm2: application("iTerm"),
};
