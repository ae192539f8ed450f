import delay from "delay";
import { valueAt } from "../base/json.ts";
import { attempt } from "./attempt.ts";
import { removePath } from "./files.ts";
import { provideNodeGlobals } from "./node-globals.ts";

const GIVE_UP_MS = 30_000;

/**
 * Runs `work`, which must be short, while holding the folder `FILE.lock`. That is proper-lockfile's form of lock, which
 * agents use for their own files too.
 * @throws {Error} when the lock cannot be made, or stays taken.
 */
export async function withLock<T>(file: string, work: () => T): Promise<Awaited<T>> {
  // The library takes 40 ms to load and hooks every signal, so a lock that is free is taken without it.
  const free = attempt(() => (Deno.mkdirSync(`${file}.lock`), true));
  const release = free ? () => removePath(`${file}.lock`) : await contend(file);
  try {
    return await work();
  } finally {
    await release();
  }
}

async function contend(file: string): Promise<() => Promise<void>> {
  await provideNodeGlobals();
  const { lock } = await import("./lockfile.ts");
  const options = { realpath: false, onCompromised() {} };
  for (const deadline = Date.now() + GIVE_UP_MS;; await delay(10 + Math.random() * 30)) {
    try {
      // Two waiters can both find a lock stale, and one then removes the other's new lock. So they try one at a time.
      const endTry = await lock(`${file}.waiter`, options);
      return await lock(file, options).finally(endTry);
    } catch (error) {
      if (valueAt(error, "code") !== "ELOCKED" || Date.now() > deadline) throw error;
    }
  }
}
