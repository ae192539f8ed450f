import { removePath, statOf } from "../os/files.ts";
import { RunFolder } from "./folder.ts";

const KEEP_MS = 24 * 3_600_000;

/** Removes the runs that nobody has touched for a day. A working worker's pulse counts as a touch. */
export function sweepRuns(root: string): void {
  for (const folder of RunFolder.all(root)) {
    const touchedAt = Math.max(statOf(folder.path)?.mtime?.getTime() ?? Infinity, folder.changedAt("worker") ?? 0);
    if (Date.now() - touchedAt > KEEP_MS) removePath(folder.path);
  }
}
