import { guard as attempt } from "radashi";
import { isSystemError } from "../base/errors.ts";

/** For systems on which a folder cannot be watched. */
const UNWATCHED_POLL_MS = 50;

/** Calls back when something in a folder changes, and at least every `pollMs`. Returns a function that stops this. */
export function watchFolder(folder: string, pollMs: number, onChange: () => void): () => void {
  const watcher = attempt(() => Deno.watchFs(folder, { recursive: false }));
  const timer = setInterval(onChange, watcher ? pollMs : UNWATCHED_POLL_MS);
  const watch = async (): Promise<void> => {
    // Access events are skipped, since the callback causes them by reading the folder.
    for await (const { kind } of watcher ?? []) if (kind !== "access") onChange();
  };
  watch().catch((error) => {
    if (!isSystemError(error)) throw error;
  });
  return () => {
    clearInterval(timer);
    attempt(() => watcher?.close());
  };
}
