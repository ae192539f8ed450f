import { guard as attempt } from "radashi";
import type { Host } from "../../base/host.ts";
import {
  type Conversation,
  dropIfUnremembered,
  noteDelivered,
  readConversation,
  storeEndedRun,
} from "../../conversation/record.ts";
import { handleOf, nextToCollect } from "../../conversation/store.ts";
import { tokenOf } from "../../conversation/token.ts";
import type { Run, RunRecord } from "../../runs/folder.ts";
import type { RunState } from "../../runs/state.ts";
import type { Outcome } from "../../turn/outcome.ts";
import { type Progress, STARTING } from "../../turn/progress.ts";
import type { Question } from "../../turn/question.ts";
import { withLimitHint } from "./limit-hint.ts";

/** A run's outcome, or its progress so far. Its files stay until the front calls `delivered`. */
export class RunResult {
  readonly record: RunRecord;
  /** Undefined while the run goes on. */
  readonly outcome?: Outcome;
  readonly progress: Progress;
  /** The word by which `wait` finds this very run: its conversation's name if no other run is ahead, or else its id. */
  readonly word: string;
  #run: Run;
  #host: Host;
  #conversation?: Conversation;
  /** The outcome as the worker gave it. */
  #stored?: Outcome;

  /** Names are looked up from the host's folder. */
  constructor(run: Run, { outcome, progress = STARTING }: Partial<RunState>, host: Host) {
    const { folder, record } = run;
    const conversation = this.#conversation = readConversation(folder.conversation);
    const handle = conversation ? handleOf(conversation, host) : record.id;
    const isName = conversation?.names.includes(handle);
    const isKept = conversation && (conversation.isRemembered || conversation.names.length > 0);
    [this.#run, this.#host, this.#stored, this.progress] = [run, host, outcome, progress];
    this.record = { ...record, handle: (outcome && !isKept && tokenOf(record, outcome.sessionId)) || handle };
    this.outcome = outcome && withLimitHint(outcome, this.record, host);
    this.word = isName && nextToCollect(conversation!)?.record.id === record.id ? handle : record.id;
  }

  /** The question that the run waits on, if it does. */
  get question(): Question | undefined {
    return this.progress.questions?.[0];
  }

  /** The outcome has reached the caller, so the run's files are removed. */
  delivered(): void {
    if (!this.outcome) return;
    noteDelivered(this.#run, this.outcome);
    dropIfUnremembered(this.#run.folder.conversation, this.#host);
  }

  /** Sees that the outcome is stored for `wait`. Returns false when the disk has no room for it. */
  undelivered(): boolean {
    const outcome = this.#stored;
    if (!outcome || this.#run.folder.has("outcome")) return true;
    return attempt(() => (storeEndedRun(this.#run, outcome, this.#conversation), true)) ?? false;
  }
}

/** Several runs, in the form that `wait` takes. */
export function wordsOf(results: RunResult[]): string {
  return results.map(({ word }) => word).join(",");
}

export function idsOf(results: RunResult[]): string {
  return results.map(({ record }) => record.id).join(",");
}
