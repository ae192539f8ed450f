import { attempt } from "./attempt.ts";

/** Whether a process holds a file's advisory lock. Where that cannot be told, a file that exists counts as locked. */
export function isLocked(path: string): boolean {
  const file = attempt(() => Deno.openSync(path));
  if (!file) return false;
  try {
    // Deno 1.41 cannot try a lock, so there util-linux does.
    if (Deno.version.deno.startsWith("1.")) {
      return !attempt(() => new Deno.Command("/usr/bin/flock", { args: ["-ns", path, "true"] }).outputSync())?.success;
    }
    return !attempt(() => file.tryLockSync(false));
  } finally {
    file.close();
  }
}
