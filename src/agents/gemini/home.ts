import { homeOf, pathsOf } from "../../base/host.ts";
import type { PlanContext } from "../../launch/protocol.ts";

export function geminiHome({ host, env }: Pick<PlanContext, "host" | "env">): string {
  return pathsOf(host).join(env.GEMINI_CLI_HOME || homeOf(host), ".gemini");
}
