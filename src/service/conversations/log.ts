import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { redactMessage } from "../../base/secrets.ts";
import { FeedReader } from "../../runs/feed.ts";
import { isUnfinished, type Run, unlessCollected } from "../../runs/folder.ts";
import { awaitRun } from "../../runs/waiting.ts";
import { type Step, StepList } from "../../turn/steps.ts";
import { resumptionOf, runsOf } from "../../conversation/record.ts";
import { findConversation, type Found } from "../../conversation/store.ts";
import { currentConfig } from "../steps/current-config.ts";
import { noTranscript } from "../steps/past-turns.ts";
import { transcriptsOf } from "../steps/transcript.ts";

export interface LogOptions {
  /** Go on to the end of the running turn. */
  follow?: boolean;
  signal?: AbortSignal;
}

/**
 * Passes on the steps of a conversation's running turn, or else of its latest. It collects no run.
 * @throws {SummonError} when there is no such conversation, or nothing is left of its steps.
 */
export async function showLog(
  word: string,
  options: LogOptions,
  host: Host,
  show: (steps: Step[]) => void,
): Promise<void> {
  const found = findConversation(word, host);
  const [runs, runId] = [runsOf(found.conversation), found.runId];
  const named = runs.find(({ record }) => record.id === runId && record.id !== found.conversation.id);
  const turns = runs.filter(({ record }) => !record.steers);
  const running = turns.find(isUnfinished);
  // A run that has ended and waits to be collected need not be the latest turn: the user can type in its window.
  const run = named && turns.includes(named) ? named : running;
  if (run && await showFeed(run, options, show)) return;
  try {
    show(await latestSteps(found, host));
  } catch (error) {
    const latest = turns.at(-1);
    if (!(error instanceof SummonError && latest && await showFeed(latest, options, show))) throw error;
  }
}

/** False when the run was delivered, and its feed deleted, before any of it was read. */
async function showFeed(run: Run, { follow, signal }: LogOptions, show: (steps: Step[]) => void): Promise<boolean> {
  const feed = new FeedReader(run.folder, { keepsOpen: true });
  const list = new StepList();
  const showNew = (): void => {
    const entries = feed.read();
    if (feed.hasSkipped) list.add({ type: "skipped" });
    for (const entry of entries) if (entry.type !== "state" && entry.type !== "alive") list.accept(entry);
    show(list.take());
  };
  try {
    showNew();
    if (follow) await awaitRun(run, { signal, onProgress: showNew }).catch(unlessCollected);
    if (follow) showNew();
  } finally {
    feed.close();
  }
  return feed.activeAt !== undefined || run.folder.has("run");
}

/** The latest turn in the agent's transcript. A message's pieces are joined before keys are looked for in it. */
async function latestSteps(found: Found, host: Host): Promise<Step[]> {
  const conversation = resumptionOf(found.conversation);
  if (!conversation.session) {
    throw new SummonError("no_transcript", "the agent never started a session, so there are no steps to show");
  }
  const { eventsOf, allSecrets } = transcriptsOf(conversation, currentConfig(host), host);
  let list: StepList | undefined;
  for (const event of await eventsOf(conversation)) {
    if (event.type === "prompt") list = new StepList();
    list?.accept(event);
  }
  if (!list) throw noTranscript(conversation);
  const hide = (name: string, value: unknown): unknown =>
    typeof value === "string" && name !== "type" ? redactMessage(value, allSecrets) : value;
  return JSON.parse(JSON.stringify(list.take(), hide));
}
