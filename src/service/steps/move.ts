// A reply that moves its conversation to another profile: in the same session where it can, and else with the earlier
// turns as material.
import { protocolOf } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { entryOf } from "../../base/json.ts";
import { selectApi } from "../../config/api.ts";
import { isWider } from "../../config/choices.ts";
import type { Config } from "../../config/schema.ts";
import type { Move } from "../../conversation/client.ts";
import { isWindowBusy, windowOf } from "../../conversation/windows.ts";
import {
  type Conversation,
  currentLeg,
  endOf,
  resumptionOf,
  runsOf,
  type StoredTurn,
} from "../../conversation/record.ts";
import { type Found, handleOfFound } from "../../conversation/store.ts";
import { type HandOver, splitRequest } from "../../route/handoff.ts";
import type { Resumption } from "../../route/resumption.ts";
import { resolveRoute, type Selection } from "../../route/route.ts";
import { isUnfinished, newRunId } from "../../runs/folder.ts";
import { currentConfig } from "./current-config.ts";
import { legsOf, type NumberedTurn, turnsAsMaterial, turnsOf, withoutKnownKeys } from "./past-turns.ts";
import { transcriptsOf } from "./transcript.ts";

const REQUEST_LOST = "the agent kept no copy of the request that failed";

export interface PlannedMove {
  selection: Selection;
  move: Move;
  /** Reads the turns so far. */
  readTurns(): Promise<NumberedTurn[]>;
  hideKeys(turns: NumberedTurn[]): NumberedTurn[];
  found: Found;
  notes: string[];
}

/** An agent may forget a prompt that failed, so the earlier turns go along until it has answered once. */
export function awaitsHandOver(conversation: Conversation): boolean {
  return Boolean(conversation.legs?.length) && !currentLeg(conversation).hasAnswered &&
    !runsOf(conversation).some(isUnfinished);
}

/**
 * Chooses the route on which a conversation goes on. It changes nothing.
 * @throws {SummonError} while a turn is under way, or for a profile that cannot be used.
 */
export async function planMove(found: Found, flags: Selection, host: Host): Promise<PlannedMove> {
  const { conversation } = found;
  const from = found.token ?? resumptionOf(conversation);
  const handle = handleOfFound(found, host);
  const window = windowOf(conversation);
  if (runsOf(conversation).some(isUnfinished) || (window && await isWindowBusy(window))) {
    const hint = `wait for its end, or stop it with: summon cancel ${handle} --interrupt`;
    throw new SummonError("window_busy", "a conversation cannot move while a turn is under way", hint);
  }
  const config = currentConfig(host);
  const name = flags.profile ?? from.profile;
  const carried = from.settings && { ...from.settings };
  if (carried && name !== from.profile) {
    Object.assign(carried, { model: entryOf(config.profiles, name)?.model ?? null, effort: undefined });
  }
  const selection = { ...flags, profile: name, carried, resume: { ...from, profile: name } };
  const route = resolveRoute(config, selection, host);
  const { profile, executor } = route.settings;
  const notes: string[] = [];
  if (carried && !flags.permissions && profile.permissions && isWider(carried.permissions, profile.permissions)) {
    notes.push(`profile "${name}" is set to "${profile.permissions}", so the conversation continues at that level`);
    carried.permissions = profile.permissions;
  }
  if (!protocolOf(executor.protocol).readers.history && route.executor.value !== from.executor) {
    notes.push(`Summon cannot read the turns of executor "${route.executor.value}", so this move cannot be taken back`);
  }
  const endpoint = selectApi(name, profile, executor, host, route.runMode.value).endpoint ?? "";
  const resumes = route.executor.value === from.executor && endpoint === from.endpoint &&
    !awaitsHandOver(conversation) && await canResumeSession(selection.resume, config, host);
  if (!resumes && flags.fork) {
    const hint = `start a new conversation with: summon run -p ${name} --from ${handle}`;
    throw new SummonError("usage", "a fork stays with its agent and API", hint);
  }
  if (!resumes && window) notes.push("the earlier window stays open, and no longer belongs to this conversation");
  const earlier = legsOf(found);
  const legs = resumes ? undefined : [...earlier.slice(0, -1), { ...earlier.at(-1)!, until: newRunId() }];
  return {
    selection: resumes ? selection : { ...selection, resume: undefined, continuesIn: from.cwd },
    move: { legs, turnCount: conversation.turns.length },
    readTurns: () => turnsOf(found, config, host),
    hideKeys: (turns) => withoutKnownKeys(turns, host),
    found,
    notes,
  };
}

/**
 * Whether the new profile can resume the session. That profile may give the agent another home folder, which lacks the
 * session, and an agent may refuse to resume a session in which the model did nothing.
 */
async function canResumeSession(resumption: Resumption, config: Config, host: Host): Promise<boolean> {
  if (!resumption.session) return false;
  const { readers, driver } = protocolOf(config.executors[resumption.executor].protocol);
  if (!readers.history || driver === "acp") return true;
  const events = await transcriptsOf(resumption, config, host).eventsOf(resumption, { hidesKey: false });
  for (const { type } of events) if (["message", "more", "tool"].includes(type)) return true;
  return false;
}

/**
 * What the move's turn sends. Without `words`, that is the failed last request, with the text material that it had.
 * `attachmentCount` is the number of images and PDFs that this reply attaches.
 * @throws {SummonError} when there are no words, and the failed request cannot be sent again in full.
 */
export async function contentOfMove(
  { selection, move, readTurns, hideKeys, found }: PlannedMove,
  words: string | undefined,
  attachmentCount: number,
): Promise<ReturnType<typeof splitRequest> & { handOver?: HandOver; notes: string[] }> {
  if (words !== undefined && !move.legs) return { request: words, material: [], notes: [] };
  const turns = await readTurns();
  const unanswered = turns.slice(turns.findLastIndex(({ answer }) => answer) + 1);
  const failedTurn = failedLastTurn(found.conversation);
  const isLost = failedTurn !== undefined && (unanswered.length === 0 || !sessionOf(failedTurn, found));
  const request = words ?? (isLost ? undefined : unanswered.at(-1)?.request);
  if (request === undefined) {
    const why = isLost ? REQUEST_LOST : "the last turn was answered, so there is nothing to send again";
    const hint = "put the request in quotes after the command";
    throw new SummonError("request_empty", `there is no request: ${why}`, hint);
  }
  if (words === undefined) refuseMissingAttachments(failedTurn?.attachmentCount ?? 0, attachmentCount);
  if (words === undefined && failedTurn?.hasSchema && !selection.schema) {
    const message = "the request that failed had a schema, and Summon keeps no copy of it";
    throw new SummonError(
      "usage",
      message,
      "pass it again with --schema, or put a new request in quotes after the command",
    );
  }
  // A request that is sent again is not among the earlier turns as well.
  const earlier = turns.filter((turn) => !(unanswered.includes(turn) && turn.request === request));
  const mark = move.legs?.at(-1)?.until;
  return {
    ...words === undefined ? splitRequest(request) : { request, material: [] },
    handOver: mark && earlier.length > 0 ? { mark, text: turnsAsMaterial(hideKeys(earlier)) } : undefined,
    notes: isLost ? [`${REQUEST_LOST}, so it is not included`] : [],
  };
}

/** If the conversation's last turn failed, the turn that first sent that request. */
function failedLastTurn(conversation: Conversation): StoredTurn | undefined {
  const sent = conversation.turns.filter(({ state }) => state !== "opened");
  const last = sent.at(-1);
  return last && endOf(last, conversation) !== "answered" ? sent.findLast(({ isResent }) => !isResent) : undefined;
}

/** The session that took a turn. It is empty if the agent failed before it began one. */
function sessionOf(turn: StoredTurn, found: Found): string {
  const { turns } = found.conversation;
  const laterIds = turns.slice(turns.indexOf(turn) + 1).map(({ id }) => id);
  return legsOf(found).find(({ until }) => until === undefined || laterIds.includes(until))!.session;
}

function refuseMissingAttachments(before: number, now: number): void {
  if (now >= before) return;
  const [files, them] = before === 1 ? ["an image or a PDF", "it"] : [`${before} images or PDFs`, "them"];
  throw new SummonError(
    "bad_attachment",
    `the request that failed had ${files}, and Summon keeps no copy of ${them}`,
    `pass ${them} again with --attach, or put a new request in quotes after the command`,
  );
}
