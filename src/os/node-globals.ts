import { Buffer } from "node:buffer";

/** Gives Deno 1.41 the globals that a library written for Node expects. Call it before importing one. */
export async function provideNodeGlobals(): Promise<void> {
  if ("process" in globalThis) return;
  Object.assign(globalThis, { process: (await import("node:process")).default, global: globalThis, Buffer });
}
