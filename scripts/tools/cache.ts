import { join } from "node:path";
import { homeOf } from "../../src/base/host.ts";
import { currentHost } from "../../src/os/current-host.ts";
import { removePath, statOf } from "../../src/os/files.ts";
import { installed, output } from "./command.ts";

const host = currentHost();

/** Outside the checkout, because installers copy a skill folder whole and callers scan it for SKILL.md files. */
export const CACHE = host.env.SUMMON_CACHE ||
  join(host.env.XDG_CACHE_HOME || join(homeOf(host), ".cache"), "summon-cli");

/** A folder of the cache, filled once. One that was left half-filled is filled again. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name.replace(/[^\w.-]+/g, "-"));
  const stamp = join(folder, ".complete");
  if (statOf(stamp)) return folder;
  console.error(`Installing ${name} into ${folder}`);
  removePath(folder);
  Deno.mkdirSync(CACHE, { recursive: true });
  await fill(folder);
  Deno.writeTextFileSync(stamp, "");
  return folder;
}

export function condaClient(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(installed).find(Boolean);
}

/** The folder that holds the programs of a conda-forge package, such as `deno=1.41.0`. */
export async function condaPackage(spec: string): Promise<string> {
  const folder = await cached(spec, (folder) => {
    const client = condaClient();
    if (!client) throw new Error(`${spec} comes from conda-forge: install micromamba, mamba or conda`);
    return output([client, "create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", spec]);
  });
  return join(folder, "bin");
}
