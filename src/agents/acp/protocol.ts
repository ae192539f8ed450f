import type { AcpMemo } from "../../drivers/acp/options.ts";
import type { Protocol } from "../../launch/protocol.ts";
import { writableFolders } from "../common/write-limits.ts";
import { readHistory } from "./history.ts";
import { withInertMaterial } from "./mentions.ts";

/** Any agent that speaks the Agent Client Protocol. */
export const protocol: Protocol<AcpMemo> = {
  driver: "acp",
  controls: ["ask"],
  plan(launch) {
    const { route, grant, attached } = launch;
    const { executor } = route.settings;
    const takesModel = executor.model_args || JSON.stringify([executor.env, executor.background]).includes("{model}");
    return {
      prompt: null,
      handoff: withInertMaterial(launch),
      overrides: { resume_args: [], dir_args: executor.dir_args ?? [], ...!takesModel && { model_args: [] } },
      memo: {
        level: route.permissions.value,
        mode: grant.mode,
        options: grant.options,
        toolKinds: executor.tool_kinds,
        errorStarts: executor.error_starts,
        model: (!takesModel && route.model.value) || undefined,
        authMethod: executor.auth_method,
        login: {
          executor: route.executor.value,
          command: [executor.command, ...executor.background?.args ?? []].join(" "),
        },
        session: route.resume?.session,
        addDirs: route.addDirs,
        skillFolder: writableFolders(launch).closed[0],
        attachments: attached,
      },
    };
  },
  readers: { history: readHistory, historyStartsAgent: true },
};
