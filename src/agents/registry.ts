import { footprint as antigravity } from "./antigravity/footprint.ts";
import { footprint as claude } from "./claude/footprint.ts";
import { footprint as codex, SANDBOX_VARIABLES as CODEX_SANDBOX } from "./codex/footprint.ts";
import { footprint as copilot } from "./copilot/footprint.ts";
import { footprint as cursor } from "./cursor/footprint.ts";
import { footprint as gemini } from "./gemini/footprint.ts";
import { footprint as grok } from "./grok/footprint.ts";
import { footprint as kiro } from "./kiro/footprint.ts";
import { footprint as opencode } from "./opencode/footprint.ts";
import { footprint as pi } from "./pi/footprint.ts";
import { footprint as qwen } from "./qwen/footprint.ts";
import { SummonError } from "../base/errors.ts";
import { type Footprint, joinFootprints } from "../base/footprint.ts";
import type { Host } from "../base/host.ts";
import type { Protocol } from "../launch/protocol.ts";
import type { CallerModule } from "./common/caller.ts";
import * as generic from "./generic/protocol.ts";

export const FOOTPRINT: Footprint = joinFootprints([
  claude,
  codex,
  gemini,
  grok,
  qwen,
  cursor,
  opencode,
  copilot,
  pi,
  antigravity,
  kiro,
]);

const PROTOCOLS: Record<string, () => Promise<{ protocol: Protocol }>> = {
  "claude-code": () => import("./claude/protocol.ts"),
  codex: () => import("./codex/protocol.ts"),
  gemini: () => import("./gemini/protocol.ts"),
  grok: () => import("./grok/protocol.ts"),
  qwen: () => import("./qwen/protocol.ts"),
  opencode: () => import("./opencode/protocol.ts"),
  copilot: () => import("./copilot/protocol.ts"),
  pi: () => import("./pi/protocol.ts"),
  acp: () => import("./acp/protocol.ts"),
  generic: () => Promise.resolve(generic),
};

/** The agents that can be prepared as callers. */
export const CALLERS: Record<string, () => Promise<CallerModule>> = {
  codex: () => import("./codex/caller.ts"),
  claude: () => import("./claude/caller.ts"),
  gemini: () => import("./gemini/caller.ts"),
  grok: () => import("./grok/caller.ts"),
  opencode: () => import("./opencode/caller.ts"),
  copilot: () => import("./copilot/caller.ts"),
  qwen: () => import("./qwen/caller.ts"),
  cursor: () => import("./cursor/caller.ts"),
  antigravity: () => import("./antigravity/caller.ts"),
  kiro: () => import("./kiro/caller.ts"),
};

/** @throws {SummonError} for a protocol that this build lacks. */
export function checkProtocol(name = "generic"): void {
  if (Object.hasOwn(PROTOCOLS, name)) return;
  throw new SummonError("unsupported", `there is no protocol "${name}"`, `known: ${Object.keys(PROTOCOLS).join(", ")}`);
}

/** @throws {SummonError} for a protocol that this build lacks. */
export async function loadProtocol(name = "generic"): Promise<Protocol> {
  checkProtocol(name);
  return (await PROTOCOLS[name]()).protocol;
}

/** @throws {SummonError} when the caller runs this program in a sandbox in which no agent could work. */
export async function refuseCallerSandbox(host: Host): Promise<void> {
  if (CODEX_SANDBOX.some((name) => host.env[name])) await (await import("./codex/sandbox.ts")).refuseSandbox(host);
}
