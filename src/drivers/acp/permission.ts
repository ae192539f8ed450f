import { basename, dirname, join, resolve, sep } from "node:path";
import type { Env } from "../../base/host.ts";
import { objectAt, parseJson, valueAt } from "../../base/json.ts";
import type { PermissionLevel } from "../../config/choices.ts";
import { entryOf } from "../../config/merge.ts";
import { attempt } from "../../os/attempt.ts";
import { realPath } from "../../os/files.ts";

/** What is known of a tool call, from its updates and its request for permission. */
export interface ToolCall {
  title: string;
  kind: string;
  paths: string[];
}

const LOOKING = ["read", "search", "think", "fetch"];
const EDITING = ["edit", "move", "delete"];

/** The call with what a further message says of it. */
export function withDetails(call: ToolCall | undefined, message: unknown, kinds: Env = {}): ToolCall {
  const { title: titled, kind: stated, locations, content, rawInput } = objectAt(message);
  const title = typeof titled === "string" && titled || call?.title || "a tool";
  const items = [locations, content].flatMap((list) => Array.isArray(list) ? list : []);
  // Some agents give a call's input only as JSON text in its content.
  const inputs = [rawInput, ...items.map((item) => parseJson(String(valueAt(item, "content", "text"))))];
  const kind = [stated, call?.kind, entryOf(kinds, /^[\w.-]*/.exec(title)![0])].find((kind) =>
    typeof kind === "string" && kind !== "other"
  );
  const paths = [...call?.paths ?? [], ...items.map((item) => valueAt(item, "path")), ...inputs.flatMap(pathsInInput)];
  return {
    title,
    kind: String(kind ?? "other"),
    paths: [...new Set(paths.filter((path) => typeof path === "string"))],
  };
}

/** The values that are named like paths, and the files of a patch. */
function pathsInInput(input: unknown): unknown[] {
  return Object.entries(objectAt(input)).flatMap(([name, value]) =>
    /(path|^file|^source|^destination)$/i.test(name)
      ? [value]
      : [...String(value).matchAll(/^\s*\*\*\* (?:\w+ File|Move to): *(.*)/gm)].map(([, path]) => path.trim())
  );
}

export function changesThings({ kind }: ToolCall): boolean {
  return [...EDITING, "execute"].includes(kind);
}

/** Whether a level allows a call. An edit that does not say where it goes is not known to be inside the folder. */
export function levelAllows(level: PermissionLevel, { kind, paths }: ToolCall, cwd: string): boolean {
  if (level === "full" || LOOKING.includes(kind)) return true;
  const inside = (path: string): boolean =>
    !path.startsWith("~") && !path.split(/[\\/]/).includes("..") &&
    (throughLinks(resolve(cwd, path)) + sep).startsWith(join(cwd, sep));
  return level !== "read-only" && EDITING.includes(kind) && paths.length > 0 && paths.every(inside);
}

/** Where a file that may not exist yet would be. A link that leads nowhere could lead anywhere. */
function throughLinks(path: string): string {
  const real = realPath(path);
  if (real || dirname(path) === path) return real ?? path;
  return attempt(() => Deno.lstatSync(path)) ? "" : join(throughLinks(dirname(path)), basename(path));
}
