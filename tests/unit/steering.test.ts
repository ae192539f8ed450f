// Steers beside the turn that they steer, with sessions that the test drives.
import assert from "node:assert/strict";
import { join } from "node:path";
import { makeWorkspace } from "../../scripts/tools/workspace.ts";
import { Offers } from "../../src/agents/claude/offers.ts";
import { EventQueue } from "../../src/drivers/event-queue.ts";
import { removePath } from "../../src/os/files.ts";
import { peekText } from "../../src/os/text.ts";
import { FeedReader } from "../../src/runs/feed.ts";
import { newRunId, RunFolder } from "../../src/runs/folder.ts";
import { requestStop } from "../../src/conversation/client.ts";
import { OwnWorker } from "../../src/runs/worker.ts";
import { TurnRunner } from "../../src/runs/turn-runner.ts";
import { permissionFor } from "../../src/turn/question.ts";
import { until } from "../support/until.ts";

function progressOf(folder) {
  const feed = new FeedReader(folder);
  feed.read();
  return feed;
}

/** A run whose worker has died or, with `hasJob`, has yet to start. */
function idleRun(root: string, fields: object, hasJob = false) {
  const folder = RunFolder.in(root, newRunId());
  const record = {
    id: folder.id,
    cwd: root,
    startedAt: Date.now(),
    timeoutMs: 90_000,
    settings: { permissions: "read-only" },
    ...fields,
  };
  for (const path of [folder.path, join(root, "workers")]) Deno.mkdirSync(path, { recursive: true });
  folder.write("run", record);
  if (hasJob) folder.write("job", {});
  return { folder, record };
}

const textOf = (outcome) => outcome ? outcome.answer?.text ?? outcome.failure.message : "its own turn";

function startRun(root: string, fields: object, steer?: (text: string) => Promise<boolean>) {
  const { folder, record } = idleRun(root, fields);
  const runner = new TurnRunner({ folder, record }, { api: {} }, {
    own: new OwnWorker(folder, { path: join(root, folder.id) }),
    plan: () => ({ plan: { secrets: [], credentials: [], warnings: [], access: {} } }),
    keepSession: () => true,
    worksElsewhere: () => Promise.resolve(false),
  });
  const events = new EventQueue();
  const outcome = runner.takeTurn({
    isBusy: () => false,
    prompt: () => events,
    streams: () => undefined,
    steer,
    cancel: () => Promise.resolve(events.end()),
  });
  const answer = outcome.then((outcome) => {
    folder.write("outcome", outcome);
    runner.steering.share(outcome);
    return textOf(outcome);
  });
  const finish = (text: string) => {
    events.push({ type: "message", text });
    events.push({ type: "end" });
    events.end();
  };
  return { folder, record, runner, events, outcome, answer, finish };
}

function steeringTest(name: string, body: (root: string) => Promise<void>) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    const root = makeWorkspace("steering");
    await body(root).finally(() => removePath(root));
  });
}

function steer(root: string, first, words: string, fields = {}) {
  const { id } = first.folder;
  const run = idleRun(root, { after: [id], steers: id, worker: id, ...fields });
  const stop = (type: string) => first.runner.handle({ type, run: run.folder.id });
  return { ...run, stop, answer: Promise.resolve(first.runner.steering.carry(run, words)).then(textOf) };
}

const SESSION = { type: "session", id: "session" };

/** A turn whose agent takes every steer, with the words that it has been given. */
function steeredTurn(root: string) {
  const heard = [];
  const turn = startRun(root, {}, (text) => Promise.resolve(heard.push(text) > 0));
  const hasRead = async (text: string) => {
    await until("the words", () => heard.includes(text));
    turn.events.push({ type: "steer", text });
    turn.events.push({ type: "tool", name: `after ${text}` });
    await until("the next step", () => progressOf(turn.folder).progress.activity.endsWith(text));
  };
  return { ...turn, heard, hasRead };
}

for (const [when, taken] of [["in time share the turn's answer", true], ["too late need a turn", false]]) {
  steeringTest(`words that come ${when}`, async (root) => {
    const heard = [];
    const verdict = Promise.withResolvers();
    const first = startRun(root, {}, (text) => (heard.push(text), verdict.promise));
    const second = steer(root, first, " the words\r\n");
    first.events.push(SESSION);
    first.events.push({ type: "question", ...permissionFor("long-id", "Bash", "ls") });
    const [question] = await until("the question", () => progressOf(second.folder).progress.questions);
    assert.deepEqual([question.id, question.text, heard], [`${first.folder.id}-1`, "Bash: ls", [" the words\r\n"]]);
    // The turn ends before the session has said whether the agent took the words.
    first.finish("The turn.");
    setTimeout(() => verdict.resolve(taken));
    assert.deepEqual([await first.answer, await second.answer], ["The turn.", taken ? "The turn." : "its own turn"]);
    assert.equal(await steer(root, first, "after the end").answer, "its own turn");
  });
}

steeringTest(
  "a steer that is stopped is withdrawn if there is time, and says what became of its words",
  async (root) => {
    const first = steeredTurn(root);
    const [early, read, unread] = ["early", "read", "unread"].map((text) => steer(root, first, text));
    early.stop("cancel");
    assert.match(await early.answer, /cancelled; its words were not delivered/);
    assert.match(await steer(root, first, "slow", { timeoutMs: 1 }).answer, /did not finish.*were not delivered/);
    first.events.push(SESSION);
    await first.hasRead("read");
    for (const { stop } of [read, unread]) stop("cancel");
    assert.match(await read.answer, /cancelled; its words were already delivered/);
    assert.match(await unread.answer, /cancelled; its words were left with the agent/);
    first.finish("The turn.");
    assert.deepEqual([await first.answer, first.heard], ["The turn.", ["read", "unread"]]);
  },
);

steeringTest("an interface that is ended may have read words that its transcript does not show yet", async (root) => {
  const first = steeredTurn(root);
  first.runner.job.driver = "interface";
  const [, waiting] = ["read", "waiting"].map((text) => steer(root, first, text));
  first.events.push(SESSION);
  await first.hasRead("read");
  first.runner.handle({ type: "interrupt", run: first.folder.id });
  assert.match(await waiting.answer, /its words may have been delivered/);
});

for (const type of ["cancel", "interrupt", "failure"]) {
  steeringTest(`words that the model has not read when a ${type} ends its turn were not delivered`, async (root) => {
    const first = steeredTurn(root);
    const [read, unread] = ["read", "waiting"].map((text) => steer(root, first, text));
    first.events.push(SESSION);
    await first.hasRead("read");
    if (type === "interrupt") { for (const { stop } of [unread, read]) stop(type); }
    if (type === "failure") first.events.end();
    else first.runner.handle({ type, run: first.folder.id });
    assert.match(await unread.answer, /its words were not delivered/);
    assert.doesNotMatch(await read.answer, /not delivered|own turn/);
  });
}

steeringTest("words for a turn that is stopped before it begins end with it", async (root) => {
  const first = steeredTurn(root);
  const second = steer(root, first, "words");
  first.runner.handle({ type: "cancel", run: first.folder.id });
  assert.match(await second.answer, /cancelled; its words were not delivered/);
});

steeringTest("an interrupted steer that the agent then turns down gets no turn", async (root) => {
  const [offered, verdict] = [Promise.withResolvers(), Promise.withResolvers()];
  const first = startRun(root, {}, () => (offered.resolve(), verdict.promise));
  const second = steer(root, first, "words");
  first.events.push(SESSION);
  await offered.promise;
  second.stop("interrupt");
  verdict.resolve(false);
  assert.match(await second.answer, /interrupted, and its words were not delivered/);
  first.finish("The turn.");
  await first.answer;
});

steeringTest("a steer that Claude's mod takes and Claude then turns down needs its own turn", async (root) => {
  const file = join(root, "offer");
  const offers = new Offers(file);
  offers.read({ mod: "ready", id: "" });
  const first = startRun(root, {}, (text) => offers.offer(text, true));
  const second = steer(root, first, "/words");
  first.events.push(SESSION);
  const { id } = JSON.parse(await until("the offer", () => peekText(file)));
  for (const mod of ["taken", "refused"]) for (const event of offers.read({ mod, id })) first.events.push(event);
  first.finish("The turn.");
  assert.deepEqual([await first.answer, await second.answer], ["The turn.", "its own turn"]);
});

steeringTest("an interrupt says which requests were never sent, in their runs and in its own", async (root) => {
  const working = startRun(root, {});
  working.events.push(SESSION);
  const silent = startRun(root, {});
  const queued = startRun(root, { after: [working.folder.id] });
  const unclaimed = idleRun(root, {}, true);
  const stopped = [queued, silent, working];
  const last = startRun(root, { after: [unclaimed, ...stopped].map(({ folder }) => folder.id) });
  last.finish("Done.");
  await until("the session", () => progressOf(working.folder).progress.sessionId);
  await requestStop(unclaimed, "interrupt");
  for (const { runner, folder } of stopped) runner.handle({ type: "interrupt", run: folder.id });
  const never = "interrupted, and its request was never sent";
  const maybe = "interrupted, and the agent was still starting, so its request may never have been sent";
  assert.deepEqual(
    [unclaimed.folder.read("outcome").failure.message, ...await Promise.all(stopped.map(({ answer }) => answer))],
    [
      ...[never, never, maybe].map((text) => `the run was ${text}`),
      "the turn was interrupted, and its commands were stopped",
    ],
  );
  const warnings = [[unclaimed, never], [queued, never], [silent, maybe]]
    .map(([{ folder }, text]) => `run ${folder.id} was ${text}`);
  assert.deepEqual((await last.outcome).warnings.sort(), warnings.sort());
});
