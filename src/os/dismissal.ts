import delay from "delay";
import { endProcessTree, findTree, GRACE_MS, isAmong, killTree, signal, treeOf } from "./process-tree.ts";
import type { ProcessInfo } from "./processes.ts";

/** A listing is slow and takes the processor from those that leave, so between two of them a signal does the asking. */
const PROBE_MS = 4;
const LOOK_MS = 80;

/** Processes that have been asked to leave. */
export interface Dismissal {
  /** Settles when each has gone or has been killed. */
  left: Promise<void>;
}

/**
 * Asks the same processes as `endProcessTree` to leave, but lets them do it in their own way: what they start on the way
 * out, such as a hook, is left alone until the grace is over. One that `isDone` accepts is killed, not waited for. Other
 * children of this process are spared, marker or not, if they start after the asking.
 */
export async function dismissProcessTree(
  marker: string,
  pid: number,
  isDone?: (pid: number) => boolean,
): Promise<Dismissal> {
  const members = Deno.build.os === "windows" ? undefined : await findTree((process) => process.pid === pid, marker);
  if (!members) {
    await endProcessTree(marker, pid);
    return { left: Promise.resolve() };
  }
  for (const member of members) signal(member.pid, "SIGTERM");
  return { left: seeOff(marker, pid, members, isDone) };
}

async function seeOff(
  marker: string,
  root: number,
  asked: ProcessInfo[],
  isDone?: (pid: number) => boolean,
): Promise<void> {
  let staying = asked;
  for (let lookAt = 0, deadline = Date.now() + GRACE_MS; staying.length > 0;) {
    if (Date.now() > deadline) return await killTree(staying);
    await delay(PROBE_MS);
    staying = staying.filter(({ pid }) => {
      if (isDone?.(pid)) return (signal(pid, "SIGKILL"), false);
      // Deno 1.41 has no signal 0. SIGURG is the next best probe, as programs ignore it.
      return signal(pid, "SIGURG");
    });
    if (Date.now() < lookAt || staying.some(({ pid }) => pid === root)) continue;
    // A launcher can start the real program just before its signal, and an orphan that nobody reaps answers a probe.
    const found = await findTree(isAmong(asked), marker);
    if (!found) continue;
    const attached = treeOf(found, (process) => isAmong(asked)(process) || process.parent === Deno.pid);
    const strays = found.filter((process) => !attached.includes(process));
    for (const { pid } of strays) signal(pid, "SIGTERM");
    asked = [...asked, ...strays];
    staying = [...staying.filter(isAmong(found)), ...strays];
    lookAt = Date.now() + LOOK_MS;
  }
}
