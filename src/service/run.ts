import type { Host } from "../base/host.ts";
import { resolveRoute, type Selection } from "../route/route.ts";
import { decodeToken } from "../route/token.ts";
import { STARTING } from "../turn/progress.ts";
import { runAttached } from "./attached.ts";
import { equipRoute } from "./equipment.ts";
import type { Listener } from "./listener.ts";
import { inRunFolder, prepareRun } from "./preparation.ts";
import { RunResult } from "./result.ts";
import { currentConfig } from "./settings.ts";
import { followRun } from "./wait.ts";

/** One request for an agent. */
export interface RunOrder {
  selection: Omit<Selection, "resume">;
  /** Asked for once the route is known to work. */
  request(): string | Promise<string>;
  /** A resume token. */
  resume?: string;
  /** Return as soon as the run has started. */
  detach?: boolean;
}

/**
 * Hands a request to an agent, and returns its outcome or, for a detached run, its start.
 * @throws {SummonError} when the run cannot start.
 */
export async function startRun(order: RunOrder, host: Host, listener: Listener = {}): Promise<RunResult> {
  const config = currentConfig(host);
  const resume = order.resume === undefined ? undefined : decodeToken(order.resume);
  const equipped = await equipRoute(await resolveRoute(config, { ...order.selection, resume }, host), config, host);
  const run = await prepareRun(equipped, await order.request());

  listener.notify?.({ type: "started", record: run.record });
  for (const text of run.plan.notes) listener.notify?.({ type: "note", text });
  if (!order.detach && !equipped.terminal) return await runAttached(run, equipped.protocol, listener);
  const { dispatchRun } = await import("../runs/dispatch.ts");
  const text = await inRunFolder(run.folder, () => dispatchRun(run.folder, run.plan, equipped.host, equipped.terminal));
  if (text) listener.notify?.({ type: "note", text });
  return order.detach ? new RunResult(run, { progress: STARTING }) : await followRun(run, listener);
}
