import delay from "delay";
import { attempt } from "./attempt.ts";
import { listProcesses, type ProcessInfo } from "./processes.ts";

const GRACE_MS = 1500;
const LOOK_MS = 60;
const KILL_ROUNDS = 5;

/** The processes that `isRoot` accepts, with all their descendants. */
export function treeOf(processes: ProcessInfo[], isRoot: (process: ProcessInfo) => boolean): ProcessInfo[] {
  const tree = new Set(processes.filter(isRoot));
  for (const member of tree) {
    for (const process of processes) if (process.parent === member.pid) tree.add(process);
  }
  return [...tree];
}

/** The command that ends a process tree on Windows. */
export function taskkillCommand(pid: number): string[] {
  return ["taskkill.exe", "/T", "/F", "/PID", String(pid)];
}

/**
 * Ends a process, its descendants, and every process whose environment holds `marker` (NAME=value).
 * The marker finds descendants whose parent has died. `pid` must be an unreaped child of this process, or have just
 * been identified, because an id alone may have been reused. Its `exit`, where known, spares a pause.
 */
export async function endProcessTree(
  marker: string,
  pid?: number,
  exit?: Promise<unknown>,
  graceMs = GRACE_MS,
): Promise<void> {
  if (Deno.build.os === "windows") {
    if (pid === undefined) return;
    const [command, ...args] = taskkillCommand(pid);
    await new Deno.Command(command, { args }).output();
    return;
  }
  const startedAt = Date.now();
  let known: ProcessInfo[] | undefined;
  const isKnown = (process: ProcessInfo): boolean =>
    known?.some((old) => old.pid === process.pid && old.startedAt === process.startedAt) ?? process.pid === pid;
  // Members get SIGTERM once and SIGKILL after the grace. Each look also finds what they have started meanwhile.
  for (let kills = 0; kills < KILL_ROUNDS;) {
    const processes = (await listProcesses())?.filter((process) => process.pid !== Deno.pid);
    if (!processes) return void (pid !== undefined && attempt(() => Deno.kill(pid, "SIGKILL")));
    const members = treeOf(processes, (process) => isKnown(process) || process.description.includes(marker));
    if (members.length === 0) return;
    const graceOver = known !== undefined && Date.now() - startedAt > graceMs;
    for (const member of members) {
      if (graceOver || !known || !isKnown(member)) {
        attempt(() => Deno.kill(member.pid, graceOver ? "SIGKILL" : "SIGTERM"));
      }
    }
    if (graceOver) kills++;
    known = members;
    // Most processes leave at once, and a reply waits for that, so the first looks come sooner.
    const pause = delay(graceOver ? LOOK_MS : Math.min(LOOK_MS, (Date.now() - startedAt) / 8));
    await Promise.race([pause, ...exit && members.some((member) => member.pid === pid) ? [exit] : []]);
  }
}
