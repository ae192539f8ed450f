import type { Protocol } from "../../launch/protocol.ts";
import { EMPTY_COMMAND, SANDBOX_REMEDY } from "./failures.ts";
import { type CodexMemo, keyVariable, planServer, savedSettings } from "./launch.ts";
import { project } from "./project.ts";
import { readOutput, serverReader } from "./readers.ts";
import { readHistory } from "./transcript.ts";

/** Codex, through its app server. It ignores a project's provider settings by itself, trusted or not. */
export const protocol: Protocol<CodexMemo> = {
  // The interface attaches to the server through a Unix socket.
  hasInterface: Deno.build.os !== "windows",
  controls: ["steer", "ask"],
  plan: planServer,
  project,
  exportedKey(machine) {
    const name = keyVariable(savedSettings(machine), machine);
    return name && machine.env[name] ? { name } : undefined;
  },
  sandboxProbe: ({ route, host }) =>
    route.permissions.value === "full" || host.platform === "windows"
      ? undefined
      : { args: ["sandbox", "-c", "sandbox_mode=read-only", "--", ...EMPTY_COMMAND], hint: SANDBOX_REMEDY },
  readers: { output: readOutput, server: serverReader, history: readHistory },
};
