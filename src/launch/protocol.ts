import type { Env, Host } from "../base/host.ts";
import type { Api } from "../config/api.ts";
import type { Executor, Grant, Mode } from "../config/schema.ts";
import type { Attachment } from "../route/attachment.ts";
import type { Route } from "../route/route.ts";
import type { Readers } from "./readers.ts";
import type { AgentMachine, FolderTrust, Loan, ProjectRules } from "./trust.ts";

export type { AgentMachine };

/** What a protocol plans from. */
export interface PlanContext {
  route: Route;
  api: Api;
  host: Host;
  /** The request with its header. Without it, the interface only opens the conversation. */
  handoff?: string;
  /** Where a diff or attached text begins in `handoff`. Nothing from there on may attach a file or load a skill. */
  materialStart?: number;
  trust: FolderTrust;
  /** The images and PDFs. Each is also a private file with a plain name, at `path`, until the turn is over. */
  attached: (Attachment & { path: string })[];
  /** The configuration of the route's permission level. */
  grant: Grant;
  /** The agent's environment so far. */
  env: Env;
  /** The agent's own interface will run, not its non-interactive protocol. */
  interactive: boolean;
  /** A question, or a permission that the level does not cover, waits for the caller. `read-only` asks for no permission. */
  ask: boolean;
  /** The title of the window. */
  title: string;
  /** The agent process that has this conversation open will have exited before this launch. */
  takesOver?: boolean;
  /** The folder from which the interface driver takes JSON files, for `Watcher.hook`. */
  events: string;
  /**
   * The argv that runs summon-stop-hook, which stores its stdin in `events`.
   * @throws {SummonError} when that program is missing.
   */
  hook(): string[];
  /** The path of a private file or folder that lasts as long as the agent. */
  scratch(name: string): string;
}

/** A variable whose key an agent prefers to its own login. */
export interface ExportedKey {
  name: string;
  /** The agent may ask the user first, or choose by settings that Summon does not read. */
  uncertain?: boolean;
  /** The user told the agent not to use this key. */
  declined?: boolean;
}

/** What a protocol adds to the executor's configured command. `Memo` is the protocol's own data, which its readers receive. */
export interface Contribution<Memo> {
  memo: Memo;
  /** The session's id, where it is chosen before the launch. */
  session?: string;
  args?: string[];
  /** Replaces the arguments of the mode, the permission level, the model and the profile. Placeholders are filled. */
  configuredArgs?: string[];
  env?: Env;
  /** Scratch files to write, by path. A path with `null` is a folder. */
  files?: Record<string, string | null>;
  /** The handoff in the form that the agent reads it in, or `null` when the protocol passes it on by itself. */
  prompt?: string | null;
  /** Replaces the handoff that an open window is sent, and that the agent's record of the prompt is matched with. */
  handoff?: string;
  /** What becomes of an untrusted folder's settings: the agent starts without them, or shows its own dialog. */
  guard?: "left-out" | "dialog";
  /** The interface gets a closed pipe as its stdin, and opens the terminal by itself. */
  emptyStdin?: boolean;
  /** Needs `Protocol.trustFile`. */
  loan?: Loan;
  /** The scratch file that holds the request. */
  promptFile?: string;
  /** Configured keys to replace, for this launch. */
  overrides?:
    & Pick<Mode, "prompt" | "prompt_args">
    & Pick<Executor, "model_args" | "resume_args" | "fork_args" | "effort_args" | "attach_args" | "dir_args">;
  /** Notes for the user, shown before the run. */
  notes?: string[];
  /** Warnings that go with the result. `doctor` reports them too. */
  warnings?: string[];
}

/** One way of talking to an agent CLI. */
export interface Protocol<Memo = unknown> {
  /** The driver for both run modes. Without it, the run mode chooses the driver. */
  driver?: "acp";
  /** Its readers can follow the agent's own interface. Without that, a window shows live output. */
  hasInterface?: boolean;
  /** Why its interface cannot be followed on this machine, if it cannot. A window then shows live output. */
  lacksInterface?(machine: AgentMachine): string | undefined;
  /** Why the interface cannot take this turn, if it cannot. The window shows live output, then opens the interface. */
  interfaceObstacle?(
    turn: Pick<PlanContext, "route" | "host" | "api" | "handoff" | "materialStart"> & { attachments?: Attachment[] },
  ): string | undefined;
  /** What not every agent can do in mid-turn: take more words (`Session.steer`), or wait for a reply (`Session.answer`). */
  controls?: ("steer" | "ask")[];
  /** @throws {SummonError} when the launch must not happen. It changes nothing on the machine. */
  plan(context: PlanContext): Contribution<Memo>;
  /** Whether the agent's files show that it has no login, for a CLI that cannot be asked. */
  lacksLogin?(machine: AgentMachine): boolean;
  /** The variable that the agent would sign in with, given no env file. By default, any of `api.keys` may be. */
  exportedKey?(machine: AgentMachine & { interactive: boolean }): ExportedKey | undefined;
  /** Why the `auto` level would fail with this API, if it would. */
  autoObstacle?(api: Api): string | undefined;
  /** The arguments with which the agent's CLI runs an empty command in its sandbox, and what to do if that fails. */
  sandboxProbe?(turn: Pick<PlanContext, "route" | "host">): { args: string[]; hint: string } | undefined;
  /** Changes the agent's own state before the launch, and returns what the user should be told. */
  prepare?(memo: Memo): Promise<string[]>;
  project?: ProjectRules;
  /** Puts a loan into the agent's file, and takes it out. `grant` says whether it changed the file. */
  trustFile?: { grant(loan: Loan): Promise<boolean>; withdraw(loan: Loan): Promise<unknown> };
  readers: Readers<Memo>;
}
