import type { TurnEvent } from "../../turn/events.ts";
import type { HookCall } from "./hooks.ts";

/** How Summon's message begins when it sends an agent back, and the reply that it asks for if nothing is needed. */
export const SEND_BACK = "Summon: this turn will not be resumed later, and you have not seen the result of:";
export const NOTHING_NEEDED = "Nothing to wait for.";

interface Task {
  id: string;
  /** A subagent ends by itself. A command may be a server, which never does. */
  kind: "command" | "subagent";
  description: string;
  state: "running" | "ended" | "reported";
  /** The state that the agent was last sent back for. */
  askedIn?: Task["state"];
}

function named({ kind, description }: Task): string {
  return `the ${kind} ${JSON.stringify(description.slice(0, 200))}`;
}

function idText(id: string): string {
  return `(id ${id})`;
}

/**
 * The commands and subagents that an agent has started in the background, for an agent that would end its turn without
 * their results. Its stop is held until its subagents have ended, and it is sent back once for what it has not seen.
 */
export class BackgroundWork {
  #tasks = new Map<string, Task>();
  #stop?: { call: HookCall; announced?: boolean };

  /** `tools` names the agent's tools that wait for a result. */
  constructor(private tools: string) {}

  /** The ids of the tasks that are not known to have ended. */
  get running(): string[] {
    return [...this.#tasks.values()].filter(({ state }) => state === "running").map(({ id }) => id);
  }

  get holdsStop(): boolean {
    return this.#stop !== undefined;
  }

  start(id: string, kind: Task["kind"], description: string): void {
    if (!this.#tasks.has(id)) this.#tasks.set(id, { id, kind, description, state: "running" });
  }

  /** An id can be used again once its task has ended. */
  restart(id: string, kind: Task["kind"], description: string): void {
    this.#tasks.delete(id);
    this.start(id, kind, description);
  }

  end(id: string): void {
    const task = this.#tasks.get(id);
    if (task?.state === "running") task.state = "ended";
  }

  /** The model has been told that this task has ended or, with no id, of every task that has. */
  report(id?: string): void {
    for (const task of this.#tasks.values()) {
      if (id === undefined ? task.state === "ended" : task.id === id) task.state = "reported";
    }
  }

  /** Whether any of the tasks that a message of Summon's named has ended. */
  hasEnded(message: string): boolean {
    return [...this.#tasks.values()].some(({ id, state }) => state !== "running" && message.includes(idText(id)));
  }

  /** The agent wants to end its turn. `decide` releases the call. */
  holdStop(call: HookCall): void {
    this.#stop = { call };
  }

  /** Releases the held stop, if it can be. `allowed` are the events for a stop that Summon lets pass. */
  decide(allowed: TurnEvent[] = []): TurnEvent[] {
    const stop = this.#stop;
    if (!stop) return [];
    const unseen = [...this.#tasks.values()].filter(({ state, askedIn }) => state !== "reported" && state !== askedIn);
    const working = unseen.filter(({ kind, state }) => kind === "subagent" && state === "running");
    const pending = (tasks: Task[]): TurnEvent[] => [{ type: "pending", detail: tasks.map(named).join(", ") }];
    if (working.length > 0) return stop.announced ? [] : (stop.announced = true, pending(working));
    this.#stop = undefined;
    if (unseen.length === 0) return (stop.call.release(), allowed);
    for (const task of unseen) task.askedIn = task.state;
    const reason = [
      SEND_BACK,
      ...unseen.map((task) =>
        `- ${named(task)} ${idText(task.id)}, which ${task.state === "running" ? "is still running" : "has ended"}`
      ),
      `If your answer needs one of these, wait for its result now with ${this.tools}, then give your whole answer.`,
      `If it needs none, as with a server, reply with these words alone: ${NOTHING_NEEDED}`,
    ].join("\n");
    stop.call.release({ decision: "block", reason });
    return pending(unseen);
  }
}
