// A conversation's inbox: a folder in which any process can leave a message for one of its workers. A worker is never
// signalled, because its process id may have been reused.
import delay from "delay";
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { parseJson } from "../base/json.ts";
import { removePath, writeAtomically } from "../os/files.ts";
import { peekText } from "../os/text.ts";
import type { Reply } from "../turn/question.ts";
import type { Worker } from "./worker.ts";

export type Message =
  /** Take this run, whose job is stored. With `interrupts`, stop the window's turns first. */
  | { type: "turn"; run: string; interrupts?: boolean }
  /** End this run with exit 130. The run says which of the two it was. */
  | { type: "cancel" | "interrupt"; run: string }
  | { type: "answer"; run: string; question: string; reply: Reply }
  /** Stop the window's turns. With `reopens`, the user then gets the agent's interface back. */
  | { type: "interrupt-window"; reopens?: boolean }
  /** Say whether a turn is under way in the window. */
  | { type: "is-busy" }
  /** Close the window, unless it is busy. */
  | { type: "close" };

/** The worker's acknowledgement. It does not accept a message about a run that it has finished. */
export interface Ack {
  accepted: boolean;
  /** The window has a turn, under way or queued. */
  busy?: boolean;
  agentWorks?: boolean;
}

type Envelope = Message & { wantsAck?: true };

const ACK_POLL_MS = 20;

/** Keeps the order of the messages that this process sends within one millisecond. */
let sentCount = 0;

/**
 * Leaves a message without waiting, for a sender that sees its effect in the run's state. Returns the message's file.
 * @throws {Error} when it cannot be written.
 */
export function post(worker: Worker, message: Envelope): string {
  const file = join(
    worker.inbox,
    `${worker.id}-${Date.now()}-${Deno.pid}-${String(sentCount++).padStart(6, "0")}.json`,
  );
  writeAtomically(file, JSON.stringify(message));
  return file;
}

/** Sends a message and waits for its acknowledgement. A message that is still unread after `patienceMs` is withdrawn. */
export async function send(worker: Worker, message: Message, patienceMs: number): Promise<Ack | "closed" | "silent"> {
  const file = attempt(() => post(worker, { ...message, wantsAck: true }));
  if (!file) return worker.isAlive() ? "silent" : "closed";
  try {
    for (const deadline = Date.now() + patienceMs;; await delay(ACK_POLL_MS)) {
      const isAlive = worker.isAlive();
      const ack = parseJson(peekText(`${file}.ack`));
      if (ack || !isAlive) return ack as Ack | undefined ?? "closed";
      if (Date.now() >= deadline) return "silent";
    }
  } finally {
    removePath(file);
    removePath(`${file}.ack`);
  }
}

/** A worker's side of the inbox: handles the messages that are there, oldest first. */
export function receive(worker: Worker, handle: (message: Message) => Ack | Promise<Ack>): void {
  for (const file of worker.messageFiles()) {
    const envelope = parseJson(peekText(file)) as Envelope | undefined;
    // Its sender may have withdrawn it meanwhile.
    if (!removePath(file) || !envelope) continue;
    Promise.resolve(handle(envelope)).then((ack) => {
      if (envelope.wantsAck) attempt(() => writeAtomically(`${file}.ack`, JSON.stringify(ack)));
    });
  }
}
