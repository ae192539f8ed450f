import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { SKILL_NAME } from "../../src/base/host.ts";
import { VERSION } from "../../src/base/version.ts";
import { output } from "../tools/command.ts";
import { ROOT } from "./programs.ts";
import { copySkillFolder } from "./skill-folder.ts";

/** The systems that get an archive, with their `deno compile` targets. */
export const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "macos-x64": "x86_64-apple-darwin",
  "macos-arm64": "aarch64-apple-darwin",
  "windows-x64": "x86_64-pc-windows-msvc",
};

/** Packs a skill folder whose executables `build` provides, and returns the archive's line for SHA256SUMS. */
export async function makeArchive(
  system: string,
  folder: string,
  build: (scripts: string) => unknown,
  root = ROOT,
): Promise<string> {
  const work = Deno.makeTempDirSync({ prefix: "summon-package-" });
  const zips = system.startsWith("windows");
  const archive = join(folder, `${SKILL_NAME}-${VERSION}-${system}.${zips ? "zip" : "tar.gz"}`);
  try {
    await build(copySkillFolder(join(work, SKILL_NAME), root));
    // Windows has no zip program, but its tar writes the format.
    const pack = !zips ? ["tar", "-czf"] : Deno.build.os === "windows" ? ["tar", "-acf"] : ["zip", "-qr"];
    await output([...pack, archive, SKILL_NAME], { cwd: work });
  } finally {
    Deno.removeSync(work, { recursive: true });
  }
  return `${createHash("sha256").update(Deno.readFileSync(archive)).digest("hex")}  ${basename(archive)}\n`;
}
