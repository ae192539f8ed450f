// The files that Summon ships in a skill folder, and how to tell them from the user's files and the user's edits.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { SKILL_NAME } from "../base/host.ts";
import { isObject, parseJson } from "../base/json.ts";
import { readSkill } from "../discovery/skill-file.ts";
import { namesIn, statOf } from "../os/files.ts";
import { peekText } from "../os/text.ts";

/** A JSON list with the fingerprint of each file as it was shipped. */
export const MANIFEST = "summon-manifest.json";
export const NOTICES = "THIRD-PARTY-NOTICES.txt";
export const SHIPPED_CONFIG = join("config", "config.json");
export const LOCAL_CONFIG = join("config", "config.local.json");

const EXTENSION = Deno.build.os === "windows" ? ".exe" : "";
export const MAIN_PROGRAM = join("scripts", `summon${EXTENSION}`);
export const PROGRAM_FILES = [join("scripts", `summon-stop-hook${EXTENSION}`), MAIN_PROGRAM];

/** The public files of a skill folder. They are named, not excluded, so that no key or local setting can slip in. */
export function publicFiles(folder: string): string[] {
  const within = (inner: string, pattern: RegExp): string[] =>
    namesIn(join(folder, inner)).filter((name) => !name.startsWith(".") && pattern.test(name))
      .map((name) => join(inner, name));
  return [
    "SKILL.md",
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    NOTICES,
    SHIPPED_CONFIG,
    join("config", "config.schema.json"),
    ...within(join("config", "profiles"), /\.env\.example$/),
    ...within("references", /\.(md|png)$/),
  ].filter((file) => statOf(join(folder, file))?.isFile);
}

/** A hash of a file's name and contents. Line ends are left out, because git may have changed them. */
export function fingerprint(folder: string, file: string): string {
  const contents = Buffer.from(Deno.readFileSync(join(folder, file))).toString("latin1").replaceAll("\r\n", "\n");
  return createHash("sha256").update(`${file.replaceAll("\\", "/")}\0${contents}`).digest("hex").slice(0, 24);
}

export function fingerprintsOf(folder: string): string[] {
  return publicFiles(folder).map((file) => fingerprint(folder, file));
}

export function readManifest(folder: string): string[] {
  const listed = parseJson(peekText(join(folder, MANIFEST)));
  return Array.isArray(listed) ? listed : [];
}

export function manifestText(fingerprints: string[]): string {
  return `${JSON.stringify([...new Set(fingerprints)], null, 2)}\n`;
}

/**
 * The files of a folder that Summon may replace or delete: its programs, and the public files that are still as they were
 * shipped, or as in `alsoShipped`. A link is always the user's.
 */
export function ownFiles(folder: string, alsoShipped: string[]): string[] {
  const shipped = new Set([...readManifest(folder), ...alsoShipped]);
  const isPlain = (file: string): boolean => attempt(() => Deno.lstatSync(join(folder, file)).isFile) ?? false;
  const isShipped = (file: string): boolean => attempt(() => shipped.has(fingerprint(folder, file))) ?? false;
  return [...publicFiles(folder).filter(isShipped), ...PROGRAM_FILES].filter(isPlain);
}

/** Whether a folder's local configuration file holds more than `setup` wrote, if only a comment. */
export function hasLocalSettings(folder: string): boolean {
  if (!statOf(join(folder, LOCAL_CONFIG))) return false;
  const settings = parseJson(peekText(join(folder, LOCAL_CONFIG)));
  return !isObject(settings) || Object.keys(settings).some((key) => key !== "version" && key !== "discovered");
}

export function isSummonFolder(folder: string): boolean {
  if (statOf(join(folder, MANIFEST))) return true;
  // A SKILL.md without a name is named after its folder, which proves nothing here.
  const { name, description } = readSkill(join(folder, "SKILL.md"));
  return name === SKILL_NAME && description !== "" &&
    statOf(join(folder, "config", "config.schema.json")) !== undefined;
}

export function isGitClone(folder: string): boolean {
  const git = join(folder, ".git");
  return Boolean(statOf(join(git, "HEAD")) ?? statOf(git)?.isFile);
}

/** Whether a folder holds Summon's source, which git or a skills installer put there. */
export function hasSource(folder: string): boolean {
  return isGitClone(folder) || statOf(join(folder, "src", "main.ts")) !== undefined;
}
