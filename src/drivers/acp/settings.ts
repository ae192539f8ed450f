import type * as acp from "@agentclientprotocol/sdk";
import { basename } from "node:path";
import { reasonOf, SummonError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import type { PermissionLevel } from "../../config/choices.ts";
import type { Attachment } from "../../route/attachment.ts";
import { type AcpConnection, AgentGone } from "./connection.ts";

/** What the ACP driver needs of a route. It is the memo of the `acp` protocol. */
export interface AcpMemo {
  level: PermissionLevel;
  /** The agent's own mode for that level, and its session's options. */
  mode?: string;
  options?: Env;
  /** How the errors begin that it words as a reply. */
  errorStarts?: string[];
  /** The kinds of the tools for which it states none, by the first word of their title. */
  toolKinds?: Env;
  /** The model, unless an argument or a variable chooses it. */
  model?: string;
  session?: string;
  addDirs: string[];
  attachments: (Attachment & { path: string })[];
}

/** Sets the mode and the model, by the session's options or else by the older methods. Neither is ever left out. */
export async function configureSession(
  connection: AcpConnection,
  opened: acp.LoadSessionResponse,
  { mode, model, options = {} }: AcpMemo,
): Promise<void> {
  const set = (what: string, method: string, params: object): Promise<unknown> =>
    connection.request(method, { sessionId: connection.session, ...params }).catch((error) => {
      throw error instanceof AgentGone
        ? error
        : new SummonError("unsupported", `the agent does not take ${what}: ${reasonOf(error)}`);
    });
  for (const [kind, value] of Object.entries({ mode, model })) {
    if (!value) continue;
    const offered = opened.configOptions ?? [];
    const configId = (offered.find(({ id }) => id === kind) ?? offered.find(({ category }) => category === kind))?.id;
    const what = `the ${kind} "${value}"`;
    await (configId
      ? set(what, "session/set_config_option", { configId, value })
      : set(what, `session/set_${kind}`, { [`${kind}Id`]: value }));
  }
  for (const [configId, value] of Object.entries(options)) {
    await set(`"${value}" for ${configId}`, "session/set_config_option", { configId, value });
  }
}

/**
 * A prompt with its attachments.
 * @throws {SummonError} for one that the agent says it cannot take.
 */
export function promptBlocks(
  text: string,
  attachments: AcpMemo["attachments"],
  { promptCapabilities }: acp.AgentCapabilities,
): acp.ContentBlock[] {
  return [
    { type: "text", text },
    ...attachments.map(({ name, kind, mime: mimeType, data, path }): acp.ContentBlock => {
      if (kind === "image" && promptCapabilities?.image) return { type: "image", mimeType, data };
      if (kind === "pdf" && promptCapabilities?.embeddedContext) {
        return { type: "resource", resource: { uri: `file:///${basename(path)}`, mimeType, blob: data } };
      }
      throw new SummonError(
        "unsupported",
        `the agent cannot take ${name}, which is of kind ${kind}`,
        "ask the user whether to choose another profile",
      );
    }),
  ];
}
