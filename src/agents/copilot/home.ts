import { homeOf, pathsOf } from "../../base/host.ts";
import type { PlanContext } from "../../launch/protocol.ts";

export function copilotHome({ host, env }: Pick<PlanContext, "host" | "env">): string {
  return env.COPILOT_HOME || pathsOf(host).join(homeOf(host), ".copilot");
}
