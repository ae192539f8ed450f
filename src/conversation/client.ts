// What a command does to a conversation: post a turn, and see that a worker has it.
import { guard as attempt } from "radashi";
import { isSystemError, stateError, SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { isWider } from "../config/choices.ts";
import { chooseTerminal, type FoundSplitter, type FoundTerminal, returnsAtOnce } from "../discovery/terminals.ts";
import { abandonRun, settleConversation } from "../runs/cleanup.ts";
import { dispatchRun } from "../runs/dispatch.ts";
import { isUnfinished, newRunId, type Run, RunFolder, type RunRecord, unfinishedRuns } from "../runs/folder.ts";
import { post } from "../runs/inbox.ts";
import type { Job } from "../runs/job.ts";
import { cancelledError, Interruption } from "../runs/stops.ts";
import { sessionFolder } from "../runs/temp-folder.ts";
import { OwnWorker, Worker } from "../runs/worker.ts";
import type { Outcome } from "../turn/outcome.ts";
import {
  changeConversation,
  type Conversation,
  dropConversation,
  inProjectOf,
  type Leg,
  newConversation,
  readConversation,
  runsOf,
  storeEndedRun,
} from "./record.ts";
import { allConversations, forgetOldest, type Found, handleOf, namesWithout, withName } from "./store.ts";
import { openWindows, windowOf } from "./windows.ts";

const BYPASS_WARNING = "this conversation has an open window, which will not show this turn; " +
  "until the next visible reply, the agent in that window does not know of this turn";

/** What a reply does about a turn that is under way. Without it, the reply waits. */
export type Urgency = "steer" | "interrupt";

/** A turn that takes its conversation to another profile. */
export interface Move {
  /** Set when the turn starts a new session: all earlier sessions. The last one's `until` is this turn's id. */
  legs?: Leg[];
  /** How many turns the conversation had when the move was planned. */
  turnCount: number;
}

export interface Posting {
  /** The id of a new conversation. */
  id: string;
  /** The conversation that the turn continues or forks. */
  found?: Found;
  /** The fields that come from the route. Posting adds the id and the place in the queue. */
  record: Omit<RunRecord, "id">;
  job: Job;
  terminal?: FoundTerminal | FoundSplitter;
  name?: string;
  move?: Move;
  /** The request is that of an earlier turn, which failed. */
  isResent?: boolean;
  urgency?: Urgency;
}

export interface PostedRun extends Run {
  job: Job;
  /** For an attached run, the worker that this process now is. */
  own?: OwnWorker;
  /** What the user should be told about its window. */
  note?: string;
}

/**
 * Puts a turn last in its conversation, and sees that a worker has it: the open window, a new process, or this one.
 * @throws {SummonError} when the turn cannot be recorded or its worker cannot be started. Nothing has changed then.
 */
export async function postTurn(posting: Posting, host: Host): Promise<PostedRun> {
  const { id, found, record, job, terminal, name, urgency } = posting;
  const all = allConversations(host);
  const target = found && !job.route.fork
    ? found.conversation
    : { ...newConversation(id, { ...record, session: "" }, host), legs: found?.conversation.legs };
  const { path, order } = target;
  if (order === 0) target.isRemembered = job.config.defaults.remember;
  if (order === 0 && target.isRemembered) forgetOldest(all, host);
  // A job file holds keys and a request, so any command clears away the job files that no worker ever took.
  const unsettled = new Set([found?.conversation ?? target, ...all.filter(hasJob)].map(({ path }) => path));
  for (const other of unsettled) await settleConversation(other);
  const named = name ? withName(name, all, host).filter((other) => other.path !== path) : [];
  const nameHolders = inProjectOf(target.route.cwd, named, host);
  for (const holder of nameHolders) {
    const [handle = holder.id] = namesWithout(holder, name!, host);
    job.warnings.push(`this run takes the name "${name}" from another conversation; the one that had it is ${handle}`);
  }
  let run: PostedRun | undefined;
  let before: Conversation | undefined;
  try {
    changeConversation(path, (conversation) => {
      before = structuredClone(conversation);
      run = placeTurn(conversation, posting, all, host);
    }, { unstored: target, andThen: () => storeRun(run!, urgency === "interrupt") });
    if (!run!.record.attached && !run!.record.worker) run!.note = await dispatchRun(run!, job, host, terminal);
  } catch (error) {
    if (run) removeUnstartedTurn(run, before!, host);
    throw isSystemError(error) ? stateError(path, error) : error;
  }
  for (const holder of nameHolders) attempt(() => dropName(holder, name!, host));
  if (urgency === "interrupt") await interruptAhead(run!);
  return run!;
}

/**
 * Gives a run that its worker cannot take to the conversation's window, or to a new worker. It keeps its place.
 * @throws {Error} when neither can have it.
 */
export async function passOn({ folder, record }: Run, job: Job, host: Host): Promise<void> {
  if (!record.worker) {
    throw new SummonError("window_busy", "this run's own window may hold unsent typing", "reply again");
  }
  const run = { folder, record: { ...record, steers: undefined, runMode: job.route.runMode.value }, job };
  const terminal = run.record.runMode === "visible" ? chooseTerminal(job.route.terminal, job.config, host) : undefined;
  changeConversation(folder.conversation, (conversation) => {
    Object.assign(run.record, chooseWorker(conversation, record.id, job, terminal));
  }, { andThen: () => isUnfinished(run) && folder.has("run") && storeRun(run) });
  if (folder.has("job") && !run.record.worker) await dispatchRun(run, job, host, terminal);
}

/**
 * Stores a run that has failed before it could be posted, for a `wait` that names it among others.
 * @throws {SummonError} when it cannot be written.
 */
export function storeUnstarted(planned: Omit<RunRecord, "id">, outcome: Outcome, host: Host): Run {
  const record = { ...planned, id: newRunId() };
  const unstored = { ...newConversation(record.id, { ...record, session: "" }, host), isRemembered: false, order: 1 };
  const run = { folder: RunFolder.in(unstored.path, record.id), record };
  storeEndedRun(run, outcome, unstored);
  return run;
}

/** Adds the turn to the record, and returns its run. */
function placeTurn(conversation: Conversation, posting: Posting, all: Conversation[], host: Host): PostedRun {
  const { found, job, terminal, name, urgency } = posting;
  const forks = job.route.fork ? found?.conversation : undefined;
  const ahead = runsOf(forks ? readConversation(forks.path) ?? forks : conversation).filter(isUnfinished);
  const steered = urgency === "steer" ? ahead[0] : undefined;
  if (steered) checkSteer(steered.record, posting.record);
  const id = conversation.order === 0 ? conversation.id : posting.move?.legs?.at(-1)?.until ?? newRunId();
  if (posting.move) moveConversation(conversation, posting.move, posting.record);
  const place = steered
    ? { steers: steered.record.id, worker: Worker.of(steered).id, runMode: steered.record.runMode, attached: false }
    : chooseWorker(conversation, id, job, terminal);
  if (name) conversation.names = [name, ...namesWithout(conversation, name, host)];
  adoptSettings(conversation, posting);
  // A steer's words become part of the steered turn's request.
  const attachmentCount = job.attachments?.length ||
    conversation.turns.find((turn) => turn.id === steered?.record.id)?.attachmentCount;
  const hasSchema = job.route.schema ? true : undefined;
  conversation.turns.push({ id, state: "posted", attachmentCount, hasSchema, isResent: posting.isResent || undefined });
  conversation.order = Math.max(0, conversation.order, all[0]?.order ?? 0) + 1;
  conversation.usedAt = posting.record.startedAt;
  const others = all.filter((other) => other.id !== conversation.id);
  const record: RunRecord = {
    ...posting.record,
    id,
    handle: handleOf(conversation, host, [conversation, ...others]),
    continues: conversation.session,
    after: ahead.map(({ record }) => record.id),
    forks: forks?.id,
    ...place,
  };
  return { folder: RunFolder.in(conversation.path, id), record, job };
}

/** A turn joins the conversation's window if it can. Otherwise it has no `worker`, and one must be started for it. */
function chooseWorker(
  conversation: Conversation,
  id: string,
  job: Job,
  terminal: Posting["terminal"],
): Partial<RunRecord> {
  const open = windowOf(conversation) && conversation.window;
  // An agent's own interface takes no schema, so such a turn bypasses the window, as a background turn does.
  if (open && (!terminal || (job.route.schema && open.driver === "interface"))) job.warnings.push(BYPASS_WARNING);
  else if (open?.driver === job.driver) return { worker: open.id };
  else conversation.window = terminal && { id, driver: job.driver };
  return { worker: undefined, terminal: terminal?.name, returnsAtOnce: terminal && returnsAtOnce(terminal) };
}

/** @throws {SummonError} when a turn has been posted since the move was planned, which it would leave behind. */
function moveConversation(conversation: Conversation, { legs, turnCount }: Move, record: Posting["record"]): void {
  if (conversation.turns.length !== turnCount) {
    throw new SummonError(
      "window_busy",
      "another turn was added to the conversation in the meantime",
      "send this reply again",
    );
  }
  const { profile, executor, endpoint, cwd, settings } = record;
  const before = conversation.route.settings?.permissions;
  // A wider level is stored only once the agent has started with it: see `Job.widens`.
  const permissions = before && isWider(settings!.permissions, before) ? before : settings!.permissions;
  conversation.route = { profile, executor, endpoint, cwd, settings: { ...settings!, permissions } };
  if (legs) Object.assign(conversation, { legs, session: undefined, earlierSessions: [], window: undefined });
}

/** A flag holds for the turns after it too. A token never widens a conversation, nor changes what a name stands for. */
function adoptSettings({ route, names }: Conversation, { record: { settings }, job, found, name }: Posting): void {
  const widens = route.settings && isWider(settings!.permissions, route.settings.permissions);
  if (found?.token && !name && route.settings && (widens || names.length > 0)) return;
  if (widens) job.widens = true;
  else route.settings = settings;
}

/** Runs under the record's lock, so that a worker that is about to exit, or a later turn, finds all of this or none. */
function storeRun(run: PostedRun, interrupts = false): void {
  const { folder, record, job } = run;
  Deno.mkdirSync(folder.path, { recursive: true, mode: 0o700 });
  if (record.attached) run.own = new OwnWorker(folder, sessionFolder(job.tempRoot, record.id));
  else folder.write("job", job);
  folder.write("run", record);
  if (record.worker) post(Worker.of(run), { type: "turn", run: record.id, interrupts });
}

/** Leaves no trace of a turn that no worker has. */
function removeUnstartedTurn({ folder, own }: PostedRun, before: Conversation, host: Host): void {
  own?.retire();
  folder.discard();
  attempt(() =>
    changeConversation(folder.conversation, (conversation) => {
      const { names, route, order, usedAt, window } = before;
      const isLast = conversation.turns.at(-1)?.id === folder.id;
      if (isLast) Object.assign(conversation, { names, route, order, usedAt, window });
      if (isLast && conversation.legs?.at(-1)?.until === folder.id) {
        const { legs, session, earlierSessions } = before;
        Object.assign(conversation, { legs, session, earlierSessions });
      }
      conversation.turns = conversation.turns.filter(({ id }) => id !== folder.id);
    })
  );
  dropConversation(folder.conversation, host, ({ order }) => order === 0);
}

function hasJob({ path, turns }: Conversation): boolean {
  return turns.some(({ id, state }) => state === "posted" && RunFolder.in(path, id).has("job"));
}

/** Also marks the conversation as remembered, since the name may have been all that kept it from being deleted. */
function dropName({ path }: Conversation, name: string, host: Host): void {
  changeConversation(path, (conversation) => {
    conversation.names = namesWithout(conversation, name, host);
    conversation.isRemembered = true;
  });
}

/** @throws {SummonError} when a turn cannot be steered, or would act on the words with more access than the reply has. */
function checkSteer({ executor, steerable, settings }: RunRecord, reply: Posting["record"]): void {
  const { permissions, addDirs } = reply.settings!;
  const hasMoreAccess = isWider(settings!.permissions, permissions) ||
    settings!.addDirs.some((folder) => !addDirs.includes(folder));
  if (steerable && !hasMoreAccess) return;
  const reason = steerable
    ? "the running turn has wider permissions or more folders than this reply"
    : `executor "${executor}" cannot be steered`;
  throw new SummonError(
    "unsupported",
    `${reason}, and nothing was sent`,
    "--interrupt stops the turn and then sends the words; a plain reply waits for the turn's end",
  );
}

/**
 * Stops the turns ahead of a reply, the newest first, so that none that is queued begins. The window that takes the
 * reply stops its own turns as it does so. The reply's worker waits for them all to end.
 */
async function interruptAhead({ folder, record }: Run): Promise<void> {
  const ahead = record.after!.flatMap((id) => folder.beside(id).open() ?? []).reverse();
  for (const run of ahead) {
    // Without its first job, the window that the reply has joined would never open.
    const isUntaken = run.folder.has("job") && run.record.id !== record.worker;
    if (run.record.runMode === "background" || isUntaken) await requestStop(run, "interrupt");
  }
  for (const window of openWindows({ path: folder.conversation })) {
    if (window.id !== (record.worker ?? record.id)) post(window, { type: "interrupt-window" });
  }
}

/** Asks a run's worker to end it with exit 130, and does not wait for that. A run that no worker has taken ends at once. */
export async function requestStop(run: Run, type: "cancel" | "interrupt"): Promise<void> {
  const { folder, record } = run;
  if (!folder.claimJob()) return void attempt(() => post(Worker.of(run), { type, run: record.id }));
  await abandonRun(run, type === "cancel" ? cancelledError(record) : new Interruption(), true);
  for (const other of unfinishedRuns(folder.conversation)) {
    if (other.record.steers === record.id) await requestStop(other, type);
  }
}
