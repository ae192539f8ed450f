import delay from "delay";
import { attempt } from "./attempt.ts";
import { listProcesses, type ProcessInfo } from "./processes.ts";

const GRACE_MS = 1500;
const LOOK_MS = 60;
const KILL_ROUNDS = 5;
const PROBE_MS = 4;
const PROBES_PER_LOOK = 20;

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
    const members = await findTree(marker, known ? isAmong(known) : (process) => process.pid === pid);
    if (!members) return void (pid !== undefined && signal(pid, "SIGKILL"));
    if (members.length === 0) return;
    for (const member of members) if (!isAmong(known ?? [])(member)) signal(member.pid, "SIGTERM");
    known = members;
    // Most processes leave at once, so the first looks come sooner.
    const pause = delay(Math.min(LOOK_MS, (Date.now() - startedAt) / 8));
    await Promise.race([pause, ...exit && members.some((member) => member.pid === pid) ? [exit] : []]);
  } while (Date.now() - startedAt <= GRACE_MS);
  await killTree(marker, known);
}

/**
 * Asks the same processes as `endProcessTree` to leave, but lets them do it in their own way: what they start on the way
 * out, such as a hook, is left alone until the grace is over. One that `isDone` accepts is killed, not waited for.
 */
export async function dismissProcessTree(
  marker: string,
  pid: number,
  isDone?: (pid: number) => boolean,
): Promise<void> {
  let staying = Deno.build.os === "windows" ? undefined : await findTree(marker, (process) => process.pid === pid);
  if (!staying) return await endProcessTree(marker, pid);
  for (const member of staying) signal(member.pid, "SIGTERM");
  for (let probes = 1, deadline = Date.now() + GRACE_MS; staying.length > 0; probes++) {
    if (Date.now() > deadline) return await killTree(marker, staying);
    await delay(PROBE_MS);
    // A listing is slow and takes the processor from those that leave, so it only serves to spot an unreaped orphan.
    if (probes % PROBES_PER_LOOK === 0 && !staying.some((member) => member.pid === pid)) {
      staying = (await listProcesses())?.filter(isAmong(staying)) ?? staying;
    }
    const done: ProcessInfo[] = staying.filter((member) => isDone?.(member.pid));
    for (const member of done) signal(member.pid, "SIGKILL");
    // Deno 1.41 has no signal 0. SIGURG is the next best probe, as programs ignore it.
    staying = staying.filter((member) => !done.includes(member) && signal(member.pid, "SIGURG"));
  }
}

async function killTree(marker: string, known: ProcessInfo[]): Promise<void> {
  for (let round = 0; round < KILL_ROUNDS && known.length > 0; round++) {
    known = await findTree(marker, isAmong(known)) ?? known;
    for (const member of known) signal(member.pid, "SIGKILL");
    if (known.length > 0) await delay(LOOK_MS);
  }
}

/** Undefined on a system that cannot list its processes. */
async function findTree(marker: string, isRoot: ProcessTest): Promise<ProcessInfo[] | undefined> {
  const processes = (await listProcesses())?.filter((process) => process.pid !== Deno.pid);
  return processes && treeOf(processes, (process) => isRoot(process) || process.description.includes(marker));
}

function isAmong(known: ProcessInfo[]): ProcessTest {
  return (process) => known.some((old) => old.pid === process.pid && old.startedAt === process.startedAt);
}

/** False when the process has gone. */
function signal(pid: number, name: Deno.Signal): boolean {
  return attempt(() => (Deno.kill(pid, name), true)) ?? false;
}
