import type { TurnEvent } from "../turn/events.ts";
import type { Reply } from "../turn/question.ts";
import type { Run } from "./folder.ts";
import { send } from "./inbox.ts";
import { Worker } from "./worker.ts";

const ACK_MS = 8000;

/** A turn's open questions. They are numbered from 1, because the user types the number and an agent's id can be long. */
export class OpenQuestions {
  #agentIds = new Map<string, string>();
  #count = 0;

  /** The event as the run stores it. Undefined when it closes a question that is closed already. */
  numbered(event: TurnEvent): TurnEvent | undefined {
    if (event.type === "question") {
      const id = String(++this.#count);
      this.#agentIds.set(id, event.id);
      return { ...event, id };
    }
    if (event.type !== "question-closed") return event;
    const [id] = [...this.#agentIds].find(([, agentId]) => agentId === event.id) ?? [];
    return id && this.#agentIds.delete(id) ? { ...event, id } : undefined;
  }

  /** Takes a question out of the open ones, so that only the first answer counts. Returns the agent's id for it. */
  take(id: string): string | undefined {
    const agentId = this.#agentIds.get(id);
    this.#agentIds.delete(id);
    return agentId;
  }
}

/** False when the question is no longer open. */
export async function sendAnswer(run: Run, question: string, reply: Reply): Promise<boolean> {
  const ack = await send(Worker.of(run), { type: "answer", run: run.record.id, question, reply }, ACK_MS);
  return typeof ack === "object" && ack.accepted;
}
