import delay, { clearDelay } from "delay";
import { findTree, isAmong, signal } from "./process-tree.ts";
import type { ProcessInfo } from "./processes.ts";

/** Lets a child that has just started run for `ms`, and pauses it and its descendants from then until `clear` settles. */
export async function limitHeadStart(pid: number, ms: number, clear: Promise<void>): Promise<void> {
  const timer = delay(ms, { value: true });
  const isLate = await Promise.race([timer, clear]).finally(() => clearDelay(timer));
  const paused: ProcessInfo[] = [];
  // A member can start another just before its signal.
  for (let more = isLate; more;) {
    const tree = await findTree((process) => process.pid === pid && process.parent === Deno.pid) ?? [];
    const running = tree.filter((process) => !isAmong(paused)(process));
    for (const member of running) signal(member.pid, "SIGSTOP");
    paused.push(...running);
    more = running.length > 0;
  }
  await clear.finally(() => paused.forEach((member) => signal(member.pid, "SIGCONT")));
}
