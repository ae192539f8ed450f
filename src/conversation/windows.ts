// A conversation's windows, as other processes find them and talk to them.
import { SummonError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { send } from "../runs/inbox.ts";
import { isAvailable } from "../runs/state.ts";
import { Worker } from "../runs/worker.ts";
import type { Conversation } from "./record.ts";

const ACK_MS = 5000;
const INTERRUPT_MS = 20_000;

/** The window that takes a conversation's visible turns, if it is open or about to open. */
export function windowOf({ path, window }: Conversation): Worker | undefined {
  const worker = window && new Worker(path, window.id);
  return worker && isAvailable(worker) && (worker.read()?.version ?? VERSION) === VERSION ? worker : undefined;
}

/** All of a conversation's open windows. An earlier one stays open where the user may have a draft in it. */
export function openWindows({ path }: Pick<Conversation, "path">): Worker[] {
  return Worker.all(path).filter((worker) => worker.read()?.hasWindow && worker.isAlive());
}

/**
 * Whether a turn is under way in a window: Summon's, a typed one, a cancelled one that goes on, or a queued reply. True
 * as well when an open window cannot say.
 */
export async function isWindowBusy(window: Worker): Promise<boolean> {
  const ack = await send(window, { type: "is-busy" }, ACK_MS);
  return ack !== "closed" && (ack === "silent" || ack.busy !== false);
}

/** Whether the agent is at work in one of a conversation's windows, other than that of the worker who asks. */
export async function worksInAnotherWindow(asker: Worker): Promise<boolean> {
  const others = openWindows({ path: asker.conversation }).filter((other) => other.id !== asker.id);
  const acks = await Promise.all(others.map((window) => send(window, { type: "is-busy" }, ACK_MS)));
  return acks.some((ack) => typeof ack === "object" && ack.agentWorks);
}

/**
 * Stops the turns of a window, with their commands, and returns whether one was under way.
 * @throws {SummonError} when the window does not answer.
 */
export async function interruptWindow(window: Worker): Promise<boolean> {
  const ack = await send(window, { type: "interrupt-window", reopens: true }, INTERRUPT_MS);
  if (ack !== "silent") return ack !== "closed" && Boolean(ack.busy);
  throw new SummonError("unsupported", "the window did not stop its turn", "you can stop the turn in the window");
}

/** Closes a window, and returns once its agent has ended. False if it is busy, or does not answer. */
export async function closeWindow(window: Worker): Promise<boolean> {
  // A window that closes gives no acknowledgement.
  return await send(window, { type: "close" }, INTERRUPT_MS) === "closed";
}
