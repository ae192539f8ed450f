import { dirname, join } from "node:path";
import { namesIn } from "../../src/os/files.ts";
import { ROOT } from "./programs.ts";

/** The public files of a skill folder. They are named, not excluded, so that no key or local setting can slip in. */
export function publicFiles(root = ROOT): string[] {
  const within = (folder: string, pattern: RegExp): string[] =>
    namesIn(join(root, folder)).filter((name) => pattern.test(name)).map((name) => join(folder, name));
  return [
    "SKILL.md",
    "README.md",
    "LICENSE",
    join("config", "config.json"),
    join("config", "config.schema.json"),
    ...within(join("config", "profiles"), /\.env\.example$/),
    ...within("references", /\.(md|png)$/),
  ];
}

/** Makes a skill folder that lacks only its executables, and returns the folder for them. */
export function copySkillFolder(destination: string, root = ROOT): string {
  for (const file of publicFiles(root)) {
    Deno.mkdirSync(dirname(join(destination, file)), { recursive: true });
    Deno.copyFileSync(join(root, file), join(destination, file));
  }
  Deno.mkdirSync(join(destination, "scripts"));
  return join(destination, "scripts");
}
