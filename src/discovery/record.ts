import { dirname } from "node:path";
import { reasonOf, RERUN_WITH_APPROVAL, SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { editableText } from "../config/edit.ts";
import { setJsoncKey } from "../config/jsonc.ts";
import { configFiles } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { readSettingsFile } from "../config/settings-file.ts";
import { rewriteText } from "../os/text.ts";
import { terminalsFor } from "../terminals/table.ts";
import { findProgram, placesOf } from "./programs.ts";
import type { InstalledSkill } from "./skills.ts";

/** Where a command is now. A caller's PATH can be shorter than the user's, so an earlier find that still holds counts. */
export function rediscover(command: string, config: Config, host: Host): string | undefined {
  const places = placesOf(config);
  return findProgram(command, host, { inHome: places.inHome }) ?? findProgram(command, host, places);
}

/**
 * Rewrites the `discovered` key of the local configuration file, and returns that file's path.
 * @throws {SummonError} when it cannot be written.
 */
export function recordDiscoveries(skills: InstalledSkill[], config: Config, host: Host): string {
  const programs = [...Object.values(config.executors), ...Object.values(terminalsFor(config, host))];
  const paths = programs.map(({ command }) => [command, command && rediscover(command, config, host)]);
  // A project's skills belong to that project alone. Of two with one name, the first is written last.
  const ownSkills = skills.filter(({ scope }) => scope === "user").toReversed();
  const discovered = {
    programs: Object.fromEntries(paths.filter(([command, path]) => path && path !== command)),
    skills: Object.fromEntries(ownSkills.map(({ name, path }) => [name, path])),
  };
  const file = configFiles(host).local;
  const text = readSettingsFile(file, "bad_config");
  try {
    Deno.mkdirSync(dirname(file), { recursive: true });
    rewriteText(file, setJsoncKey(editableText(text), ["discovered"], discovered));
    return file;
  } catch (error) {
    const hint = `\`summon run\` works without setup; ${RERUN_WITH_APPROVAL}`;
    throw new SummonError("bad_config", `cannot write ${file}: ${reasonOf(error)}`, hint);
  }
}
