import guardText from "./guard.js" with { type: "text" };
import extensionText from "./extension.js" with { type: "text" };
import { SummonError } from "../../base/errors.ts";
import type { PlanContext, Protocol } from "../../launch/protocol.ts";
import { writeGuardFile, writeLimitsOf } from "../common/write-limits.ts";
import type { PiMemo } from "./footprint.ts";
import { readHistory } from "./history.ts";
import { readOutput } from "./output.ts";
import { guardFolder, project } from "./project.ts";
import { watchInterface } from "./watcher.ts";

const PROVIDER = "summon";

/** pi: its RPC mode in the background. In a window, an extension for that launch sends the prompts and reports the events. */
export const protocol: Protocol<PiMemo> = {
  hasInterface: true,
  project,
  controls: ["steer"],
  plan(launch) {
    const { api, attached, events, handoff, interactive, scratch } = launch;
    const provider = api.file || api.url ? providerFor(launch) : undefined;
    const promptFile = interactive ? scratch("prompt.json") : undefined;
    const images = attached.map(({ mime, data }) => ({ type: "image", mimeType: mime, data }));
    const commands = [{ type: "get_state" }, { type: "prompt", message: handoff, images }];
    const folder = guardFolder(launch);
    return {
      ...folder,
      args: ["--extension", scratch("summon.js"), ...folder.args ?? []],
      files: {
        [scratch("summon.js")]: extensionText,
        [scratch("launch.json")]: JSON.stringify({ provider, promptFile, events, limits: writeLimitsOf(launch) }),
        [scratch("guard.js")]: guardText,
        ...writeGuardFile(launch),
        ...promptFile && handoff !== undefined &&
          { [promptFile]: JSON.stringify({ content: [{ type: "text", text: handoff }, ...images] }) },
      },
      prompt: interactive ? null : commands.map((command) => `${JSON.stringify(command)}\n`).join(""),
      promptFile,
      overrides: provider && { model_args: ["--provider", PROVIDER, "--model", provider.models[0].id] },
      memo: { promptFile },
    };
  },
  readers: {
    output: readOutput,
    watcher: watchInterface,
    history: readHistory,
  },
};

/** The profile's API, as the extension registers it. pi has no flag or variable for an address. */
function providerFor({ route, api, env }: PlanContext): { models: { id: string }[] } {
  const id = route.model.value ?? api.variables.OPENAI_MODEL;
  if (!id) {
    const hint = `give profile "${route.profile.value}" a "model", or pass --model`;
    throw new SummonError("usage", "pi needs a model for a custom API", hint);
  }
  // The sizes are those that pi assumes for a model in its own models.json.
  const model = {
    id,
    name: id,
    // pi ignores an effort for a model that does not reason.
    reasoning: route.effort.value !== null,
    input: ["text", "image"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 128_000,
    maxTokens: 16_384,
  };
  const baseUrl = env.OPENAI_BASE_URL || "https://api.openai.com/v1";
  const provider = { name: PROVIDER, api: "openai-completions", baseUrl, apiKey: "$OPENAI_API_KEY", models: [model] };
  return provider;
}
