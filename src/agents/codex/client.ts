import delay from "delay";
import { reasonOf } from "../../base/errors.ts";
import { parseJson, valueAt } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import type { ServerClient, ServerContext } from "../../launch/readers.ts";
import type { Reply } from "../../turn/question.ts";
import { settingArguments, type Settings } from "./arguments.ts";
import { Connection } from "./connection.ts";
import type { Params } from "./events.ts";
import { serverFailure } from "./failures.ts";
import type { CodexMemo } from "./launch.ts";
import { FollowedTurn, type Thread } from "./turn.ts";

const INITIALIZE = {
  clientInfo: { name: "summon", version: VERSION },
  capabilities: {
    experimentalApi: true,
    // Each comes again, whole, with its item.
    optOutNotificationMethods: [
      "item/agentMessage/delta",
      "item/commandExecution/outputDelta",
      "item/fileChange/outputDelta",
      "item/reasoning/summaryTextDelta",
      "item/reasoning/textDelta",
      "turn/diff/updated",
    ],
  },
};

const IDLE_POLL_MS = 20;

/** Summon as a client of `codex app-server`. It knows which thread is the conversation, and follows Summon's turns in it. */
export class Client implements ServerClient<CodexMemo> {
  missingArgs?: string[];
  #connection: Connection;
  #thread?: Thread;
  /** The thread that was started or resumed with the route's settings. */
  #ownThread?: string;
  /** The route's sandbox and approvals. The user can change those in the interface, so each turn states them again. */
  #level: object = {};
  #turn?: FollowedTurn;
  /** The threads that are in a turn, with that turn's id where it is known. */
  #active = new Map<string, string>();
  /** The ids of the commands that run, in any thread. */
  #commands = new Set<string>();
  #refusedSetting?: string;
  /** Settles when the thread that the user last went to is followed. */
  #switching: Promise<unknown> = Promise.resolve();

  constructor(private context: ServerContext<CodexMemo>) {
    this.#connection = new Connection(context.send, {
      onNotification: (method, params) => this.#onNotification(method, params),
      // The interface gets each request too, and the first response counts.
      onRequest: (request) => this.#turn?.onRequest(request) ?? (context.memo.window && new Promise(() => {})),
    });
  }

  /** A message as text, or parsed. */
  receive(message: unknown): void {
    this.#connection.receive(typeof message === "string" ? parseJson(message) : message);
  }

  async open(): Promise<string | undefined> {
    const { memo, emit } = this.context;
    const { method, params, approvesHooks } = memo.thread;
    try {
      await this.#connection.call("initialize", INITIALIZE);
      this.#connection.notify("initialized");
      const approvals = approvesHooks ? await this.#hookApprovals() : {};
      if (memo.window) {
        // The interface asks the server, not the thread, which hooks still need a review.
        const args = settingArguments(approvals);
        if (args.some((word) => !this.context.argv?.includes(word))) return void (this.missingArgs = args);
      }
      // On a resume Codex would go on with the goal of a turn that was stopped.
      if (method === "thread/resume") await this.#pauseGoal(params.threadId!);
      const config = { ...params.config, ...approvals };
      const { thread, model, sandbox, approvalPolicy, approvalsReviewer } = await this.#connection.call(method, {
        ...params,
        config,
      });
      if (this.#refusedSetting) throw new Error(this.#refusedSetting);
      // Codex saves a profile's name with the thread, and then cannot resume it without that profile. A policy in its place
      // drops the name and keeps the denials, which are all that a read-only profile has.
      const needsName = params.permissions && valueAt(sandbox, "type") !== "readOnly";
      const limits = needsName ? { permissions: params.permissions } : { sandboxPolicy: sandbox };
      this.#level = { ...limits, approvalPolicy, approvalsReviewer };
      if (params.permissions) await this.#setLevel(thread.id);
      if (memo.window) await this.#save(thread.id);
      this.#thread = { id: thread.id, model };
      this.context.onSession(this.#ownThread = thread.id);
      return thread.id;
    } catch (error) {
      emit([serverFailure(reasonOf(error), memo)]);
    }
  }

  fitsRoute(): boolean {
    return this.#thread?.id === this.#ownThread || Object.keys(this.context.memo.thread.params.config).length === 0;
  }

  async prompt(memo: CodexMemo): Promise<void> {
    const turn = this.#turn = new FollowedTurn(this.#connection, memo, this.context.emit);
    await this.#switching;
    if (memo.window && memo.thread.params.permissions) await this.#setLevel(this.#thread!.id);
    await turn.start(this.#thread!, { ...this.#level, model: memo.thread.params.model });
  }

  steer(text: string): boolean {
    return this.#turn?.steer(text) ?? false;
  }

  answer(id: string, reply: Reply): boolean {
    return this.#turn?.answer(id, reply) ?? false;
  }

  unfollow(): void {
    this.#turn?.abandon();
  }

  isBusy(): boolean {
    return this.#thread !== undefined && this.#active.has(this.#thread.id);
  }

  async interrupt(): Promise<void> {
    const { id } = this.#thread!;
    await this.#pauseGoal(id);
    // A turn that was just accepted is not active yet. Subagents have threads of their own.
    const threads = new Set([id, ...this.#active.keys()]);
    await Promise.all([...threads].map(async (threadId) => {
      await this.#connection.tryCall("turn/interrupt", { threadId, turnId: this.#active.get(threadId) ?? "" });
      // An interrupt leaves the turn's commands running.
      await this.#connection.tryCall("thread/backgroundTerminals/clean", { threadId });
    }));
    while (this.isBusy()) await delay(IDLE_POLL_MS);
  }

  /**
   * On Linux the sandbox makes an empty `.git` in the working folder and in /tmp for each command. It removes them on
   * SIGTERM, but an exiting server kills it, and Codex then no longer finds the AGENTS.md above that folder.
   */
  async endCommands(): Promise<void> {
    if (this.#commands.size > 0 && Deno.build.os === "linux") await this.context.stopProgram("codex-linux-sandbox");
  }

  #onNotification(method: string, params: Params): void {
    const { threadId, status, turn, thread, summary, item } = params;
    if (item.type === "commandExecution") this.#commands[method === "item/started" ? "add" : "delete"](item.id);
    // An unknown -c setting may be a mistyped restriction, and the server would only ignore it.
    if (method === "configWarning" && summary.includes("session-flags:")) this.#refusedSetting = summary;
    if (method === "thread/started") this.#follow(thread.id);
    if (method === "turn/started") this.#active.set(threadId, turn.id);
    if (method === "thread/status/changed") {
      if (status.type !== "active") this.#active.delete(threadId);
      else if (!this.#active.has(threadId)) {
        this.#active.set(threadId, "");
        this.#follow(threadId);
      }
    }
    this.#turn?.onNotification(method, params);
  }

  /** Makes a thread the conversation if the user has gone to it in the interface, as with /new, /fork or /resume. */
  #follow(threadId: string): void {
    if (!this.context.memo.window || !this.#thread) return;
    this.#switching = this.#switching.then(async () => {
      if (threadId === this.#thread!.id) return;
      const { thread } = await this.#connection.call("thread/read", { threadId });
      // Codex has threads of its own for subagents, reviews and titles.
      if (thread.ephemeral || thread.parentThreadId) return;
      await this.#save(threadId);
      // Resuming a loaded thread subscribes to its events.
      const { model } = await this.#connection.call("thread/resume", { threadId, excludeTurns: true });
      await this.#setLevel(threadId);
      this.#thread = { id: threadId, model };
      this.context.onSession(threadId);
    }).catch(() => {});
  }

  async #setLevel(threadId: string): Promise<void> {
    const { permissions } = this.context.memo.thread.params;
    if (permissions) await this.#connection.call("thread/settings/update", { threadId, permissions });
    await this.#connection.call("thread/settings/update", { threadId, ...this.#level });
  }

  /** A thread can be resumed only once it is on disk, where its first turn puts it, or else a read of its turns. */
  async #save(threadId: string): Promise<void> {
    if (await this.#connection.tryCall("thread/resume", { threadId, excludeTurns: true })) return;
    await this.#connection.call("thread/read", { threadId, includeTurns: true });
  }

  async #pauseGoal(threadId: string): Promise<void> {
    const found = await this.#connection.tryCall("thread/goal/get", { threadId });
    if (found?.goal.status === "active") await this.#connection.call("thread/goal/set", { threadId, status: "paused" });
  }

  /** Codex runs a hook without review when it is given the hash of that hook's definition. */
  async #hookApprovals(): Promise<Settings> {
    const { data } = await this.#connection.call("hooks/list", { cwds: [this.context.memo.turn.params.cwd] });
    const hooks = data.flatMap(({ hooks }) => hooks).filter(({ source }) => source === "project");
    const states = hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]);
    return hooks.length > 0 ? { "hooks.state": Object.fromEntries(states) } : {};
  }
}
