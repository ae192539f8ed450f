import delay from "delay";
import { attempt } from "./attempt.ts";
import { listProcesses, type ProcessInfo } from "./processes.ts";

export const GRACE_MS = 1500;
const LOOK_MS = 60;
const KILL_ROUNDS = 5;

type ProcessTest = (process: ProcessInfo) => boolean;

/** The processes that `isRoot` accepts, with all their descendants. */
export function treeOf(processes: ProcessInfo[], isRoot: ProcessTest): ProcessInfo[] {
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
export async function endProcessTree(marker: string, pid?: number, exit?: Promise<unknown>): Promise<void> {
  if (Deno.build.os === "windows") {
    if (pid === undefined) return;
    const [command, ...args] = taskkillCommand(pid);
    await new Deno.Command(command, { args }).output();
    return;
  }
  const startedAt = Date.now();
  let known: ProcessInfo[] | undefined;
  // Members get SIGTERM once and SIGKILL after the grace. Each look also finds what they have started meanwhile.
  do {
    const members = await findTree(known ? isAmong(known) : (process) => process.pid === pid, marker);
    if (!members) return void (pid !== undefined && signal(pid, "SIGKILL"));
    if (members.length === 0) return;
    for (const member of members) if (!isAmong(known ?? [])(member)) signal(member.pid, "SIGTERM");
    known = members;
    // Most processes leave at once, so the first looks come sooner.
    const pause = delay(Math.min(LOOK_MS, (Date.now() - startedAt) / 8));
    await Promise.race([pause, ...exit && members.some((member) => member.pid === pid) ? [exit] : []]);
  } while (Date.now() - startedAt <= GRACE_MS);
  await killTree(known, marker);
}

/** Kills these processes, their descendants, and those with the marker, if one is given. */
export async function killTree(known: ProcessInfo[], marker?: string): Promise<void> {
  for (let round = 0; round < KILL_ROUNDS && known.length > 0; round++) {
    known = await findTree(isAmong(known), marker) ?? known;
    for (const member of known) signal(member.pid, "SIGKILL");
    if (known.length > 0) await delay(LOOK_MS);
  }
}

/** Undefined on a system that cannot list its processes. */
export async function findTree(isRoot: ProcessTest, marker?: string): Promise<ProcessInfo[] | undefined> {
  const processes = (await listProcesses())?.filter((process) => process.pid !== Deno.pid);
  const isMarked: ProcessTest = ({ description }) => marker !== undefined && description.includes(marker);
  return processes && treeOf(processes, (process) => isRoot(process) || isMarked(process));
}

export function isAmong(known: ProcessInfo[]): ProcessTest {
  return (process) => known.some((old) => old.pid === process.pid && old.startedAt === process.startedAt);
}

/** False when the process has gone. */
export function signal(pid: number, name: Deno.Signal): boolean {
  return attempt(() => (Deno.kill(pid, name), true)) ?? false;
}
