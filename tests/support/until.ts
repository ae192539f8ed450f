import delay from "delay";
import { WINE } from "./system.ts";

/** Under Wine each look costs several times as much, and takes that time from what it waits for. */
const PAUSE_MS = WINE ? 250 : 25;

/** Waits for a condition and returns its value. The limit only keeps a broken test from hanging. */
export async function until<T>(what: string, condition: () => T | Promise<T>, limitMs = 90_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await delay(PAUSE_MS)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** For a scripted reply that never comes. */
export const NEVER = new Promise(() => {});
