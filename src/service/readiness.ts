import { checkProtocol, loadProtocol } from "../agents/registry.ts";
import { asSummonError, type SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { type Api, selectApi } from "../config/api.ts";
import type { Config } from "../config/schema.ts";
import { locateAgent } from "../discovery/programs.ts";
import { askProgram } from "../discovery/version.ts";
import { executorOf } from "../route/route.ts";

const SAYS_NO_LOGIN = /not logged in|"loggedIn": *false/i;

/** What keeps a profile from running, as far as can be told without starting anything, or else its API. */
export async function readinessOf(
  name: string,
  config: Config,
  host: Host,
): Promise<{ problem?: SummonError; api?: Api }> {
  try {
    const [{ value: executorName }, executor] = executorOf(name, config);
    checkProtocol(executor.protocol);
    locateAgent(executorName, executor, config, host);
    return { api: await selectApi(name, config.profiles[name], executor, host) };
  } catch (error) {
    return { problem: asSummonError(error) };
  }
}

/** Whether a ready profile needs its agent's own login, and that is known to be missing. It calls no model. */
export async function lacksLogin(name: string, config: Config, host: Host): Promise<boolean> {
  const [{ value: executorName }, executor] = executorOf(name, config);
  const env = { ...host.env, ...executor.env };
  if (config.profiles[name].env_file || executor.api?.keys?.some((key) => env[key])) return false;
  if (!executor.login_check?.length) {
    return (await loadProtocol(executor.protocol)).lacksLogin?.({ host, env }) ?? false;
  }
  const words = [...locateAgent(executorName, executor, config, host), ...executor.login_check];
  const { code, text } = await askProgram(words, env);
  return code !== 0 && SAYS_NO_LOGIN.test(text);
}
