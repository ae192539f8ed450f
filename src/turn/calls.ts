// An agent's tool calls, as a warning or a step of `log` names them.
import type { TurnEvent } from "./events.ts";

export interface Call {
  name: string;
  target: string | null;
}

const KEPT_CALLS = 100;
const MAX_TARGET_LENGTH = 64 * 1024;

/** A turn's latest tool calls, so that a result or a refusal can name its command or path. */
export class RecentCalls {
  #calls: (Call & { id?: string })[] = [];

  add({ name, id, target }: Extract<TurnEvent, { type: "tool" }>): void {
    const kept = target && target.length <= MAX_TARGET_LENGTH ? target : null;
    this.#calls = [...this.#calls.slice(1 - KEPT_CALLS), { name, id, target: kept }];
  }

  /** Without an id, the last call. */
  find(id?: string): Call | undefined {
    const call = id === undefined ? this.#calls.at(-1) : this.#calls.findLast((call) => call.id === id);
    return call && { name: call.name, target: call.target };
  }

  denied({ tool, id, target }: Extract<TurnEvent, { type: "denied" }>): Call {
    const call = this.find(id);
    const known = id !== undefined || call?.name === tool ? call : undefined;
    return { name: known?.name ?? tool, target: target ?? known?.target ?? null };
  }
}

export function callText({ name, target }: Call): string {
  // An ACP agent's name for a call can already end with its command.
  return target && target !== name && !name.endsWith(` ${target}`) ? `${name}: ${target}` : name;
}
