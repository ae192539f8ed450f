import { homeOf, pathsOf } from "../../base/host.ts";
import type { PlanContext } from "../../launch/protocol.ts";

export function qwenHome({ host, env }: Pick<PlanContext, "host" | "env">): string {
  return env.QWEN_HOME || pathsOf(host).join(homeOf(host), ".qwen");
}
