// Every command, with its flags and its help. The parser and the help are both made from this table.
import { callerNames } from "../../service/settings/connect.ts";
import {
  API,
  ASK,
  DRY_RUN,
  type Flags,
  JSON_FLAG,
  LAST,
  LOOKUP,
  ONLY,
  OTHER_CONVERSATION,
  OUTPUT,
  PAGES,
  PROJECT,
  SELECTION,
  SESSION,
  TURN,
  VOLUME,
  WAITING,
  without,
  WORKTREE,
} from "./flags.ts";

/** A command takes its words, then its flags in camel case, then the host, and returns its exit code. */
type Handler = (...args: never[]) => number | Promise<number>;

export interface Command {
  purpose: string;
  /** The names of its positional arguments. The last ones may be in brackets, and are undefined when left out. */
  words?: string[];
  flags: Flags;
  /** What follows the command's name in the help's example. */
  example?: string;
  /** Imports the command's function. */
  load(): Promise<Handler>;
}

const CALLERS = callerNames();

/** The commands, under the headings of the help. */
export const COMMAND_GROUPS: Record<string, Record<string, Command>> = {
  "Ask an agent": {
    run: {
      purpose: "hand a request to an agent",
      words: ["[TEXT]"],
      flags: {
        ...TURN,
        ...ASK,
        ...WORKTREE,
        ...SESSION,
        ...OTHER_CONVERSATION,
        resume: { value: "TOKEN", takes: "anything", help: "continue a conversation, as `reply` does" },
      },
      example: "-p deepseek --name tour 'Explain this project.'",
      load: async () => (await import("../commands/run.ts")).run,
    },
    reply: {
      purpose: "continue a conversation; -p moves it to another agent",
      words: ["CONVERSATION", "[TEXT]"],
      flags: {
        ...LAST,
        ...TURN,
        ...ASK,
        steer: { help: "send the message into the running turn, and get that turn's answer" },
        interrupt: { help: "stop the running turn and its commands first" },
        fork: { help: "continue in a new conversation, and leave this one as it is" },
      },
      example: "tour 'Now the tests.'",
      load: async () => (await import("../commands/run.ts")).reply,
    },
    compare: {
      purpose: "give one request to several profiles at once",
      words: ["[TEXT]"],
      flags: {
        profiles: { value: "A,B,C", help: "the profiles to ask" },
        ...without(TURN, "profile"),
        ...OTHER_CONVERSATION,
        ...WORKTREE,
      },
      example: "--profiles deepseek,zai 'Why is the build slow?'",
      load: async () => (await import("../commands/compare.ts")).compare,
    },
  },
  "Follow its work": {
    wait: {
      purpose: "wait for a run to end, and print its answer",
      words: ["RUN"],
      flags: {
        any: { help: "with several runs, as A,B,C, return when the first ends" },
        ...LOOKUP,
        ...WAITING,
      },
      example: "3f9a1c07b2de --for 5m --output answer.md",
      load: async () => (await import("../commands/wait.ts")).wait,
    },
    log: {
      purpose: "show the steps of the running turn, or of the latest",
      words: ["CONVERSATION"],
      flags: {
        ...LOOKUP,
        follow: { short: "f", help: "keep printing until the turn ends" },
        json: { help: "print one JSON object a line" },
      },
      example: "tour --follow",
      load: async () => (await import("../commands/log.ts")).log,
    },
    answer: {
      purpose: "answer the agent's question, and wait for its result",
      words: ["RUN"],
      flags: {
        ...LOOKUP,
        allow: { help: "grant the permission, for this one call" },
        deny: { help: "refuse the permission, or leave the question unanswered" },
        message: {
          ...TURN.message,
          list: "texts",
          help: "the answer, once for each question; with --deny, the reason",
        },
        question: {
          value: "ID",
          help: "the question to answer; --allow needs it for a steer, and after a run's first question",
        },
        ...WAITING,
      },
      example: "3f9a1c07b2de --question 1 --allow",
      load: async () => (await import("../commands/answer.ts")).answer,
    },
    status: {
      purpose: "show which runs need you, have ended or are working",
      words: ["[CONVERSATION]"],
      flags: { ...LOOKUP, ...JSON_FLAG },
      example: "tour",
      load: async () => (await import("../commands/status.ts")).status,
    },
    cancel: {
      purpose: "stop a background agent, or stop waiting for one in a window",
      words: ["RUN"],
      flags: { ...LOOKUP, interrupt: { help: "also stop the turn in a window, with its commands; the window stays" } },
      example: "3f9a1c07b2de",
      load: async () => (await import("../commands/cancel.ts")).cancel,
    },
    read: {
      purpose: "print a conversation's latest answer, with no model call",
      words: ["CONVERSATION"],
      flags: {
        ...LOOKUP,
        all: { help: "print every request and answer" },
        turn: { value: "N", help: "print only these turns, such as 3 or 2,5-7" },
        ...OUTPUT,
        ...PAGES,
        ...VOLUME,
        ...JSON_FLAG,
      },
      example: "tour --all",
      load: async () => (await import("../commands/read.ts")).read,
    },
  },
  "Find a conversation": {
    list: {
      purpose: "list this project's conversations, newest first",
      flags: { all: { help: "list those of every project" }, ...PROJECT, ...JSON_FLAG },
      example: "--all",
      load: async () => (await import("../commands/list.ts")).list,
    },
    open: {
      purpose: "open a conversation in a window, without sending anything",
      words: ["[CONVERSATION]"],
      flags: { ...LAST, ...SESSION, ...without(SELECTION, "run-mode", "background"), name: TURN.name, ...JSON_FLAG },
      example: "tour",
      load: async () => (await import("../commands/open.ts")).open,
    },
    close: {
      purpose: "close a conversation's idle window",
      words: ["[CONVERSATION]"],
      flags: { ...LOOKUP, all: { help: "close every idle window" }, ...JSON_FLAG },
      example: "tour",
      load: async () => (await import("../commands/close.ts")).close,
    },
    forget: {
      purpose: "remove a conversation from Summon; the agent keeps its transcript",
      words: ["CONVERSATION"],
      flags: LOOKUP,
      example: "tour",
      load: async () => (await import("../commands/forget.ts")).forget,
    },
  },
  "Accept its changes": {
    diff: {
      purpose: "print what the agent changed in its copy, as a patch",
      words: ["CONVERSATION"],
      flags: { ...LOOKUP, ...ONLY, stat: { help: "only list the files, with the size of each change" }, ...JSON_FLAG },
      example: "3f9a1c07b2de --stat",
      load: async () => (await import("../commands/apply.ts")).diff,
    },
    apply: {
      purpose: "bring the work in a copy into the project, or into a new branch",
      words: ["CONVERSATION"],
      flags: {
        ...LOOKUP,
        ...DRY_RUN,
        ...ONLY,
        branch: { value: "NAME", help: "make a new branch with the work, and change no file" },
        discard: { help: "apply nothing; the copy is kept for 7 days" },
        undo: { help: "undo the last apply or discard; the work returns to the copy" },
        ...JSON_FLAG,
      },
      example: "3f9a1c07b2de",
      load: async () => (await import("../commands/apply.ts")).apply,
    },
  },
  "Set up and check": {
    install: {
      purpose: "install or upgrade from this copy, then set up and check",
      flags: {
        connect: {
          value: "CALLER",
          list: "connect",
          help: "also connect this agent, with --auto-route, --allow and --mcp; repeat it for more",
        },
        ...DRY_RUN,
      },
      example: `--connect ${CALLERS[0]}`,
      load: async () => (await import("../commands/install.ts")).install,
    },
    uninstall: {
      purpose: "remove Summon; settings, keys and worktrees stay",
      flags: {},
      load: async () => (await import("../commands/install.ts")).uninstall,
    },
    setup: {
      purpose: "record where agent CLIs, skills and terminals are",
      flags: JSON_FLAG,
      load: async () => (await import("../commands/setup.ts")).setup,
    },
    doctor: {
      purpose: "check that a run can work, and say how to fix what cannot",
      flags: { ...SELECTION, live: { help: "also send one tiny real request" }, ...JSON_FLAG },
      example: "--profile deepseek --live",
      load: async () => (await import("../commands/doctor.ts")).doctor,
    },
    show: {
      purpose: "list tasks, profiles and skills, and what a run would use",
      flags: { ...SELECTION, brief: { help: "only the tasks, profiles and skills, in short" }, ...JSON_FLAG },
      example: "--profile deepseek",
      load: async () => (await import("../commands/show.ts")).show,
    },
    completion: {
      purpose: "print Tab completion for bash, zsh, fish or powershell",
      words: ["SHELL"],
      flags: {},
      example: "zsh",
      load: async () => (await import("../commands/completion.ts")).completion,
    },
  },
  "Change settings": {
    "profile add": {
      purpose: "add a profile for another API, with its key file",
      words: ["NAME"],
      flags: {
        preset: { value: "NAME", help: "a provider from `summon profile presets`" },
        region: { value: "NAME", help: "another region or plan of that provider, such as cn" },
        from: { value: "FILE", help: "take the address, key and models from a settings.json or an env file" },
        executor: { value: "NAME", help: "the agent" },
        ...API,
        default: { help: "make it the default profile" },
      },
      example: "deepseek --preset deepseek",
      load: async () => (await import("../commands/profile.ts")).add,
    },
    "profile set": {
      purpose: "change a profile's address, model or key",
      words: ["NAME"],
      flags: API,
      example: "deepseek --key-stdin",
      load: async () => (await import("../commands/profile.ts")).set,
    },
    "profile remove": {
      purpose: "remove a profile and its key file",
      words: ["NAME"],
      flags: {},
      example: "deepseek",
      load: async () => (await import("../commands/profile.ts")).remove,
    },
    "profile list": {
      purpose: "list the profiles, and whether each can run",
      flags: JSON_FLAG,
      load: async () => (await import("../commands/profile.ts")).list,
    },
    "profile presets": {
      purpose: "list the providers that `profile add` knows",
      flags: JSON_FLAG,
      load: async () => (await import("../commands/profile.ts")).presets,
    },
    "config list": {
      purpose: "list the defaults, and the settings that you have changed",
      flags: JSON_FLAG,
      load: async () => (await import("../commands/config.ts")).list,
    },
    "config get": {
      purpose: "print a setting",
      words: ["KEY"],
      flags: {},
      example: "defaults.run_mode",
      load: async () => (await import("../commands/config.ts")).get,
    },
    "config set": {
      purpose: "change a setting; a value is JSON, or else text",
      words: ["KEY", "VALUE"],
      flags: {},
      example: "tasks.writing.skill content-writing",
      load: async () => (await import("../commands/config.ts")).set,
    },
    "config unset": {
      purpose: "remove a setting from your own file",
      words: ["KEY"],
      flags: {},
      example: "defaults.timeout",
      load: async () => (await import("../commands/config.ts")).unset,
    },
    trust: {
      purpose: "let a folder's own hooks, MCP servers and plugins run",
      words: ["[FOLDER]"],
      flags: { remove: { help: "take that trust back" }, ...JSON_FLAG },
      example: "~/code/shop",
      load: async () => (await import("../commands/trust.ts")).trust,
    },
  },
  "Call Summon from an agent": {
    connect: {
      purpose: `set up an agent to call Summon, or show its state; CALLER is one of ${CALLERS.join(", ")}`,
      words: ["CALLER"],
      flags: {
        "auto-route": { help: "let that agent delegate tasks such as writing by itself" },
        allow: { help: "let that agent run Summon without asking you each time" },
        mcp: { help: "give that agent Summon's MCP tools" },
        remove: { help: "undo the flags that you name, or all of them" },
        ...DRY_RUN,
      },
      example: `${CALLERS[0]} --auto-route --allow`,
      load: async () => (await import("../commands/connect.ts")).connect,
    },
    mcp: {
      purpose: "serve these commands as MCP tools on stdio",
      flags: {
        "page-bytes": { value: "SIZE", help: "a longer result comes in pages of this size" },
        "wait-seconds": { value: "N", help: "how long a call waits for an answer; keep it under the caller's limit" },
      },
      example: "--page-bytes 30000",
      load: async () => (await import("../commands/mcp.ts")).mcp,
    },
    "agents-md": {
      purpose: "print the instructions that `connect --auto-route` adds",
      flags: {},
      load: async () => (await import("../commands/agents-md.ts")).agentsMd,
    },
  },
};

/** Every command, by its name of one or two words. */
export const COMMANDS: Record<string, Command> = Object.assign({}, ...Object.values(COMMAND_GROUPS));
