import type * as acp from "@agentclientprotocol/sdk";
import delay from "delay";
import { SummonError } from "../../base/errors.ts";
import { SKILL_NAME } from "../../base/host.ts";
import { objectAt, parseJson, valueAt } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import type { AgentCommand, SessionFolder } from "../../launch/command.ts";
import { LineSplitter } from "../../os/lines.ts";
import type { Exit } from "../../turn/events.ts";
import { AgentProcess, SIGNAL_LAG_MS } from "../agent-process.ts";

/** Some agents go on replaying a conversation after they have said that it is loaded. */
const REPLAY_QUIET_MS = 200;
const EXIT_GRACE_MS = 1000;

export interface AcpListener {
  update(update: unknown): void;
  permission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
}

/** The agent's process ended before it answered a request. */
export class AgentGone extends Error {
  constructor(readonly exit: Exit) {
    super(`the agent exited with code ${exit.code}`);
  }
}

/** One process of an ACP agent, with one session. */
export class AcpConnection {
  readonly agent: AgentProcess;
  session?: string;
  abilities: acp.AgentCapabilities = {};
  #exit: Promise<Exit>;
  #peer: Promise<{ connection: acp.ClientConnection; version: number }>;
  #overflow = Promise.withResolvers<never>();
  #updates = 0;

  /** @throws {SummonError} when the agent cannot be started. */
  constructor(
    private command: Pick<AgentCommand, "argv" | "env" | "cwd">,
    folder: Pick<SessionFolder, "id" | "path">,
    listener: AcpListener,
  ) {
    const { argv, env, cwd } = command;
    const agent = this.agent = new AgentProcess({ argv, env, cwd, stdin: "" }, folder);
    let inbox!: ReadableStreamDefaultController<acp.AnyMessage>;
    const readable = new ReadableStream<acp.AnyMessage>({ start: (controller) => void (inbox = controller) });
    const writable = new WritableStream<acp.AnyMessage>({
      write: (message) => agent.write(`${JSON.stringify(message)}\n`),
    });
    const lines = new LineSplitter();
    // Updates go past the SDK, so that they keep their order and one of an unknown shape is skipped in silence, as a banner is.
    const route = (line: string): void => {
      const message = line.trimStart().startsWith("{") ? objectAt(parseJson(line)) : {};
      if (message.jsonrpc !== "2.0") return;
      if ("id" in message) return inbox.enqueue(message as acp.AnyMessage);
      const session = valueAt(message, "params", "sessionId");
      if (message.method !== "session/update" || session !== this.session) return;
      this.#updates++;
      listener.update(valueAt(message, "params", "update"));
    };
    this.#overflow.promise.catch(() => {});
    this.#exit = agent.follow((stream, text) => {
      try {
        if (stream === "stdout") lines.push(text).forEach(route);
      } catch (error) {
        this.#overflow.reject(error);
      }
    });
    // The agent is starting meanwhile.
    this.#peer = import("./sdk.ts").then(({ client, PROTOCOL_VERSION }) => ({
      version: PROTOCOL_VERSION,
      connection: client({ name: SKILL_NAME })
        .onRequest("session/request_permission", ({ params }) => listener.permission(params))
        .connect({ readable, writable }),
    }));
  }

  get canContinue(): boolean {
    return Boolean(this.abilities.loadSession || this.abilities.sessionCapabilities?.resume);
  }

  /** @throws {Error} with the agent's error, or `AgentGone`. */
  async request<Response>(method: string, params: object): Promise<Response> {
    const gone = this.#exit.then(async (exit) => {
      // Its last answer may still be on its way through the SDK.
      await delay(SIGNAL_LAG_MS);
      throw new AgentGone(exit);
    });
    return await Promise.race([
      (await this.#peer).connection.agent.request<Response>(method, params),
      gone,
      this.#overflow.promise,
    ]);
  }

  /** Summon offers no file system and no terminal: the agent uses its own. */
  async shakeHands(): Promise<void> {
    const { version } = await this.#peer;
    const hello = {
      protocolVersion: version,
      clientCapabilities: {},
      clientInfo: { name: SKILL_NAME, version: VERSION },
    };
    const { protocolVersion, agentCapabilities } = await this.request<acp.InitializeResponse>("initialize", hello);
    if (protocolVersion !== version) {
      throw new SummonError(
        "unsupported",
        `the agent speaks ACP version ${protocolVersion}, and Summon version ${version}`,
      );
    }
    this.abilities = agentCapabilities ?? {};
  }

  /**
   * Starts a session, or takes one up again. With `replay`, the agent tells the whole conversation first.
   * @throws {SummonError} when it cannot take one up.
   */
  async open(sessionId?: string, { replay = false, addDirs = [] as string[] } = {}): Promise<acp.LoadSessionResponse> {
    const { loadSession, sessionCapabilities } = this.abilities;
    const more = addDirs.length > 0 && sessionCapabilities?.additionalDirectories && { additionalDirectories: addDirs };
    const params = { cwd: this.command.cwd, mcpServers: [], ...more };
    if (!sessionId) {
      const made = await this.request<acp.NewSessionResponse>("session/new", params);
      this.session = made.sessionId;
      return made;
    }
    this.session = sessionId;
    if (sessionCapabilities?.resume && !replay) {
      return await this.request("session/resume", { ...params, sessionId }) ?? {};
    }
    if (!loadSession) throw cannotLoad();
    const loaded = await this.request<acp.LoadSessionResponse | null>("session/load", { ...params, sessionId });
    for (let seen = -1; seen !== this.#updates; await delay(REPLAY_QUIET_MS)) seen = this.#updates;
    return loaded ?? {};
  }

  async cancel(): Promise<void> {
    if (this.session) await (await this.#peer).connection.agent.notify("session/cancel", { sessionId: this.session });
  }

  /** The end of its stdin lets an agent save its session and exit. One that stays is ended. */
  async close(): Promise<void> {
    this.agent.closeStdin();
    await Promise.race([this.#exit, delay(EXIT_GRACE_MS)]);
    if (this.agent.pid !== undefined) await this.agent.endTree();
  }
}

export function cannotLoad(): SummonError {
  return new SummonError(
    "unsupported",
    "the agent cannot load an earlier conversation",
    "it can take a reply only in its open window, with the same settings",
  );
}
