import { pathsOf } from "../../base/host.ts";
import type { PlanContext } from "../../launch/protocol.ts";

/** Attachments as Gemini and its kin take them: `@path` after the prompt, in a folder that is included. */
export function mentionAttached(
  { handoff, attached, host }: PlanContext,
): { prompt?: string; args: string[]; folders: string[] } {
  if (attached.length === 0) return { args: [], folders: [] };
  const folder = pathsOf(host).dirname(attached[0].path);
  const mentions = attached.map(({ path }) =>
    `\n\n@${host.platform === "windows" ? path.replaceAll("\\", "/") : path}`.replace(/[ ,;!?()[\]{}]/g, "\\$&")
  );
  return { prompt: handoff + mentions.join(""), args: [`--include-directories=${folder}`], folders: [folder] };
}
