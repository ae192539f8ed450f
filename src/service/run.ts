import type { Host } from "../base/host.ts";
import { isWider } from "../config/choices.ts";
import { resolveRoute, type Route, type Selection } from "../route/route.ts";
import { decodeToken } from "../route/token.ts";
import { nameFile } from "../runs/names.ts";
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
  selection: Omit<Selection, "resume" | "carried">;
  /** Asked for once the route is known to work. */
  request(): string | Promise<string>;
  /** Return as soon as the run has started. */
  detach?: boolean;
  /** Return after this long at the latest, and let the run go on. */
  forMs?: number;
  /** The name under which the conversation's latest token is kept. */
  name?: string;
}

/**
 * Hands a request to an agent, and returns its outcome or, for a run that goes on, how far it has come. With a resume
 * token it continues that conversation, on a route that is chosen anew.
 * @throws {SummonError} when the run cannot start.
 */
export function startRun(
  order: RunOrder & { resume?: string },
  host: Host,
  listener: Listener = {},
): Promise<RunResult> {
  const resume = order.resume === undefined ? undefined : decodeToken(order.resume);
  return takeOrder(order, { ...order.selection, resume }, host, listener);
}

/** What every command that starts a turn does, once it knows the conversation. */
export async function takeOrder(
  order: RunOrder,
  selection: Selection,
  host: Host,
  listener: Listener,
  names = [order.name],
): Promise<RunResult> {
  const until = Date.now() + (order.forMs ?? Infinity);
  const tokenFiles = names.filter((name) => name !== undefined).map((name) => nameFile(name, host));
  const config = currentConfig(host);
  const equipped = await equipRoute(await resolveRoute(config, selection, host), config, host);
  const attached = !order.detach && order.forMs === undefined && !equipped.terminal;
  const warnings = [...widening(equipped.route), ...namingProblem(equipped.route, order)];
  const run = await prepareRun(equipped, await order.request(), { attached, tokenFiles, warnings });

  listener.notify?.({ type: "started", record: run.record });
  for (const text of run.plan.notes) listener.notify?.({ type: "note", text });
  if (attached) return await runAttached(run, equipped, listener);
  if (!run.posted) {
    const { dispatchRun } = await import("../runs/dispatch.ts");
    const text = await inRunFolder(
      run.folder,
      () => dispatchRun(run.folder, run.plan, equipped.host, equipped.terminal),
    );
    if (text) listener.notify?.({ type: "note", text });
  }
  return order.detach ? new RunResult(run, { progress: STARTING }) : await followRun(run, listener, until);
}

/** A follow-up that may do more than the turn before it is worth a word. */
function widening({ resume, permissions }: Route): string[] {
  const before = resume?.settings?.permissions;
  if (!before || !isWider(permissions.value, before)) return [];
  return [
    `this turn has "${permissions.value}" permissions, where the conversation had "${before}"; \`summon reply\` keeps them unless told otherwise`,
  ];
}

function namingProblem({ executor, settings }: Route, { name }: RunOrder): string[] {
  if (!name || settings.executor.resume_args?.length) return [];
  return [`executor "${executor.value}" cannot resume, so nothing is kept under the name "${name}"`];
}
