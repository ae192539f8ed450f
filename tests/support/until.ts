import delay from "delay";

/** Waits for a condition and returns its value. The limit only keeps a broken test from hanging. */
export async function until<T>(what: string, condition: () => T | Promise<T>, limitMs = 90_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await delay(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** For a scripted reply that never comes. */
export const NEVER = new Promise(() => {});
