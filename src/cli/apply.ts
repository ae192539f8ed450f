import type { Host } from "../base/host.ts";
import { applyWorktree } from "../service/worktree.ts";
import { columns, printJson, printLines, say } from "./print.ts";

/** `summon apply`: brings a worktree's changes into the project, or discards them. */
export async function apply(
  conversation: string,
  flags: { discard?: boolean; json?: boolean },
  host: Host,
): Promise<number> {
  const application = await applyWorktree(conversation, flags, host);
  const { status, project, changes, warnings } = application;
  for (const warning of warnings) say(warning, "warning");
  if (flags.json) printJson(application);
  else {printLines([
      ...columns(changes.map(({ kind, path }) => [kind, path])),
      status === "applied" ? `Applied to ${project}` : "Discarded",
    ]);}
  return 0;
}
