// The first rows of the table in commands.ts. They stand apart so that a usual run need not load the others.
import { reply, run } from "../commands/run.ts";
import type { Command } from "./arguments.ts";
import { ASK, LAST, SESSION, TURN, WORKTREE } from "./flags.ts";

export const TURN_COMMANDS: Record<string, Command> = {
  run: {
    purpose: "hand a request to an agent",
    words: ["[TEXT]"],
    flags: {
      ...TURN,
      ...ASK,
      ...WORKTREE,
      ...SESSION,
      resume: { value: "TOKEN", takes: "anything", help: "continue a conversation on a route that is chosen anew" },
    },
    example: "-p deepseek --name tour 'Explain this project.'",
    load: () => Promise.resolve(run),
  },
  reply: {
    purpose: "continue a conversation, in its window if that is open",
    words: ["CONVERSATION", "[TEXT]"],
    flags: {
      ...LAST,
      ...TURN,
      ...ASK,
      steer: { help: "put the words into the running turn, and get its answer" },
      interrupt: { help: "stop the running turn and its commands first" },
      fork: { help: "go on in a copy, and leave the conversation as it is" },
    },
    example: "tour 'Now the tests.'",
    load: () => Promise.resolve(reply),
  },
};
