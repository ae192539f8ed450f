import { sep } from "node:path";
import { removePath, statOf } from "../os/files.ts";
import { listProcesses } from "../os/processes.ts";
import { RunFolder } from "./folder.ts";

const KEEP_MS = 24 * 3_600_000;

/** Removes the runs that nobody has touched for a day. A window that is still open keeps its own files. */
export async function sweepRuns(root: string): Promise<void> {
  const old = RunFolder.all(root).filter((folder) => {
    const touchedAt = Math.max(statOf(folder.path)?.mtime?.getTime() ?? Infinity, folder.changedAt("worker") ?? 0);
    return Date.now() - touchedAt > KEEP_MS;
  });
  if (old.length === 0) return;
  // After a sleep of the machine no pulse is fresh, so only the list of processes can tell.
  const processes = await listProcesses();
  for (const folder of old) {
    const open = processes?.some(({ description }) =>
      / worker /.test(description) && description.includes(`${sep}${folder.id}`)
    ) ??
      Date.now() - (folder.changedAt("window") ?? 0) < KEEP_MS;
    if (open) {
      folder.discard();
    } else removePath(folder.path);
  }
}
