import type { Host } from "../base/host.ts";
import { attempt } from "../os/attempt.ts";
import type { RunFolder } from "./folder.ts";

/** A shell waits, which costs next to nothing, and becomes `summon guard` only if it is needed. */
const WAIT = 'read -r _ || exec "$@"';

/**
 * Leaves a process behind that ends the run's agent if this one is killed, since nothing else would enforce its timeout.
 * Returns the means to dismiss it.
 */
export function postGuard(folder: RunFolder, host: Host): () => void {
  const guard = [host.self, "guard", folder.path];
  const [command, ...args] = host.platform === "windows" ? guard : ["/bin/sh", "-c", WAIT, "summon", ...guard];
  const child = attempt(() =>
    new Deno.Command(command, { args, stdin: "piped", stdout: "null", stderr: "null" }).spawn()
  );
  return () => {
    attempt(() => child?.kill("SIGKILL"));
    child?.stdin.close().catch(() => {});
  };
}
