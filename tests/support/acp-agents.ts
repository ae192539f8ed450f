import { join } from "node:path";
import type { Script } from "../apis/server.ts";
import type { Box } from "./box.ts";
import { admitAgents, AGENTS, KEY, startApi } from "./real-agents.ts";

interface AcpAgent {
  /** The variables and files, below HOME, that point the agent at a scripted API. */
  env?(url: string): Record<string, string>;
  files?(url: string): Record<string, unknown>;
  write(path: string): { name: string; input: unknown };
}

const MODEL = "scripted-model";
const writeTool = (name: string) => (path: string) => ({ name, input: { path, content: "written" } });

/** The shipped ACP agents that take a scripted API, by profile. */
export const ACP_AGENTS: Record<string, AcpAgent> = {
  cline: {
    env: () => ({
      CLINE_API_KEY: KEY,
      CLINE_PROVIDER: "openai-compatible",
      CLINE_MODEL: MODEL,
      CLINE_TELEMETRY_DISABLED: "1",
      CLINE_NO_AUTO_UPDATE: "1",
    }),
    files: (url) => ({
      ".cline/data/settings/providers.json": {
        version: 1,
        lastUsedProvider: "openai-compatible",
        providers: {
          "openai-compatible": {
            settings: { provider: "openai-compatible", apiKey: KEY, model: MODEL, baseUrl: `${url}/v1` },
            updatedAt: "2026-01-01T00:00:00.000Z",
            tokenSource: "manual",
          },
        },
      },
    }),
    write: (path) => ({
      name: "apply_patch",
      input: { input: `*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch` },
    }),
  },
  droid: {
    env: () => ({
      FACTORY_API_KEY: "fk-made-up",
      FACTORY_DROID_AUTO_UPDATE_ENABLED: "false",
      OTEL_SDK_DISABLED: "true",
    }),
    files: (url) => ({
      ".factory/settings.json": {
        cloudSessionSync: false,
        sessionDefaultSettings: { model: "custom:scripted-0" },
        customModels: [{
          id: "custom:scripted-0",
          model: MODEL,
          displayName: "scripted",
          baseUrl: `${url}/v1`,
          apiKey: KEY,
          provider: "generic-chat-completion-api",
        }],
      },
    }),
    write: (file_path) => ({ name: "Create", input: { file_path, content: "written" } }),
  },
  goose: {
    env: (url) => ({
      GOOSE_PROVIDER: "openai",
      GOOSE_MODEL: MODEL,
      OPENAI_HOST: url,
      OPENAI_API_KEY: KEY,
      GOOSE_DISABLE_KEYRING: "1",
      GOOSE_TELEMETRY_OFF: "1",
    }),
    write: writeTool("write"),
  },
  kimi: {
    env: (url) => ({
      KIMI_MODEL_NAME: MODEL,
      KIMI_MODEL_API_KEY: KEY,
      KIMI_MODEL_BASE_URL: `${url}/v1`,
      KIMI_MODEL_PROVIDER_TYPE: "openai",
      KIMI_DISABLE_TELEMETRY: "1",
    }),
    write: writeTool("Write"),
  },
  nanocoder: {
    env: (url) => ({
      NANOCODER_PROVIDERS: JSON.stringify([{ name: "scripted", baseUrl: `${url}/v1`, apiKey: KEY, models: [MODEL] }]),
    }),
    write: writeTool("write_file"),
  },
  kilo: {
    env: (url) => ({
      KILO_CONFIG_CONTENT: JSON.stringify({
        model: `scripted/${MODEL}`,
        enabled_providers: ["scripted"],
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { [MODEL]: { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
      }),
      KILO_TELEMETRY_LEVEL: "off",
      KILO_DISABLE_AUTOUPDATE: "1",
      KILO_DISABLE_MODELS_FETCH: "1",
    }),
    write: AGENTS.opencode.write,
  },
  reasonix: {
    env: () => ({ DO_NOT_TRACK: "1" }),
    files: (url) => ({
      ".reasonix/config.toml":
        `default_model = "scripted"\n[[providers]]\nname = "scripted"\nkind = "openai"\nbase_url = "${url}/v1"\nmodel = "${MODEL}"\napi_key_env = "SCRIPTED_KEY"\n`,
      ".reasonix/.env": `SCRIPTED_KEY=${KEY}\n`,
    }),
    write: writeTool("write_file"),
  },
};

/** Makes a shipped ACP agent the box's default profile, with a new scripted API. */
export function useAcpAgent(box: Box, name: string, script: Script) {
  const { env, files } = ACP_AGENTS[name];
  const api = startApi(box, script);
  admitAgents(box);
  Object.assign(box.env, env?.(api.url));
  for (const [file, content] of Object.entries(files?.(api.url) ?? {})) box.write(join(box.home, file), content);
  box.configure({ defaults: { profile: name, run_mode: "background", timeout: "60s" } });
  return api;
}
