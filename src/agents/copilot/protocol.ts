import type { Protocol } from "../../launch/protocol.ts";

export interface CopilotMemo {
  session: string;
  usageFile: string;
}

/** GitHub Copilot CLI. */
export const protocol: Protocol<CopilotMemo> = {
  plan({ route, scratch }) {
    // The stream has no token counts, and names the session only at its very end.
    const usageFile = scratch("usage/usage.json");
    const session = route.resume?.session ?? crypto.randomUUID();
    return {
      args: [`--usage-output-file=${usageFile}`, ...route.resume ? [] : [`--session-id=${session}`]],
      files: { [scratch("usage")]: null },
      memo: { usageFile, session },
    };
  },
  readers: () => import("./readers.ts"),
};
