import delay from "delay";
import type { LaunchPlan } from "../launch/plan.ts";
import type { OutputReader } from "../launch/readers.ts";
import type { Session, SessionContext } from "../launch/session.ts";
import { removePath } from "../os/files.ts";
import { isVerdict, type TurnEvent } from "../turn/events.ts";
import type { Outcome, Streams } from "../turn/outcome.ts";
import type { Reply } from "../turn/question.ts";
import { AgentProcess, SIGNAL_LAG_MS } from "./agent-process.ts";
import { EventQueue } from "./event-queue.ts";
import { removeRequestFiles, removeScratch, writeScratch } from "./scratch.ts";

const POLL_MS = 250;
const LAST_OUTPUT_MS = 1000;

/** A session in which each turn is one process of the agent's non-interactive protocol. */
export class StreamSession implements Session {
  #turn?: { agent: AgentProcess; plan: LaunchPlan; events: EventQueue; finished: Promise<void> };
  #reader?: OutputReader;
  #running = 0;
  #isClosing = false;

  constructor(private context: SessionContext) {}

  isBusy(): boolean {
    return this.#running > 0;
  }

  /** Settles when the last turn's process has exited and its output is read. */
  async finished(): Promise<void> {
    await this.#turn?.finished;
  }

  prompt(plan: LaunchPlan): AsyncIterable<TurnEvent> {
    const events = new EventQueue();
    this.#turn = this.#reader = undefined;
    this.#isClosing = false;
    try {
      writeScratch(plan, plan.folder);
      const since = Date.now();
      const agent = new AgentProcess(plan, plan.folder);
      this.context.onProcess?.(agent.pid!);
      this.#running++;
      const finished = this.#follow(agent, plan, events, since)
        .catch((error) => agent.endTree().then(() => error)).then((error) => {
          removeScratch(plan.folder);
          this.#running--;
          events.end(error);
        });
      this.#turn = { agent, plan, events, finished };
    } catch (error) {
      removeScratch(plan.folder);
      events.end(error);
    }
    return events;
  }

  async steer(text: string): Promise<boolean> {
    return this.#turn?.events.ended === false && (await this.#reader?.steer?.(text) ?? false);
  }

  answer(id: string, reply: Reply): boolean {
    return this.#reader?.answer?.(id, reply) ?? false;
  }

  async cancel(): Promise<void> {
    if (!this.context.screen) return await this.close();
    // In a window only the wait ends. The agent keeps running, and its output is still shown.
    this.#turn?.events.end();
    if (this.#turn) removeRequestFiles(this.#turn.plan);
  }

  async interrupt(): Promise<void> {
    this.#running++;
    await this.close().finally(() => this.#running--);
    this.context.screen?.note("the turn was interrupted");
  }

  async close(): Promise<void> {
    if (!this.#turn) return;
    const { agent, plan, events, finished } = this.#turn;
    this.#isClosing = true;
    if (!events.ended || agent.pid !== undefined) await agent.endTree();
    // Its last output can show that the model has read a steer.
    if (!events.ended) await Promise.race([finished, delay(LAST_OUTPUT_MS)]);
    events.end();
    removeScratch(plan.folder);
  }

  streams(): Streams | undefined {
    return this.#turn?.agent.streams(this.#turn.plan.secrets);
  }

  async waitForUser(last: Outcome, signal: AbortSignal): Promise<void> {
    await this.finished();
    if (!signal.aborted) await this.context.screen?.hold(last, signal);
  }

  async #follow(agent: AgentProcess, plan: LaunchPlan, events: EventQueue, since: number): Promise<void> {
    const { protocol, screen } = this.context;
    const reader = this.#reader = protocol.readers.output!({
      memo: plan.memo,
      since,
      piped: !plan.stdoutFolder,
      emit: (events) => emit(() => events),
      write: (text) => agent.write(text),
      closeStdin: (text) => agent.closeStdin(text),
      stopProgram: (name) => agent.stopProgram(name),
    });
    if (!reader.holdsStdin) agent.closeStdin();
    let stopping: Promise<void> | undefined;
    const emit = (read: () => Iterable<TurnEvent> | undefined): void => {
      if (stopping || (events.ended && !screen)) return;
      events.endOnError(() => {
        for (const event of read() ?? []) {
          screen?.show(event);
          if (!this.#isClosing || event.type === "steer") events.push(event);
          if (event.type === "session") this.context.onSession?.(event.id);
          // An agent reports its session id only after it has read the prompt file.
          if (event.type === "session" && plan.promptFile) removePath(plan.promptFile);
          if (isVerdict(event) && event.stop) return void (stopping = agent.endTree());
        }
      });
    };
    const timer = setInterval(() => emit(() => reader.poll?.()), POLL_MS);
    // A verdict does not end the turn: the exit code matters too, and a subagent's result can lead to another verdict.
    const exit = await agent.follow((stream, text) =>
      stream === "stdout" ? emit(() => reader.output(text)) : screen?.write(text)
    ).finally(() => clearInterval(timer));
    emit(() => reader.poll?.());
    emit(() => reader.end());
    if (stopping) await stopping;
    else if (!events.ended && !this.#isClosing) {
      if (exit.code !== 0) await delay(SIGNAL_LAG_MS);
      if (exit.signal) await agent.endTree();
      events.push(exit);
    }
  }
}
