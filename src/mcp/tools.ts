import english from "zod/v4/locales/en.js";
import * as z from "zod/mini";
import { SummonError } from "../base/errors.ts";
import { suggestName } from "../base/suggestion.ts";
import { PERMISSION_LEVELS, RUN_MODES } from "../config/choices.ts";
import { entryOf } from "../config/merge.ts";
import { CHIEF_RULES } from "./rules.ts";

const text = z.string().check(z.minLength(1));
const maybe = z.optional(text);

const waiting = { wait_seconds: z.optional(z.number().check(z.gte(0), z.lte(3600))) };
const offset = z.optional(z.number().check(z.gte(0), z.multipleOf(1)));
const conversation = text.check(z.describe("token, name or run id"));
const turn = {
  request: z.string(),
  task: maybe,
  skill: maybe,
  no_skill: z.optional(z.boolean()),
  run_mode: z.optional(z.enum(RUN_MODES)),
  permissions: z.optional(z.enum(PERMISSION_LEVELS)),
  model: maybe,
  timeout: maybe,
  terminal: maybe,
  name: maybe,
  attach: z.optional(z.array(text)),
  add_dir: z.optional(z.array(text)),
  diff: z.optional(z.union([z.boolean(), text])),
  ...waiting,
};
const start = {
  ...turn,
  cwd: z.optional(text.check(z.describe("the project's absolute path"))),
  worktree: z.optional(z.boolean()),
};

/** No argument names a program, or a file to write. */
export const TOOLS = {
  show: {
    description: "Lists the tasks, profiles and skills to choose from, and the runs that wait.",
    input: z.strictObject({ cwd: maybe }),
  },
  run: {
    description: `Hands a request to another agent. ${CHIEF_RULES.join(" ")} If the result has "next", do that.`,
    input: z.strictObject({ ...start, profile: maybe }),
  },
  reply: {
    description: "Continues a conversation on its route, with only the user's new words.",
    input: z.strictObject({ conversation, ...turn }),
  },
  wait: {
    description: "Collects a run, or the next page of its result.",
    input: z.strictObject({ run: text, offset, ...waiting }),
  },
  read: {
    description: "A conversation's latest answer, also one that the user refined in its window. It calls no model.",
    input: z.strictObject({ conversation, all: z.optional(z.boolean()), offset }),
  },
  cancel: { description: "Ends a run.", input: z.strictObject({ run: text }) },
  compare: {
    description: "One request to several profiles, only on the user's word. Never merge or rank the answers.",
    input: z.strictObject({ profiles: z.union([z.array(text), text]), ...start }),
  },
};

export type ToolName = keyof typeof TOOLS;
export type ToolInput<Name extends ToolName> = z.output<typeof TOOLS[Name]["input"]>;

export function toolList(): {
  name: string;
  description: string;
  inputSchema: { type: "object" };
  annotations?: object;
}[] {
  return Object.entries(TOOLS).map(([name, { description, input }]) => ({
    name,
    description,
    // Every conversation pays for this list, so it leaves out what only the check needs.
    inputSchema: JSON.parse(
      JSON.stringify(
        z.toJSONSchema(input),
        (key, value) => /^(\$schema|minLength|minimum|multipleOf|additionalProperties)$/.test(key) ? undefined : value,
      ),
    ),
    ...["show", "read"].includes(name) && { annotations: { readOnlyHint: true } },
  }));
}

/** @throws {SummonError} for an unknown tool, or arguments that do not fit it. */
export function checkInput(name: string, input: unknown): unknown {
  const tool = entryOf(TOOLS, name as ToolName);
  if (!tool) throw new SummonError("usage", `there is no tool "${name}"`, suggestName(name, Object.keys(TOOLS)));
  const result = z.safeParse(tool.input, input ?? {}, { error: english().localeError });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new SummonError("usage", problems.join("; "), `${name} takes ${Object.keys(tool.input.shape).join(", ")}`);
}
