import { onlyOneError, SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { applyWorktree, diffWorktree } from "../../service/conversations/apply.ts";
import type { Application } from "../../service/conversations/work.ts";
import { KEPT_DAYS } from "../../base/limits.ts";
import { plain } from "../../base/plain-text.ts";
import { columns, printJson, printLines, say, writeRaw } from "../output/print.ts";
import { isScreen } from "../output/voice.ts";
import { showPatch } from "../screen/patch.ts";
import { oneLine } from "../screen/layout.ts";

/** `summon apply`: brings a copy's changes into the project, or checks, discards or takes them back. */
export async function apply(
  conversation: string,
  flags: { dryRun?: boolean; discard?: boolean; undo?: boolean; only?: string[]; branch?: string; json?: boolean },
  host: Host,
): Promise<number> {
  const asked = { "dry-run": flags.dryRun, discard: flags.discard, undo: flags.undo };
  const actions = (Object.keys(asked) as (keyof typeof asked)[]).filter((action) => asked[action]);
  if (actions.length > 1) throw onlyOneError(`--${actions.join(" and --")} do not go together`);
  const only = flags.only?.length ? flags.only : undefined;
  if (flags.discard && (only || flags.branch !== undefined)) {
    const message = `--discard and --${only ? "only" : "branch"} do not go together`;
    throw new SummonError("usage", message, "apply what you want to keep, and then discard the rest");
  }
  const onWait = (): void => say("waiting for another command that makes or applies a copy of this project");
  const application = await applyWorktree(
    conversation,
    { action: actions[0] ?? "apply", only, branch: flags.branch },
    host,
    onWait,
  );
  for (const warning of application.warnings) say(warning, "warning");
  const changes = application.changes.map(({ kind, path }) => [kind, path]);
  if (flags.json) printJson(application);
  else {
    const closing = closingLines(application);
    printLines([...columns(changes), ...isScreen(Deno.stdout) ? closing.map(oneLine) : closing]);
  }
  return 0;
}

function closingLines({ status, project, branch, worktree, kept, undo }: Application): string[] {
  const target = branch ? `the new branch ${branch} in ${project}` : project;
  const headline = {
    applied: `Applied to ${target}`,
    would_apply: `Would apply to ${target}; nothing was changed`,
    discarded: "Discarded",
    undone: `${branch ? `Deleted the branch ${branch}` : "Undone"} in ${project}; the work is back in ${worktree}`,
  }[status];
  return [
    headline,
    ...status === "applied" && worktree ? [`The rest stays in ${worktree}`] : [],
    ...undo && kept ? [`The copy is kept for ${KEPT_DAYS} days in ${kept}`] : [],
    ...undo ? [`To undo this: ${undo}`] : [],
  ];
}

/** `summon diff`: prints what the agent changed in its copy. */
export async function diff(
  conversation: string,
  flags: { stat?: boolean; only?: string[]; json?: boolean },
  host: Host,
): Promise<number> {
  const work = await diffWorktree(
    conversation,
    { stat: flags.stat, only: flags.only?.length ? flags.only : undefined },
    host,
  );
  for (const warning of work.warnings) say(warning, "warning");
  const text = (): string => new TextDecoder().decode(work.patch);
  if (flags.json) printJson({ ...work, patch: text() });
  else if (work.patch.length === 0) say("the agent has not changed any file");
  else if (isScreen(Deno.stdout)) showPatch(text(), flags.stat);
  // A file's contents must not steer the terminal. In a pipe the patch stays byte for byte.
  else writeRaw(Deno.stdout, Deno.stdout.isTerminal() ? plain(text()) : work.patch);
  return 0;
}
