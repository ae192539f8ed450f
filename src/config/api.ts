import { SummonError } from "../base/errors.ts";
import { type Env, expandPath, type Host, pathsOf, skillConfigFolder, summonHome } from "../base/host.ts";
import type { Executor, Profile } from "./schema.ts";
import { readSettingsFile } from "./settings-file.ts";

/** The API that a profile selects. */
export interface Api {
  /** The profile's env file; without one the agent uses its own login. */
  file?: string;
  variables: Env;
  /** The endpoint's host and port, where a variable states one. */
  endpoint?: string;
}

/** The places where an env file may be, in order. */
export function envFilePlaces(name: string, host: Host): string[] {
  const folders = [summonHome(host), skillConfigFolder(host)].filter((folder) => folder !== undefined);
  return [...new Set(folders.map((folder) => expandPath(host, pathsOf(host).join(folder, "profiles"), name)))];
}

/**
 * Reads a profile's env file and checks that its keys are there.
 * @throws {SummonError} for a missing or broken file, a missing key or a malformed endpoint.
 */
export async function selectApi(name: string, profile: Profile, executor: Executor, host: Host): Promise<Api> {
  const { file, variables } = profile.env_file
    ? await readEnvFile(name, profile.env_file, host)
    : { file: undefined, variables: {} as Env };
  const available = file ? variables : host.env;
  const keys = file ? executor.api?.keys ?? [] : [];
  const missing = profile.required_env?.find((variable) => !available[variable]) ??
    (keys.some((key) => available[key]) ? undefined : keys[0]);
  if (missing) {
    throw new SummonError(
      "key_missing",
      `profile "${name}" needs ${missing}, which ${profile.env_file ?? "the environment"} does not set`,
      file ? `add it to ${file}` : "export it, or give the profile an env_file",
    );
  }
  const variable = executor.api?.endpoint;
  const url = variable && available[variable];
  if (url && /^https?:\/\//i.test(url) && URL.canParse(url)) return { file, variables, endpoint: new URL(url).host };
  if (url && file) {
    throw new SummonError(
      "bad_env_file",
      `${file}: ${variable} is not a URL`,
      "write it in full, with https:// in front",
    );
  }
  return { file, variables };
}

async function readEnvFile(profile: string, name: string, host: Host): Promise<{ file: string; variables: Env }> {
  const places = envFilePlaces(name, host);
  for (const file of places) {
    const text = readSettingsFile(file, "bad_env_file");
    if (text !== undefined) return { file, variables: (await import("./env-file.ts")).parseEnvFile(text, file) };
  }
  throw new SummonError(
    "key_missing",
    `profile "${profile}" needs its env file, which is not at ${places.join(" or ")}`,
    `create ${places[0]}; the skill's config/profiles folder has an example for each agent`,
  );
}
