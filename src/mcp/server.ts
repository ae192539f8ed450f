import type { Server as McpServer, ServerContext } from "@modelcontextprotocol/server";
import { fileURLToPath } from "node:url";
import { asSummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { VERSION } from "../base/version.ts";
import { withCallersDepth } from "../service/guarded.ts";
import type { RunEvent } from "../service/listener.ts";
import { CALLS } from "./calls.ts";
import { errorReply, type Reply } from "./results.ts";
import { RULES } from "./rules.ts";
import { Server, serveStdio } from "./sdk.ts";
import { checkInput, toolList, type ToolName } from "./tools.ts";
import { StdioChannel } from "./transport.ts";

const HEARTBEAT_MS = 5000;
const ROOTS_PATIENCE_MS = 5000;

/** Serves the tools on stdio until the client goes. */
export async function serveMcp(pageBytes: number, started: Host): Promise<void> {
  const host = await withCallersDepth(started);
  const channel = new StdioChannel();
  const makeServer = (): McpServer => {
    const instructions = RULES.map((rule) => `- ${rule}`).join("\n");
    const server = new Server({ name: "summon", version: VERSION }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler("tools/list", () => ({ tools: toolList() }));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq: request }) => {
      const progress = new CallProgress(request);
      const context = {
        host,
        pageBytes,
        signal: request.signal,
        notices: progress.notices,
        notify: progress.notify,
        root: () => firstRoot(server),
      };
      const call = async (): Promise<Reply> => {
        const input = checkInput(params.name, params.arguments);
        return await CALLS[params.name as ToolName](input as never, context);
      };
      const { result, delivers } = await call().catch((error) => errorReply(asSummonError(error))).finally(() =>
        progress.stop()
      );
      if (delivers && !request.signal.aborted) channel.deliverWith(request.id, delivers);
      return result;
    });
    return server;
  };
  serveStdio(makeServer, { transport: channel });
  await channel.ended;
}

async function firstRoot(server: McpServer): Promise<string | undefined> {
  if (!server.getClientCapabilities()?.roots) return undefined;
  const listed = await server.listRoots(undefined, { timeout: ROOTS_PATIENCE_MS }).catch(() => undefined);
  const uri = listed?.roots.find(({ uri }) => uri.startsWith("file:"))?.uri;
  return uri && fileURLToPath(uri);
}

/** Tells a client that asked for it what the run is doing, at each change and every few seconds. */
class CallProgress {
  readonly notices: string[] = [];
  #activity = "starting";
  #count = 0;
  #timer = setInterval(() => this.#send(), HEARTBEAT_MS);

  constructor(private request: ServerContext["mcpReq"]) {}

  notify = (event: RunEvent): void => {
    if (event.type === "note") return void this.notices.push(event.text);
    const activity = `run ${event.record.id}: ${event.type === "progress" ? event.progress.activity : "starting"}`;
    if (activity === this.#activity) return;
    this.#activity = activity;
    this.#send();
  };

  stop(): void {
    clearInterval(this.#timer);
  }

  #send(): void {
    const progressToken = this.request._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++this.#count, message: this.#activity };
    this.request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}
