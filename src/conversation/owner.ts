// The process that takes a conversation's turns, in a window and in the background alike. Turns are taken in the order
// of the record: the worker of the oldest unfinished one owns the conversation, and only then is its launch planned, with
// the session that the record has by then. A background worker has one turn with its steers, and a window any
// number.
import delay from "delay";
import { dirname, join } from "node:path";
import { guard as attempt } from "radashi";
import { protocolOf } from "../agents/registry.ts";
import { whenAborted } from "../base/abort.ts";
import { asSummonError, SummonError, tempError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { openSession } from "../drivers/registry.ts";
import { withTerminalOf } from "../launch/environment.ts";
import { deleteInputFile } from "../launch/input-file.ts";
import type { LaunchPlan } from "../launch/plan.ts";
import type { Session } from "../launch/session.ts";
import { namesIn, removePath, statOf, touch } from "../os/files.ts";
import { watchFolder } from "../os/watch.ts";
import { isSessionId } from "../route/resumption.ts";
import { resumedConversation, type Run } from "../runs/folder.ts";
import { type Ack, type Message, receive } from "../runs/inbox.ts";
import { type Job, planJob } from "../runs/job.ts";
import { withdrawTrust } from "../runs/lent-trust.ts";
import { Interruption, stoppedOutcome } from "../runs/stops.ts";
import { type TurnOwner, TurnRunner } from "../runs/turn-runner.ts";
import { startWatchdog } from "../runs/watchdog.ts";
import { type OwnWorker, Worker } from "../runs/worker.ts";
import type { Outcome } from "../turn/outcome.ts";
import { passOn, requestStop } from "./client.ts";
import {
  changeConversation,
  type Conversation,
  dropIfUnremembered,
  hasFailedHandOver,
  moveToSession,
  noteDelivered,
  readConversation,
  resumptionOf,
} from "./record.ts";
import { worksInAnotherWindow } from "./windows.ts";

/** Some systems delete temporary files that have not been touched for a few days. */
const TOUCH_FILES_MS = 3_600_000;
const INBOX_POLL_MS = 250;
const FULL_DISK_POLL_MS = 500;

export class Owner {
  /** The turns that are running or queued, by run id. */
  #turns = new Map<string, TurnRunner>();
  /** Each settles when its turn or steer has an outcome, or another worker. */
  #runs = new Set<Promise<void>>();
  /** The turn that was last planned. */
  #latest?: TurnRunner;
  #last?: Outcome;
  #session: Session;
  #sessionId?: string;
  #stopped?: SummonError;
  /** Aborted to end the wait for the user between turns, for a reply or to close the window. */
  #waitForUser = new AbortController();
  #stopWatchdog?: () => void;
  /** Identifies the working folder of the latest turn, which can be deleted and made again at the same path. */
  #cwdIdentity?: string;
  /** Another window has taken over this one's turns. */
  #isReplaced = false;

  constructor(
    private own: OwnWorker,
    private first: Run & { job: Job },
    private host: Host,
    private options: Pick<TurnOwner, "screen" | "onProgress">,
  ) {
    const { screen } = options;
    this.#session = openSession(first.job.driver, {
      protocol: protocolOf(first.job.route.settings.executor.protocol),
      screen,
      onProcess: (pid) => own.note({ agent: { pid, startedAt: Date.now() } }),
      onSession: (session) => this.#followUser(session),
      beforeRestart: () => this.#keepDraft(),
    });
  }

  /** Acts on a signal to this process. */
  stop(signal: string): void {
    const inWindow = Boolean(this.options.screen);
    // Ctrl-C in an agent's own interface is meant for that agent.
    if (signal === "SIGINT" && this.first.job.driver === "interface") return;
    this.#stopped ??= inWindow && signal !== "SIGINT"
      ? new SummonError("window_closed", "the window was closed before the turn ended")
      : new SummonError("cancelled", `the run was cancelled by ${signal}`);
    if (inWindow) this.#stopTakingTurns(true);
    for (const runner of this.#turns.values()) runner.abort(this.#stopped);
    this.#waitForUser.abort();
  }

  /** Returns the last outcome: in the background when the turn has ended, and in a window when the user is done with it. */
  async serve(): Promise<Outcome> {
    const { own, host } = this;
    // A process whose working folder was deleted, as an applied worktree is, cannot start programs.
    if (this.options.screen) Deno.chdir(dirname(own.conversation));
    const readInbox = (): void => receive(own, (message) => this.#handle(message));
    const stopReading = watchFolder(own.inbox, INBOX_POLL_MS, readInbox);
    const timer = setInterval(() => this.#touchFiles(), TOUCH_FILES_MS);
    this.#take(this.first, this.first.job);
    do {
      readInbox();
      while (this.#runs.size > 0) await Promise.all(this.#runs);
      if (this.#stopped) break;
      const { signal } = this.#waitForUser = new AbortController();
      if (this.options.screen) {
        await Promise.race([this.#session.waitForUser(this.#last!, signal), whenAborted(signal)]);
      }
    } while (this.#waitForUser.signal.aborted || !this.#stopTakingTurns());
    clearInterval(timer);
    stopReading();
    await this.#endSession();
    this.#stopWatchdog?.();
    own.retire();
    dropIfUnremembered(own.conversation, host);
    return this.#last!;
  }

  async #endSession(): Promise<void> {
    await this.#session.close();
    const { ledger, folder } = this.own.record;
    removePath(folder.path);
    if (ledger) await withdrawTrust(ledger, this.own.id);
  }

  #take(run: Run, job: Job): void {
    this.#waitForUser.abort();
    const taking = run.record.steers ? this.#steer(run, job) : this.#takeTurn(run, job);
    this.#runs.add(taking);
    taking.then(() => this.#runs.delete(taking));
  }

  async #steer(run: Run, job: Job): Promise<void> {
    const outcome = await this.#turns.get(run.record.steers!)?.steering.carry(run, job.words!);
    await (outcome ? storeOutcome(run, job, outcome) : this.#passOn(run, job));
  }

  async #takeTurn(run: Run, job: Job): Promise<void> {
    const runner: TurnRunner = new TurnRunner(run, job, {
      ...this.options,
      own: this.own,
      host: this.host,
      plan: () => this.#plan(runner),
      worksElsewhere: () => worksInAnotherWindow(this.own),
      keepSession: (session) => this.#keepSession(runner, session),
    });
    if (this.#stopped) runner.abort(this.#stopped);
    if (this.#isReplaced) runner.giveUp();
    this.#turns.set(run.record.id, runner);
    const outcome = await runner.takeTurn(this.#session);
    if (!outcome) this.#leaveWindow();
    await (outcome ? this.#finish(runner, outcome) : this.#passOn(run, job));
    this.#turns.delete(run.record.id);
    if (outcome) runner.steering.share(outcome);
  }

  #passOn(run: Run, job: Job): Promise<void> {
    return passOn(run, job, { ...this.host, env: job.env }).catch((error) => {
      run.folder.claimJob();
      return storeOutcome(run, job, stoppedOutcome(run, asSummonError(error), "unsent"));
    });
  }

  /** @throws {SummonError} when the conversation has no session to go on with, or the launch cannot happen any more. */
  #plan(runner: TurnRunner): { plan: LaunchPlan; resumed?: string } {
    const { run, job } = runner;
    const { screen } = this.options;
    const { folder } = this.own.record;
    const conversation = readConversation(resumedConversation(run));
    const session = job.route.resume && (conversation?.session ?? job.route.resume.session);
    if (session === "") {
      const message = "the turn before this one ended with no session to continue";
      throw new SummonError("unknown_conversation", message, "start a new conversation with `summon run`");
    }
    if (session && conversation && hasFailedHandOver(conversation)) {
      const message = "the turn before this one failed to hand the conversation over";
      throw new SummonError("unknown_conversation", message, "send it again, and the earlier turns go along");
    }
    const isOwnWindow = conversation?.window?.id === this.own.id;
    const takesOver = isOwnWindow ? Boolean(this.#latest) : !conversation?.window && Boolean(run.record.after?.length);
    const start = { folder, session, takesOver, handle: run.record.handle };
    const plan = this.#withTerminal(planJob({ ...job, api: runner.api }, start, this.host));
    const cwd = statOf(plan.cwd);
    const cwdIdentity = `${cwd?.ino} ${Deno.build.os === "windows" ? cwd?.birthtime?.getTime() : cwd?.dev}`;
    // An agent that has missed a turn must be restarted to load it.
    plan.restart ||= (isOwnWindow && conversation.window!.isBehind) ||
      cwdIdentity !== (this.#cwdIdentity ?? cwdIdentity);
    [this.#cwdIdentity, this.#latest] = [cwdIdentity, runner];
    try {
      Deno.mkdirSync(folder.path, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw tempError(folder.path, error);
    }
    // If this worker is killed, nothing else would end its agent.
    this.#stopWatchdog ??= startWatchdog(this.own, this.host);
    screen?.begin(run.record, plan);
    return { plan, resumed: run.record.forks ? undefined : session };
  }

  #withTerminal(plan: LaunchPlan): LaunchPlan {
    for (const command of this.options.screen ? [plan, plan.reopen] : []) {
      if (command) command.env = withTerminalOf(this.host.env, command.env);
    }
    return plan;
  }

  #keepSession({ run: { record }, job }: TurnRunner, session: string): boolean {
    this.#sessionId = session;
    return this.#change((conversation) => {
      const { window, turns, route } = conversation;
      if (record.resumable && isSessionId(session)) moveToSession(conversation, session);
      if (window) window.isBehind = window.id !== this.own.id || undefined;
      if (job.widens && turns.at(-1)?.id === record.id) route.settings = record.settings;
    });
  }

  /** The user can start another session in the agent's interface, as with /clear. The conversation moves on with it. */
  #followUser(session: string): void {
    const previous = this.#sessionId;
    this.#sessionId = session;
    if (session === previous || !this.#latest?.run.record.resumable || !isSessionId(session)) return;
    this.#change((conversation) => {
      if (conversation.window?.id !== this.own.id) return;
      // What was handed over belongs to the session that the user has left.
      if (conversation.session && conversation.session !== session) conversation.legs = undefined;
      moveToSession(conversation, session);
      conversation.window.isBehind = undefined;
    });
  }

  async #finish({ run, job }: TurnRunner, outcome: Outcome): Promise<void> {
    const { screen } = this.options;
    // A run that only opens the window has no answer, and nothing to collect.
    const opened = job.handoff === undefined && outcome.failure?.code === "no_answer";
    this.#last = opened ? { ...outcome, failure: undefined } : outcome;
    // A window with no keyboard closes after its turn. A caller that has this outcome must not find it still open.
    const isClosing = screen && job.driver !== "interface" && !screen.hasKeyboard && !this.#session.isBusy();
    // The next turn begins once the outcome is stored, and must not meet this agent.
    if (!screen || (isClosing && this.#turns.size === 1 && this.#stopTakingTurns())) await this.#endSession();
    if (opened) noteDelivered(run, this.#last);
    else await storeOutcome(run, job, outcome);
  }

  /** @throws {Error} when the user may have typed here. The turn is then given up, for a new window to take. */
  #keepDraft(): void {
    if (!this.options.screen?.mayHoldDraft()) return;
    this.#latest!.job.warnings.push("this conversation's window may hold unsent typing, so a new window was opened");
    this.#latest!.giveUp();
    throw new Error("the window may hold a draft");
  }

  /** Leaves this window to the user. The turns that are queued here follow the one that has left. */
  #leaveWindow(): void {
    this.#isReplaced = true;
    this.#change((conversation) => {
      if (conversation.window?.id === this.own.id) conversation.window = undefined;
    });
    for (const runner of this.#turns.values()) runner.giveUp();
  }

  /** Marks this worker as closed to new turns. Without `force`, it returns false instead while a message waits. */
  #stopTakingTurns(force = false): boolean {
    let hasMessages = false;
    this.#change((conversation) => {
      hasMessages = !force && this.own.messageFiles().length > 0;
      if (!hasMessages && conversation.window?.id === this.own.id) conversation.window = undefined;
    });
    if (!hasMessages && this.options.screen) this.own.note({ hasWindow: false });
    return !hasMessages;
  }

  #change(change: (conversation: Conversation) => void): boolean {
    return attempt(() => changeConversation(this.own.conversation, change)) !== undefined;
  }

  #isBusy(): boolean {
    return this.#turns.size > 0 || this.#session.isBusy();
  }

  /** Stops the turn that is under way, whoever began it, and ends the queued runs. False if the window was idle. */
  async #interrupt(reopens?: boolean): Promise<boolean> {
    if (!this.#isBusy()) return false;
    const stopping = this.#session.interrupt(reopens ? attempt(() => this.#planReopening()) : undefined);
    for (const runner of this.#turns.values()) runner.abort(new Interruption(), stopping);
    // The wait for the user must restart, because the agent that it watches is about to exit.
    this.#waitForUser.abort();
    await stopping;
    return true;
  }

  /** The launch that shows the conversation in the agent's interface again. Stopping matters more, so it may fail. */
  #planReopening(): LaunchPlan | undefined {
    const conversation = readConversation(this.own.conversation);
    if (this.#latest?.job.driver !== "interface" || !conversation?.session) return undefined;
    const { job, run, api } = this.#latest;
    const route = { ...job.route, resume: resumptionOf(conversation), fork: false };
    const opening = { ...job, api, route, handoff: undefined, materialStart: undefined, attachments: [] };
    const start = { folder: this.own.record.folder, takesOver: true, handle: run.record.handle };
    return this.#withTerminal(planJob(opening, start, this.host));
  }

  #handle(message: Message): Ack | Promise<Ack> {
    switch (message.type) {
      case "is-busy":
        return {
          accepted: true,
          busy: this.#isBusy(),
          agentWorks: this.#session.isBusy() || this.#session.isLoading?.(),
        };
      case "interrupt-window":
        return this.#interrupt(message.reopens).then((busy) => ({ accepted: true, busy }));
      case "close":
        if (this.#isBusy() || !this.#stopTakingTurns()) return { accepted: false, busy: true };
        this.stop("SIGHUP");
        return new Promise(() => {});
      case "turn": {
        // The job, with its request and keys, leaves the disk at once, however long the turn must wait.
        const folder = this.first.folder.beside(message.run);
        const [run, job] = [folder.open(), folder.read("job")];
        if (!run || !job || !folder.claimJob()) return { accepted: false };
        if (message.interrupts) this.#interrupt();
        this.#take(run, job);
        return { accepted: true };
      }
      default: {
        const run = this.first.folder.beside(message.run).open();
        // The run can have been passed on while the message was on its way.
        const isPassedOn = run && (run.folder.has("job") || Worker.of(run).id !== this.own.id);
        if (isPassedOn && message.type !== "answer") requestStop(run, message.type);
        return this.#turns.get(run?.record.steers ?? message.run)?.handle(message) ?? { accepted: false };
      }
    }
  }

  #touchFiles(): void {
    const { path, events, scratch } = this.own.record.folder;
    for (const file of [path, events, scratch, ...namesIn(scratch).map((name) => join(scratch, name))]) touch(file);
  }
}

/** On a full disk this tries until there is room, unless the run's command has the outcome in any case. */
async function storeOutcome({ folder, record }: Run, { inputFile }: Job, outcome: Outcome): Promise<void> {
  if (outcome.answer && inputFile) outcome.warnings = [...outcome.warnings, ...deleteInputFile(inputFile)];
  while (folder.has("run") && !folder.has("outcome")) {
    if (attempt(() => (folder.write("outcome", outcome), true)) || record.attached) return;
    folder.markFull();
    await delay(FULL_DISK_POLL_MS);
  }
}
