import { basename, dirname, join, resolve, sep } from "node:path";
import { objectAt, valueAt } from "../../base/json.ts";
import type { PermissionLevel } from "../../config/choices.ts";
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
export function withDetails(call: ToolCall | undefined, message: unknown): ToolCall {
  const { title, kind, locations, content, rawInput } = objectAt(message);
  const listed = [locations, content].flatMap((list) =>
    Array.isArray(list) ? list.map((item) => valueAt(item, "path")) : []
  );
  const inInput = Object.entries(objectAt(rawInput)).filter(([name]) =>
    /(path|^file|^source|^destination)$/i.test(name)
  );
  return {
    title: typeof title === "string" && title || call?.title || "a tool",
    kind: typeof kind === "string" && kind || call?.kind || "other",
    paths: [...call?.paths ?? [], ...listed, ...inInput.map(([, value]) => value)].filter((path) =>
      typeof path === "string"
    ),
  };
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
