import delay, { clearDelay } from "delay";
import { guard as attempt } from "radashi";
import { isProcess, listProcesses, type NotedProcess, type ProcessInfo } from "./processes.ts";
import { runHidden, systemProgram } from "./windows-programs.ts";

const GRACE_MS = 1500;
const LOOK_MS = 60;
const KILL_ROUNDS = 5;
/** How long after its start a process may have been noted. */
const NOTING_LAG_MS = 1000;

type ProcessTest = (process: ProcessInfo) => boolean;

/**
 * The processes that `isRoot` accepts, with all their descendants and the process groups that any of them leads.
 * On macOS only its group gives away an orphan such as /bin/sleep, whose environment is hidden.
 */
export function treeOf(processes: ProcessInfo[], isRoot: ProcessTest): ProcessInfo[] {
  const tree = new Set(processes.filter(isRoot));
  for (const member of tree) {
    for (const process of processes) if ([process.parent, process.group].includes(member.pid)) tree.add(process);
  }
  return [...tree];
}

/**
 * What is left of a process that was last seen at `seenAt`: itself, or else the children that it left on Windows.
 * A child that started earlier or later belongs to another process with the same id.
 */
export function leftoverProcessesOf(noted: NotedProcess, seenAt: number, processes: ProcessInfo[]): ProcessInfo[] {
  const current = processes.find(({ pid }) => pid === noted.pid);
  if (current && isProcess(noted)(current)) return [current];
  const until = Math.min(seenAt, current?.startedAt ?? Infinity);
  return processes.filter(({ parent, startedAt }) =>
    parent === noted.pid && startedAt >= noted.startedAt - NOTING_LAG_MS && startedAt < until
  );
}

/** The living descendants of a process. One that is older than its parent has only had a parent with the same id. */
export function descendantsOf(noted: NotedProcess, processes: ProcessInfo[]): NotedProcess[] {
  const tree = new Set(processes.filter(isProcess(noted)));
  for (const { pid, startedAt } of tree) {
    for (const process of processes) if (process.parent === pid && process.startedAt >= startedAt) tree.add(process);
  }
  return [...tree].slice(1).map(({ pid, startedAt }) => ({ pid, startedAt }));
}

/**
 * `endProcessTree` for a process that is no child of this one, or that may have ended. `descendants` are ended too, if
 * they still live.
 */
export async function killLeftoverProcesses(
  marker: string,
  noted: NotedProcess | undefined,
  seenAt: number,
  descendants: NotedProcess[] = [],
): Promise<void> {
  // On Linux the marker finds them all.
  const processes = noted && Deno.build.os !== "linux" ? await listProcesses() ?? [] : [];
  const leftovers = [
    ...noted ? leftoverProcessesOf(noted, seenAt, processes) : [],
    ...processes.filter(isAmong(descendants)),
  ];
  if (leftovers.length === 0) return await endProcessTree(marker);
  await Promise.all(leftovers.map(({ pid }) => endProcessTree(marker, pid)));
}

/**
 * Ends a process, its descendants, and every process whose environment holds `marker` (NAME=value).
 * The marker finds descendants whose parent has died. `pid` must be an unreaped child of this process, or have just
 * been identified, because an id alone may have been reused. Its `exit` promise, if given, ends a pause early.
 */
export async function endProcessTree(marker: string, pid?: number, exit?: Promise<unknown>): Promise<void> {
  if (Deno.build.os === "windows") {
    if (pid !== undefined) await runHidden([systemProgram("taskkill.exe"), "/T", "/F", "/PID", String(pid)]);
    return;
  }
  const startedAt = Date.now();
  let known: ProcessInfo[] | undefined;
  // Members get SIGTERM once and SIGKILL after the grace. Each listing also finds the processes that they started meanwhile.
  do {
    const members = await findTree(known ? isAmong(known) : (process) => process.pid === pid, marker);
    if (!members) return void (pid !== undefined && signal(pid, "SIGKILL"));
    if (members.length === 0) return;
    for (const member of members) if (!isAmong(known ?? [])(member)) signal(member.pid, "SIGTERM");
    known = members;
    // Most processes exit at once, so the first pauses are shorter.
    const pause = delay(Math.min(LOOK_MS, (Date.now() - startedAt) / 8));
    await Promise.race([pause, ...exit && members.some((member) => member.pid === pid) ? [exit] : []]);
  } while (Date.now() - startedAt <= GRACE_MS);
  await killTree(known, marker);
}

/**
 * Stops an idle agent: the same processes as `endProcessTree` get SIGTERM, and SIGKILL after the grace period. But what
 * they start while they shut down, such as the user's SessionEnd hook, gets no signal until they have exited.
 */
export async function stopGracefully(marker: string, pid: number, exit: Promise<unknown>): Promise<void> {
  let running = Deno.build.os === "windows" ? undefined : await findTree((process) => process.pid === pid, marker);
  if (!running) return await endProcessTree(marker, pid);
  for (const member of running) signal(member.pid, "SIGTERM");
  const deadline = Date.now() + GRACE_MS;
  const grace = delay(GRACE_MS);
  await Promise.race([exit, grace]).finally(() => clearDelay(grace));
  while (true) {
    const found: ProcessInfo[] = await findTree(isAmong(running), marker) ?? running;
    running = running.filter(isAmong(found));
    if (running.length === 0) return found.length > 0 ? await endProcessTree(marker) : undefined;
    if (Date.now() >= deadline) return await killTree(found, marker);
    await delay(LOOK_MS);
  }
}

/** Sends SIGTERM to those in a process's tree that run this program, and gives them the grace period to exit. */
export async function stopProgram(name: string, pid: number): Promise<void> {
  const runs: ProcessTest = ({ description }) => description.split(" --")[0].endsWith(name);
  let running = (await findTree((process) => process.pid === pid) ?? []).filter(runs);
  for (const member of running) signal(member.pid, "SIGTERM");
  for (const deadline = Date.now() + GRACE_MS; running.length > 0 && Date.now() < deadline;) {
    await delay(LOOK_MS);
    running = (await listProcesses() ?? []).filter(isAmong(running));
  }
}

/** Kills these processes, their descendants, and those with the marker, if one is given. */
async function killTree(known: ProcessInfo[], marker?: string): Promise<void> {
  for (let round = 0; round < KILL_ROUNDS && known.length > 0; round++) {
    known = await findTree(isAmong(known), marker) ?? known;
    for (const member of known) signal(member.pid, "SIGKILL");
    if (known.length > 0) await delay(LOOK_MS);
  }
}

/** The matching or marked processes and their descendants. Undefined on a system that cannot list processes. */
async function findTree(isRoot: ProcessTest, marker?: string): Promise<ProcessInfo[] | undefined> {
  const processes = (await listProcesses())?.filter((process) => process.pid !== Deno.pid);
  const isMarked: ProcessTest = ({ description }) => marker !== undefined && description.includes(marker);
  return processes && treeOf(processes, (process) => isRoot(process) || isMarked(process));
}

function isAmong(known: NotedProcess[]): ProcessTest {
  return (process) => known.some((old) => old.pid === process.pid && old.startedAt === process.startedAt);
}

function signal(pid: number, name: Deno.Signal): void {
  attempt(() => Deno.kill(pid, name));
}
