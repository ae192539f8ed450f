import type { Host } from "../base/host.ts";
import { workOnRun } from "../service/work.ts";
import { TerminalScreen } from "./screen.ts";
import { onStopSignal } from "./signals.ts";

/** `summon worker`: what a terminal or a detached run starts. */
export async function worker(path: string, host: Host): Promise<number> {
  await workOnRun(path, host, { openScreen: () => new TerminalScreen(), onStopSignal });
  return 0;
}
