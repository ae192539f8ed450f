import type { Env, Host } from "../base/host.ts";
import type { Executor } from "../config/schema.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Reply } from "../turn/question.ts";

/** The functions that turn what an agent writes into turn events. */
export interface Readers<Memo = unknown> {
  /** For the stdout of a background turn. */
  output?(context: OutputContext<Memo>): OutputReader;
  /** For the agent's own interface, in a window. */
  watcher?(context: WatchContext<Memo>): Watcher;
  /** For an agent whose own interface is a client of its server, in place of `watcher`. */
  server?: ServerReader<Memo>;
  /** For a past conversation. */
  history?: HistoryReader;
  /** `history` has to start the agent, which takes too long for a list. */
  historyStartsAgent?: true;
}

/**
 * The events of a whole conversation, each turn beginning with its prompt; none when there is no transcript.
 * @throws {SummonError} when the agent's CLI has to be run for them, and that fails.
 */
export type HistoryReader = (context: HistoryContext) => Iterable<TurnEvent> | Promise<Iterable<TurnEvent>>;

/** What finds a transcript that is a file. */
export type TranscriptPlace = Pick<HistoryContext, "host" | "env" | "cwd" | "session">;

export interface HistoryContext {
  session: string;
  cwd: string;
  host: Host;
  /** The agent's environment. */
  env: Env;
  executor: Executor;
  model?: string | null;
  /** @throws {SummonError} when the agent's CLI is not installed. */
  program(): string[];
}

export interface WatchContext<Memo> {
  memo: Memo;
  /** When the agent was started; older transcript rows belong to earlier turns. */
  since: number;
}

export interface OutputContext<Memo> extends WatchContext<Memo> {
  /** Stdout is a pipe, so output can be lost if the CLI exits before flushing it. */
  piped: boolean;
  /** Reports events that no piece of stdout leads to at once. */
  emit(events: TurnEvent[]): void;
  /** Writes to the stdin that `holdsStdin` kept open. False if it is closed. */
  write(text: string): boolean;
  /** Writes `text` to the stdin that `holdsStdin` kept open, and closes it. False if it was closed already. */
  closeStdin(text?: string): boolean;
  /** Stops the processes of one program that the agent has started. */
  stopProgram(name: string): Promise<void>;
}

/** What a reader can tell an agent in mid-turn. `Session` says what each promises. */
export interface Controls {
  steer?(text: string): boolean | Promise<boolean>;
  answer?(id: string, reply: Reply): boolean;
}

/** Reads one turn of an agent's non-interactive protocol. */
export interface OutputReader extends Controls {
  /** Stdin stays open after the prompt, until this reader closes it. */
  holdsStdin?: boolean;
  /** A piece of stdout, cut anywhere. */
  output(chunk: string): TurnEvent[];
  /** Called periodically, to read what is new in the agent's own files. */
  poll?(): Iterable<TurnEvent>;
  /** The agent has exited. */
  end(): TurnEvent[];
}

/** Follows an agent's own interface for as long as it runs, through the user's turns too. Each turn ends in one `end` or `failure` event. */
export interface Watcher extends Controls {
  /** The interface draws on stderr, which must therefore be the terminal. */
  drawsOnStderr?: boolean;
  /** The input of one call of summon-stop-hook. */
  hook?(payload: unknown): TurnEvent[];
  /** Called periodically, to read what is new in the agent's own files. */
  poll?(): Iterable<TurnEvent>;
  /** Whether a turn is under way, for an agent whose own status is more reliable than its events. */
  isBusy?(): boolean | undefined;
  /** Whether the agent is still loading its session, for one that would undo a turn taken elsewhere meanwhile. */
  isLoading?(): boolean;
  /** Sends a prompt to the running agent, for an agent that has an input channel. False: it did not enter, and never will. */
  send?(handoff: string): void | Promise<boolean>;
  /** The agent names its session only with its first prompt, so `send` must not wait for that. */
  namesSessionLate?: boolean;
  /** Called when Summon's turn is over, to remove the request's text from the launch's scratch files. */
  tidy?(): void;
}

/** How to reach a server that speaks WebSocket on a Unix socket. The planned command starts that server. */
export interface ServerReader<Memo> {
  /** The path at which the socket, or a link to it, appears. */
  socket(memo: Memo): string;
  /** The command that joins its stdin and stdout to the socket, which Summon has no permission to open. */
  relay(serverArgv: string[], socket: string): string[];
  /** The command that shows a session of the server in the agent's own interface. */
  interface(serverArgv: string[], socket: string, session: string, memo: Memo): string[];
  connect(context: ServerContext<Memo>): ServerClient<Memo>;
}

export interface ServerContext<Memo> extends Pick<OutputContext<Memo>, "stopProgram"> {
  /** The command of a server that listens on a socket. */
  argv?: string[];
  memo: Memo;
  send(message: string): void;
  /** Reports events of the turn that `prompt` began. The last is an `end` or a `failure`. */
  emit(events: TurnEvent[]): void;
  /** Called with the session that the interface shows, which the user can change. */
  onSession(id: string): void;
}

/** Summon's connection to an agent's server. */
export interface ServerClient<Memo> extends Required<Controls> {
  /** Set when `open` has found that the server must be started again, with these arguments added. */
  readonly missingArgs?: string[];
  receive(message: string): void;
  /** Starts or resumes the session. Undefined after a `failure` event. */
  open(): Promise<string | undefined>;
  /** Whether the session that the interface shows can take a turn of the route that the server was started for. */
  fitsRoute(): boolean;
  /** Settles when the server has accepted or refused the turn. */
  prompt(memo: Memo): Promise<void>;
  /** Leaves the turn, and its questions, to the user. */
  unfollow(): void;
  /** Whether a turn is under way, whoever began it. */
  isBusy(): boolean;
  /** Stops that turn, with its commands. */
  interrupt(): Promise<void>;
  /** Ends the commands that still run, before the server is stopped. */
  endCommands(): Promise<void>;
}
