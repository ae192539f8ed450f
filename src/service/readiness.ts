import { loadProtocol } from "../agents/registry.ts";
import { asSummonError, type SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { selectApi } from "../config/api.ts";
import type { Config } from "../config/schema.ts";
import { locateAgent } from "../discovery/programs.ts";
import { executorOf } from "../route/route.ts";

/** What keeps a profile from running, as far as can be told without starting anything. A login is not checked. */
export async function profileProblem(name: string, config: Config, host: Host): Promise<SummonError | undefined> {
  try {
    const [{ value: executorName }, executor] = executorOf(name, config);
    await loadProtocol(executor.protocol);
    locateAgent(executorName, executor, config, host);
    await selectApi(name, config.profiles[name], executor, host);
  } catch (error) {
    return asSummonError(error);
  }
}
