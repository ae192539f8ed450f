import delay from "delay";
import { asSummonError, SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import type { Api } from "../config/api.ts";
import { withKeyFromCommand } from "../launch/key-command.ts";
import type { Screen, Session } from "../launch/session.ts";
import { descendantsOf } from "../os/process-tree.ts";
import { listProcesses } from "../os/processes.ts";
import { conclude } from "../turn/conclusion.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Outcome, RequestState } from "../turn/outcome.ts";
import { type Progress, WINDOW_TURN } from "../turn/progress.ts";
import type { Reply } from "../turn/question.ts";
import { Turn } from "../turn/turn.ts";
import { trackChanges } from "./changes.ts";
import { FeedWriter } from "./feed.ts";
import { resumedConversation, type Run, RunFolder, unlessCollected } from "./folder.ts";
import type { Ack, Message } from "./inbox.ts";
import type { Job } from "./job.ts";
import { Notifier } from "./notifier.ts";
import { OpenQuestions } from "./questions.ts";
import { Steering } from "./steering.ts";
import { cancelledError, Interruption, reportStop, stoppedOutcome, timeoutError } from "./stops.ts";
import { awaitRun } from "./waiting.ts";
import { runWorktreeSetup } from "./worktree-setup.ts";
import { lendTrust } from "./lent-trust.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { OwnWorker } from "./worker.ts";

const TICK_MS = 250;
const BUSY_POLL_MS = 200;
/** A tick that comes this late shows that the process was suspended, or that the machine slept. */
const SUSPENDED_MS = 750;
/** The least time that a turn has left after a suspension, to read what the agent wrote meanwhile. */
const CATCH_UP_MS = 2000;
/** A tool call that lasts this long has its processes noted. The listing is too slow to make for every call. */
const LONG_TOOL_MS = 2000;
/** The events that only an agent that has its request can send. */
const SIGNS_OF_REQUEST: TurnEvent["type"][] = ["prompt", "message", "more", "tool", "question", "retry"];

/** What a turn needs from the owner of its conversation. */
export interface TurnOwner {
  own: OwnWorker;
  host: Host;
  /** The window, if this worker is in one. */
  screen?: Screen;
  /**
   * Plans the launch, once the turns ahead have ended. `resumed` is the session that it goes on with.
   * @throws {SummonError} when the turn cannot be taken.
   */
  plan(): { plan: LaunchPlan; resumed?: string };
  /** Whether the agent is at work in another window of the conversation. */
  worksElsewhere(): Promise<boolean>;
  /** Notes the session that the agent has named. False if that cannot be stored. */
  keepSession(session: string): boolean;
  onProgress?(progress: Progress): void;
}

/** Takes one run's turn on a session. It writes the run's feed and enforces its timeout. */
export class TurnRunner {
  /** The job's API, with the key of its `key_command` once that has run. A job can be stored, so it never has that key. */
  api: Api;
  readonly steering = new Steering(() => this.#error);
  #turn = new Turn();
  #feed: FeedWriter;
  #notifier?: Notifier;
  #questions = new OpenQuestions();
  #request: RequestState = "unsent";
  /** Why Summon has stopped the turn, if it has. */
  #error?: SummonError;
  #stopping?: Promise<void>;
  #stopped = new AbortController();
  /** Set only while the session works on this turn. */
  #session?: Session;
  #tickedAt = Date.now();
  #remainingMs: number;
  #plan?: LaunchPlan;
  #resumed?: string;
  #isGivenUp = false;
  /** The agent is ended with the turn. One in a window is otherwise left to the user. */
  #endsAgent: boolean;
  #openTools = 0;
  /** When the latest tool call began, until its processes are noted or no call is open. */
  #toolAt?: number;

  constructor(readonly run: Run, readonly job: Job, private owner: TurnOwner) {
    this.api = job.api;
    this.#remainingMs = run.record.timeoutMs;
    this.#endsAgent = !owner.screen;
    this.#notifier = job.notices && new Notifier(job.notices, run.record, owner.screen);
    this.#feed = new FeedWriter(run.folder, (progress) => {
      this.#notifier?.follow(progress.state);
      this.steering.follow(progress);
      owner.onProgress?.(progress);
    });
  }

  /** Ends the turn with this error, and the agent with all its descendants. `ending` is for one that is being ended already. */
  abort(error: SummonError, ending?: Promise<void>): void {
    this.#error ??= error;
    this.#endsAgent = true;
    this.#stopped.abort();
    this.#stopping = Promise.all([this.#stopping, ending ?? this.#session?.close()]).then();
  }

  /** Acts on a message about this run, or about one of its steers. */
  handle(message: Extract<Message, { type: "answer" | "cancel" | "interrupt" }>): Ack | Promise<Ack> {
    if (message.type === "answer") return this.#answer(message.question, message.reply);
    const error = message.type === "cancel" ? cancelledError(this.run.record) : new Interruption();
    if (message.run === this.run.record.id) this.#cancel(error);
    else this.steering.stop(message.run, error);
    return { accepted: true };
  }

  /** Undefined for a turn that has not begun, and must be taken in another window. */
  async takeTurn(session: Session): Promise<Outcome | undefined> {
    let outcome: Outcome | undefined;
    let addChanges: ((outcome: Outcome) => Promise<Outcome>) | undefined;
    const timer = setInterval(() => this.#tick(), TICK_MS);
    try {
      await this.#waitForRunsAhead();
      for (const text of this.run.folder.leftWarnings()) this.#turn.accept({ type: "warning", text });
      await this.#waitForWindow(session);
      if (!this.#stopped.signal.aborted) await this.#fetchKey();
      const plan = this.#stopped.signal.aborted ? undefined : this.#begin();
      if (plan) await this.#setUpWorktree(plan);
      if (plan && !this.#error) addChanges = await trackChanges(this.run, plan);
      if (plan && !this.#error) await this.#lendTrust(plan);
      if (plan && !this.#error) await this.#prompt(session, plan);
    } catch (error) {
      if (!this.#isGivenUp) this.#cancel(asSummonError(error));
    }
    try {
      await this.#stopping;
      const hasFailed = Boolean(this.#error) || this.#turn.verdict?.type !== "end";
      const isAgentGone = hasFailed && (this.#endsAgent || this.#turn.exit);
      // An interface writes its transcript late, so its model may have read words that it has not shown.
      await this.steering.close(!isAgentGone ? "handed" : this.job.driver === "interface" ? "unconfirmed" : "unsent");
      if (this.#isGivenUp && !this.#error) return undefined;
      outcome = this.#conclude();
      return outcome = await addChanges?.(outcome) ?? outcome;
    } finally {
      clearInterval(timer);
      this.#feed.close(outcome);
      if (outcome) this.#notifier?.end(outcome);
    }
  }

  /** Gives up a turn that has not begun, so that another worker can take its run. */
  giveUp(): void {
    this.#isGivenUp = true;
    this.#stopped.abort();
  }

  #begin(): LaunchPlan {
    const { plan, resumed } = this.owner.plan();
    this.#resumed = resumed;
    this.#feed.hide(plan.secrets);
    return this.#plan = plan;
  }

  #conclude(): Outcome {
    const prompted = this.#session;
    this.#session = undefined;
    if (!this.#plan) return stoppedOutcome(this.run, this.#error!, "unsent", this.run.record.continues);
    const error = this.#error && reportStop(this.run, this.#error, this.#request);
    this.#turn.sessionId ??= this.#resumed;
    return { ...conclude(this.#turn, this.#plan, () => prompted?.streams(), error), request: error && this.#request };
  }

  async #answer(shownAs: string, reply: Reply): Promise<Ack> {
    const question = shownAs.replace(`${this.run.record.id}-`, "");
    const id = this.#error ? undefined : this.#questions.take(question);
    if (id === undefined) return { accepted: false };
    this.#feed.append({ type: "question-closed", id: question });
    return { accepted: await this.#session?.answer?.(id, reply) ?? false };
  }

  /** Waits until the runs ahead of this one have ended, or this one is stopped. */
  async #waitForRunsAhead(): Promise<void> {
    for (const id of this.run.record.after ?? []) {
      const onProgress = ({ questions }: Pick<Progress, "questions">): void => {
        const needs = questions?.length ? `, which needs an answer: see its question with \`summon wait ${id}\`` : "";
        this.#accept({ type: "waiting", detail: `an earlier turn of this conversation${needs}` });
      };
      onProgress({});
      const ahead = RunFolder.in(resumedConversation(this.run), id).open();
      if (ahead) await awaitRun(ahead, { signal: this.#stopped.signal, onProgress }).catch(unlessCollected);
    }
  }

  /** Waits for a turn that no run follows: one that the user typed, or a cancelled one that goes on. */
  async #waitForWindow(session: Session): Promise<void> {
    const isBusy = async (): Promise<boolean> => await this.owner.worksElsewhere() || session.isBusy();
    for (; !this.#stopped.signal.aborted && await isBusy(); await delay(BUSY_POLL_MS)) {
      this.#accept({ type: "waiting", detail: WINDOW_TURN });
    }
  }

  async #fetchKey(): Promise<void> {
    const { api, config, env } = this.job;
    if (!api.keyCommand) return;
    this.#accept({ type: "waiting", detail: "key_command" });
    this.api = await withKeyFromCommand(api, config, { ...this.owner.host, env }, this.#stopped.signal);
  }

  async #setUpWorktree(plan: LaunchPlan): Promise<void> {
    if (!plan.worktreeSetup) return;
    this.#accept({ type: "waiting", detail: "worktree_setup" });
    await runWorktreeSetup(plan.worktreeSetup, plan, this.#stopped.signal);
  }

  async #lendTrust(plan: LaunchPlan): Promise<void> {
    for (const { loan } of [plan, ...plan.reopen ? [plan.reopen] : []]) {
      if (!loan) continue;
      const { ledger, file, folder } = loan;
      this.owner.own.note({ ledger });
      await lendTrust(ledger, { file, folder, protocol: plan.protocol!, session: plan.folder.id });
    }
  }

  async #prompt(session: Session, plan: LaunchPlan): Promise<void> {
    this.#accept({ type: "launching" });
    this.#request = "unconfirmed";
    this.#session = session;
    if (plan.dialog && !plan.opensOnly) this.#accept({ type: "needs-user", detail: plan.dialog });
    for await (const event of session.prompt(plan)) {
      this.#followRequest(event);
      this.#followTools(event);
      if (event.type === "steer" || event.type === "steer-refused") this.steering.note(event.type, event.text);
      if (event.type === "session" && event.id !== this.#turn.sessionId) this.#storeSession(event.id);
      if (event.type === "session") this.steering.begin(session);
      const numbered = this.#questions.numbered(event);
      if (numbered) this.#accept(numbered);
    }
  }

  #followRequest({ type }: TurnEvent): void {
    if (SIGNS_OF_REQUEST.includes(type)) this.#request = "received";
    if (type !== "session" || this.#request === "received") return;
    // An interface names its session before it has read the prompt.
    this.#request = this.job.driver === "interface" ? "unconfirmed" : "received";
  }

  #followTools({ type }: TurnEvent): void {
    if (type === "tool") [this.#openTools, this.#toolAt] = [this.#openTools + 1, Date.now()];
    if (type === "tool-result") this.#openTools = Math.max(0, this.#openTools - 1);
    if (this.#openTools === 0) this.#toolAt = undefined;
  }

  /** Done as soon as the agent names its session, so that the conversation can be found even if this process is killed. */
  #storeSession(session: string): void {
    if (this.owner.keepSession(session)) return;
    const text = "the conversation's record cannot be written, so only the token in --json continues this turn";
    this.#turn.accept({ type: "warning", text });
  }

  #accept(event: TurnEvent): void {
    this.#turn.accept(event);
    this.#feed.append(event);
  }

  /** Ends the turn with this error. A background agent is ended, and an agent in a window is left to the user. */
  #cancel(error: SummonError): void {
    if (this.#error) return;
    this.#error = error;
    this.#stopped.abort();
    this.#stopping = this.#session?.cancel();
  }

  #tick(): void {
    const { folder, record } = this.run;
    const now = Date.now();
    const gap = now - this.#tickedAt;
    const wasSuspended = gap > SUSPENDED_MS || gap < 0;
    this.#tickedAt = now;
    this.#remainingMs = wasSuspended ? Math.max(this.#remainingMs, CATCH_UP_MS) : this.#remainingMs - gap;
    if (!wasSuspended) this.steering.elapse(gap);
    if (this.#remainingMs <= 0) this.#cancel(timeoutError(record));
    // `cancel` stores the outcome itself when this worker does not answer in time.
    if (folder.has("outcome") || !folder.has("run")) this.#cancel(cancelledError(record));
    if (Deno.build.os === "windows" && this.#toolAt && now - this.#toolAt > LONG_TOOL_MS) void this.#noteCommands();
  }

  /** If this worker is killed, the agent and its shell die with it, and then nothing shows whose the shell's children are. */
  async #noteCommands(): Promise<void> {
    this.#toolAt = undefined;
    const { own } = this.owner;
    const { agent } = own.record;
    own.note({ commands: agent && descendantsOf(agent, await listProcesses() ?? []) });
  }
}
