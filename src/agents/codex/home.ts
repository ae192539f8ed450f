import { homeOf, pathsOf } from "../../base/host.ts";
import type { PlanContext } from "../../launch/protocol.ts";

export function codexHome({ host, env }: Pick<PlanContext, "host" | "env">): string {
  return env.CODEX_HOME || pathsOf(host).join(homeOf(host), ".codex");
}
