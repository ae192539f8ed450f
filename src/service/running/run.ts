import { onlyOneError, SummonError } from "../../base/errors.ts";
import { expandPath, type Host } from "../../base/host.ts";
import { isWider, PERMISSION_LEVELS } from "../../config/choices.ts";
import { type PostedRun, postTurn, type Urgency } from "../../conversation/client.ts";
import { resumptionOf } from "../../conversation/record.ts";
import { checkName, type Found, handleOfFound } from "../../conversation/store.ts";
import { isStartedByAgent } from "../../launch/environment.ts";
import { inputFileAt } from "../../launch/input-file.ts";
import { withHandOver } from "../../route/handoff.ts";
import { withProjectDefaults } from "../../route/project-defaults.ts";
import { resolveRoute, type Route, type Selection } from "../../route/route.ts";
import { newRunId } from "../../runs/folder.ts";
import { WINDOW_TURN } from "../../turn/progress.ts";
import { recordHolding } from "../../workspace/worktree/record.ts";
import type { Listener } from "../results/listener.ts";
import { RunResult } from "../results/result.ts";
import { runAttached } from "../steps/attached.ts";
import { type CallingModel, limitRun, modelInShell } from "../steps/caller-limits.ts";
import { currentConfig } from "../steps/current-config.ts";
import { canResume, prepareJob } from "../steps/job.ts";
import { type GatheredMaterial, gatherMaterial, withSizeHint } from "../steps/material.ts";
import { awaitsHandOver, contentOfMove, planMove, type PlannedMove } from "../steps/move.ts";
import { folderOfCopy } from "../steps/other-copy.ts";
import { CALLER, chosenTurns, type NumberedTurn, turnsAsMaterial } from "../steps/past-turns.ts";
import { findSession, newerSessionWarnings } from "../steps/sessions.ts";
import { resolvePrograms, type RunnableRoute } from "../steps/runnable-route.ts";
import { dropUnusedCopy } from "../steps/unused-copy.ts";
import { inNewWorktree, inOpenWorktree } from "../steps/worktree.ts";
import { followRun } from "./wait.ts";

const WAITING_NOTE = "a turn is under way, so this reply waits for its end; " +
  "--steer puts words into a running turn, and --interrupt stops it first";
const STEERING_NOTE = "waiting for the running turn, which this reply steers";

/** One request for an agent, and how to run it. */
export interface RunOptions {
  selection: Omit<Selection, "resume" | "carried" | "continuesIn">;
  /**
   * Reads the request. Called only once the route is known to work, so that a bad flag does not consume stdin. With
   * `isOptional`, a missing request is not an error.
   */
  request(isOptional?: boolean): string | undefined | Promise<string | undefined>;
  /** The conversation, or `caller`, whose turns go along as material. */
  from?: string;
  /** Which of those turns, as `2,5-7` or `last`. */
  turns?: string;
  /** The chosen turns of `from`, once `withOtherConversations` has read them. */
  fromTurns?: NumberedTurn[];
  /** The conversation in whose copy the agent works. */
  in?: string;
  /** The agent's own id of a session that the user began without Summon. */
  session?: string;
  /** Return as soon as the run has started. */
  detach?: boolean;
  /** Return after this long at the latest, and let the run go on. */
  forMs?: number;
  /** A name for the conversation. */
  name?: string;
  attach?: string[];
  /** Gives the bytes of `--attach -`. Without it, `-` is a file's name. */
  stdin?(): Promise<Uint8Array | undefined>;
  /** Reads what was piped in. Unless it is empty, it is attached as with `--attach -`. */
  piped?(): Promise<Uint8Array | undefined>;
  /** The uncommitted changes, or all since the merge base with this commit. */
  diff?: true | string;
  worktree?: boolean;
  /** The commit that the worktree starts from. */
  base?: string;
  /** What a reply does about a turn that is under way. Without it, the reply waits. */
  urgency?: Urgency;
  /** The model that chose these options over MCP. One in a shell is known by its variables. */
  caller?: CallingModel;
  /** The request's file, to be deleted once the agent has answered. */
  deletes?: string;
}

/**
 * Hands a request to an agent, and returns the outcome, or the progress of a run that is still going.
 * @throws {SummonError} when the run cannot start.
 */
export async function startRun(options: RunOptions, host: Host, listener: Listener = {}): Promise<RunResult> {
  if (options.session === undefined) {
    const ready = await withOtherConversations(options, host);
    return await startTurn(ready, ready.selection, host, listener);
  }
  const found = await findSession(options.session, options.selection, host);
  // --cwd was only needed to find the session. The conversation keeps its own folder, which may be a worktree.
  return await continueConversation(
    found,
    { ...options, selection: { ...options.selection, cwd: undefined } },
    host,
    listener,
  );
}

/**
 * The options with the turns of `from` read, and the folder of `in` selected.
 * @throws {SummonError} when one of them names nothing that can be used.
 */
export async function withOtherConversations(options: RunOptions, host: Host): Promise<RunOptions> {
  const { from, turns, caller } = options;
  let { selection } = options;
  if (turns !== undefined && from === undefined) {
    throw new SummonError("usage", "--turns has no conversation to choose from", "name one with --from");
  }
  if (options.in !== undefined) {
    if (options.worktree) throw onlyOneError("--in and --worktree do not go together");
    // Here --cwd only says in which project the conversation is.
    const projectFolder = selection.cwd && expandPath(host, host.cwd, selection.cwd);
    selection = {
      ...selection,
      cwd: folderOfCopy(options.in, { ...host, projectFolder }),
      permissions: selection.permissions ?? "read-only",
    };
  }
  const fromTurns = from === undefined ? undefined : await chosenTurns(from, turns, host, caller);
  return { ...options, selection, fromTurns };
}

/**
 * Takes a conversation's next turn on its own route, or on the selected profile. A setting that the options select
 * replaces the conversation's, for later turns too.
 * @throws {SummonError} when the turn cannot start.
 */
export async function continueConversation(
  found: Found,
  options: RunOptions,
  host: Host,
  listener: Listener,
): Promise<RunResult> {
  const resume = found.token ?? resumptionOf(found.conversation);
  if (options.worktree) throw new SummonError("usage", "a conversation cannot move to a worktree", "start a new one");
  if (!resume.settings && !options.selection.permissions) {
    const hint = `pass --permissions ${PERMISSION_LEVELS.join("|")}`;
    throw new SummonError("usage", "this token does not say what the agent was allowed to do", hint);
  }
  if ([options.from, options.turns, options.in].some((flag) => flag !== undefined)) {
    throw new SummonError("usage", "--from, --turns and --in are for a new conversation", "leave them out");
  }
  if (!isMove(found, options)) {
    return await startTurn(options, { ...options.selection, resume, carried: resume.settings }, host, listener, found);
  }
  const moving = await planMove(found, options.selection, host);
  return await startTurn(options, moving.selection, host, listener, { ...found, moving });
}

/** Whether a reply takes its conversation to another profile, or repeats a hand-over that was never answered. */
export function isMove({ conversation, token }: Found, { selection: { profile } }: RunOptions): boolean {
  return (profile !== undefined && profile !== (token ?? conversation.route).profile) || awaitsHandOver(conversation);
}

type Continued = Found & { moving?: PlannedMove };
type Posted = { run: PostedRun; notes: string[]; runnable: RunnableRoute; ask: Listener["ask"] };

/** The steps that `run`, `reply` and `compare` share. */
export async function startTurn(
  options: RunOptions,
  selection: Selection,
  host: Host,
  listener: Listener,
  found?: Continued,
): Promise<RunResult> {
  const until = Date.now() + (options.forMs ?? Infinity);
  const post = async (copyNotes: string[]): Promise<Posted> =>
    await readInputAndPost(options, await chooseRoute(options, selection, host, found), copyNotes, listener, found);
  const cwd = selection.continuesIn ?? selection.resume?.cwd;
  const isInCopy = cwd && recordHolding(cwd, host);
  // No `apply` may take the copy away while the turn is posted. Input can be slow, so it is read before that lock.
  if (isInCopy) {
    await Promise.all([options.piped?.(), options.attach?.includes("-") && options.stdin?.()]);
    const request = await options.request(Boolean(found?.moving));
    options = { ...options, request: () => request };
  }
  const { run, notes, runnable, ask } = await (isInCopy ? inOpenWorktree(cwd, host, post) : post([]));
  const following = { ...listener, ask, notify: announce(run, notes, options, listener) };
  // Over MCP, later calls are looked up from the caller's folder, whichever project this one named.
  const caller = { ...host, cwd: options.caller?.folders[0] ?? host.cwd };
  if (options.detach) return new RunResult(run, {}, caller);
  if (!run.record.attached) return await followRun(run, caller, following, until);
  const outcome = await runAttached(run, runnable.host, following);
  await dropUnusedCopy(run, outcome, host);
  return new RunResult(run, { outcome }, caller);
}

async function chooseRoute(
  options: RunOptions,
  selection: Selection,
  host: Host,
  found?: Found,
): Promise<RunnableRoute> {
  if (options.base !== undefined && !options.worktree) {
    throw new SummonError("usage", "--base works only with --worktree", "add --worktree");
  }
  if (options.name !== undefined) checkName(options.name);
  if (options.name === CALLER) {
    throw new SummonError("usage", `"${CALLER}" stands for the calling agent's conversation`, "choose another name");
  }
  const config = currentConfig(host);
  const route = resolveRoute(config, selection, host);
  const model = options.caller ?? modelInShell(host, config);
  if (model) limitRun(model, route, { ...options, own: route.fork ? undefined : found?.conversation.id }, config, host);
  return await resolvePrograms(route, withProjectDefaults(config, route.cwd, host), host);
}

/** Reads the request and what goes with it, and posts the turn: in a new worktree, if one is wanted. */
async function readInputAndPost(
  options: RunOptions,
  runnable: RunnableRoute,
  copyNotes: string[],
  listener: Listener,
  found?: Continued,
): Promise<Posted> {
  const { host, terminal } = runnable;
  const { name, urgency, deletes } = options;
  const inputFile = deletes ? inputFileAt(deletes) : undefined;
  // A task's diff goes with the first turn only.
  const diff = options.diff ?? ((!found && runnable.route.settings.task.diff) || undefined);
  const gathered = await gatherMaterial(runnable, options, diff);
  if (urgency === "steer" && (gathered.material.length || gathered.attachments.length)) {
    throw new SummonError("usage", "--steer sends only words, and not what is piped in", "use --interrupt instead");
  }
  const moving = found?.moving;
  const newWords = await options.request(Boolean(moving));
  const { words, content } = await withPastTurns(newWords, gathered, options, moving);
  const turnsFrom = moving?.move.legs ? handleOfFound(moving.found, host) : options.from;
  const id = newRunId();
  const person = personToAsk(runnable, listener);
  const attached = runsInThisProcess(options, runnable, person);
  const post = async (route: Route, copyNotes: string[]): Promise<Posted> => {
    const { job, record } = await prepareJob({ ...runnable, route }, words, content).catch((error) => {
      throw content.material.length ? withSizeHint(error, runnable, turnsFrom) : error;
    });
    const warnings = [
      ...permissionWarnings(route, found),
      ...nameWarnings(route, options),
      ...found ? newerSessionWarnings(found, "reply", host) : [],
    ];
    const run = await postTurn({
      id,
      found,
      record: { ...record, attached },
      job: { ...job, inputFile, warnings, words: urgency === "steer" ? words : undefined },
      terminal,
      name,
      move: route.fork ? undefined : moving?.move,
      isResent: newWords === undefined,
      urgency: moving ? undefined : urgency,
    }, host);
    return {
      run,
      notes: [...copyNotes, ...job.notes!, ...content.notes],
      runnable,
      ask: attached ? person : undefined,
    };
  };
  if (!options.worktree) return await post(runnable.route, copyNotes);
  return await inNewWorktree(id, runnable.route, host, post, options.base);
}

/** The request and its material, with the turns that `--from` or a move sends along. */
async function withPastTurns(
  words: string | undefined,
  gathered: GatheredMaterial,
  { fromTurns }: RunOptions,
  moving?: PlannedMove,
): Promise<{ words?: string; content: GatheredMaterial }> {
  if (!moving) {
    const earlier = fromTurns ? [{ label: "turns of another conversation", text: turnsAsMaterial(fromTurns) }] : [];
    return { words, content: { ...gathered, material: [...earlier, ...gathered.material] } };
  }
  const { handOver, notes, ...sent } = await contentOfMove(moving, words, gathered.attachments.length);
  const own = [...sent.material, ...gathered.material];
  const { request, material } = handOver ? withHandOver(sent.request, own, handOver) : { ...sent, material: own };
  return { words: request, content: { ...gathered, material, notes: [...moving.notes, ...notes, ...gathered.notes] } };
}

/** A model's shell can be a terminal too, and a model must not grant a permission. */
function personToAsk({ route, host, config }: RunnableRoute, listener: Listener): Listener["ask"] {
  return route.ask.value && !isStartedByAgent(host, config) ? listener.ask : undefined;
}

/** Whether this process is the worker of a run that is no steer. One that can exit 76 must outlive the command. */
function runsInThisProcess(
  { detach, forMs }: RunOptions,
  { route, protocol, terminal }: RunnableRoute,
  ask: Listener["ask"],
): boolean {
  const mustOutlive = route.ask.value && !ask && protocol.controls?.includes("ask");
  return !detach && forMs === undefined && !terminal && !mustOutlive;
}

/** Tells the listener that the run has started, and returns the callback for the run's later events. */
function announce(run: PostedRun, warnings: string[], options: RunOptions, listener: Listener): Listener["notify"] {
  listener.notify?.({ type: "started", record: run.record });
  for (const text of warnings) listener.notify?.({ type: "note", text, isWarning: true });
  if (run.note) listener.notify?.({ type: "note", text: run.note });
  if (run.record.steers && !options.detach) listener.notify?.({ type: "note", text: STEERING_NOTE });
  // A plain reply that must wait says so once. A turn that the user typed shows only in the worker's progress.
  let isDue = !options.urgency;
  const say = (): void => {
    if (isDue) listener.notify?.({ type: "note", text: WAITING_NOTE });
    isDue = false;
  };
  if (run.record.after?.length) say();
  return (event) => {
    listener.notify?.(event);
    if (event.type === "progress" && event.progress.activity.endsWith(WINDOW_TURN)) say();
  };
}

/** Warns when a follow-up has wider permissions than the turn before it. */
function permissionWarnings({ resume, permissions }: Route, found?: Found): string[] {
  const before = (resume ?? found?.conversation.route)?.settings?.permissions;
  if (!before || !isWider(permissions.value, before)) return [];
  return [
    `this turn has "${permissions.value}" permissions, where the conversation had "${before}"; \`summon reply\` keeps them unless told otherwise`,
  ];
}

function nameWarnings({ executor, settings }: Route, { name }: RunOptions): string[] {
  if (!name || canResume(settings.executor)) return [];
  return [
    `executor "${executor.value}" cannot resume, so the name "${name}" can be used with \`summon wait\`, but not with \`summon reply\``,
  ];
}
