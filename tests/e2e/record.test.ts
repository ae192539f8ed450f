// One record says what a conversation is, whichever shell or project asks, and whatever the clock says.
import assert from "node:assert/strict";
import { join } from "node:path";
import { changeConversation } from "../../src/conversation/record.ts";
import { removePath, statOf } from "../../src/os/files.ts";
import { answerOf, assertFails } from "../support/box.ts";
import { inSession, storeConversation } from "../support/conversations.ts";
import { Pane } from "../support/desktop.ts";
import { fakeTest } from "../support/fake.ts";
import { Repo } from "../support/repository.ts";
import { until } from "../support/until.ts";
import { composeHandoff } from "../../src/route/handoff.ts";

const resumed = (fake) =>
  fake.records().map(({ args }) => args.find((word) => word.startsWith("--continue="))?.slice(11));

function inOtherTemp(box) {
  const folder = Deno.makeTempDirSync({ dir: box.root });
  return { env: { TMPDIR: folder, TEMP: folder } };
}

fakeTest("a shell with another temp folder sees a running turn, and stops it", async (box, fake) => {
  inSession(box, fake, "s-1", ["mark"], ["gate"]);
  const id = await box.detach(["--name", "ch.part"]);
  await fake.reached("mark");
  const other = inOtherTemp(box);
  assertFails(await box.summon(["wait", "ch.part", "--for", "1ms"], other), 75, /summon wait ch\.part --for/);
  inSession(box, fake, "s-1");
  assert.equal(answerOf(await box.summon(["reply", "ch.part", "--interrupt", "-m", "more"], other)), "PONG");
  assertFails(await box.summon(["wait", id], other), 130, /interrupted/);
  assert.deepEqual(await box.processes(true), []);
});

fakeTest("apply from a shell with another temp folder leaves a copy in which the agent works", async (box, fake) => {
  new Repo(box, { "a.txt": "a" });
  fake.does(["gate"]);
  await box.detach(["--worktree", "--name", "fix"]);
  const { cwd } = await fake.reached();
  assertFails(await box.summon(["apply", "fix"], inOtherTemp(box)), 65, /fix still works/);
  assert(statOf(join(cwd, "a.txt")));
});

fakeTest("an answer outlasts the temp folder and any time, until it is delivered or forgotten", async (box) => {
  const [kept, forgotten] = [await box.detach(), await box.detach()];
  await until("the workers' end", async () => (await box.processes()).length === 0);
  removePath(box.runRoot);
  for (const name of ["", "run.json", "outcome.json"]) Deno.utimeSync(join(box.runFolder(kept), name), 1, 1);
  answerOf(await box.run());
  assert.equal(answerOf(await box.summon(["wait", kept])), "PONG");
  assert.match((await box.summon(["forget", forgotten])).stderr, /never collected/);
  assert.deepEqual(box.leftovers(), []);
});

fakeTest("a name belongs to its project, and from elsewhere it must be the only one", async (box, fake) => {
  const [a, b] = ["a", "b"].map((name) => join(box.write(join(box.root, name, "file"), ""), ".."));
  const reply = (cwd: string) => box.summon(["reply", "fix", "-m", "more"], { cwd });
  inSession(box, fake, "s-a");
  answerOf(await box.run(["--name", "fix", "--cwd", a]));
  answerOf(await reply(b));
  inSession(box, fake, "s-b");
  const { json } = await box.run(["--name", "fix", "--cwd", b, "--json"]);
  assert.deepEqual([json.warnings, json.handle], [[], json.run], "from here the name does not find it");
  answerOf(await reply(b));
  inSession(box, fake, "s-a");
  answerOf(await reply(a));
  const refused = await reply(box.project);
  assertFails(refused, 64);
  assert(refused.stderr.includes(`${json.run} in ${b}`) && refused.stderr.includes(` in ${a}`), refused.stderr);
  assert.deepEqual(resumed(fake), [undefined, "s-a", undefined, "s-b", "s-a"]);
});

fakeTest("forget, run twice, drops no answer of another project that has the same name", async (box) => {
  const [a, b] = ["a", "b"].map((name) => join(box.write(join(box.root, name, "app", "file"), ""), ".."));
  const ids = [await box.detach(["--name", "fix", "--cwd", a]), await box.detach(["--name", "fix", "--cwd", b])];
  await until("the workers' end", async () => (await box.processes()).length === 0);
  const { conversations } = (await box.summon(["list", "--all", "--json"])).json;
  assert.deepEqual(conversations.map(({ handle }) => handle), ids.toReversed(), "the table would show two equal rows");
  answerOf(await box.summon(["forget", "fix"], { cwd: a }));
  assertFails(await box.summon(["forget", "fix"], { cwd: a }), 64, new RegExp(`belongs to[^]*summon forget ${ids[1]}`));
  assert.equal(answerOf(await box.summon(["wait", "fix"], { cwd: a })), "PONG");
  answerOf(await box.summon(["forget", "fix"], { cwd: a }));
});

fakeTest("an empty .git, as Codex's sandbox makes one, neither joins projects nor splits one", async (box, fake) => {
  new Repo(box, { "sub/file": "" });
  const folders = ["a", "b"].map((name) => join(box.write(join(box.root, name, "file"), ""), ".."));
  const sub = join(box.project, "sub");
  Deno.mkdirSync(join(box.root, ".git"));
  for (const [index, cwd] of [...folders, sub].entries()) {
    inSession(box, fake, `s-${index}`);
    answerOf(await box.run(["--name", "fix", "--cwd", cwd]));
  }
  Deno.mkdirSync(join(sub, ".git"));
  for (const cwd of [sub, ...folders]) answerOf(await box.summon(["reply", "fix", "-m", "more"], { cwd }));
  assert.deepEqual(resumed(fake).slice(3), ["s-2", "s-0", "s-1"]);
});

fakeTest(
  "a conversation stays in view from its folder when git init changes that folder's project",
  async (box, fake) => {
    const cwd = join(box.write(join(box.project, "sub", "file"), ""), "..");
    const start = async (name: string, folder: string) => {
      inSession(box, fake, `s-${name}`);
      return (await box.run(["--name", name, "--cwd", folder, "--json"])).json;
    };
    const listed = async () =>
      (await box.summon(["list", "--json"], { cwd })).json.conversations.map(({ handle }) => handle);
    const older = await start("doc", box.project);
    const newer = await start("doc", cwd);
    const repo = new Repo(box);
    assert.deepEqual(await listed(), [newer.run, older.run]);
    assertFails(await box.summon(["reply", "doc", "-m", "more"]), 64, /several conversations are named/);
    const lastIn = async (cwd: string) =>
      (await box.summon(["reply", "--last", "-m", "more", "--json"], { cwd })).json.cwd;
    assert.equal(await lastIn(cwd), cwd);
    const inner = await start("new", cwd);
    repo.git("init", "-q", "sub");
    assert.deepEqual(await listed(), ["new", "doc"]);
    // The conversations of a nested repository do not fall to the outer one when it is deleted.
    await start("inner", cwd);
    for (const id of [inner.run, newer.run]) answerOf(await box.summon(["forget", id]));
    removePath(cwd);
    assert.equal(await lastIn(box.project), box.project);
  },
);

fakeTest("a queued reply resumes the session that the turn ahead of it names later", async (box, fake) => {
  inSession(box, fake, "unused");
  const runs = [];
  for (const session of ["s-1", "s-2", "s-3"]) {
    fake.does(["gate"], ["json", { session, text: "PONG" }]);
    const command = runs.length === 0 ? ["run", "--name", "job"] : ["reply", "job"];
    runs.push(answerOf(await box.summon([...command, "--detach", "-m", session])).trim());
  }
  fake.open();
  answerOf(await box.summon(["wait", runs.join()]));
  assert.deepEqual(resumed(fake), [undefined, "s-1", "s-2"]);
});

fakeTest("a reply behind a turn that names no session says that it was never sent", async (box, fake) => {
  inSession(box, fake, "unused");
  fake.does(["gate"], ["exit", 3]);
  await box.detach(["--name", "job"]);
  const id = answerOf(await box.summon(["reply", "job", "--detach", "-m", "more"])).trim();
  fake.open();
  assertFails(await box.summon(["wait", id]), 65, /no session to continue.*never sent/);
  assert.equal(fake.records().length, 1);
});

fakeTest(
  "the newest conversation is the one that was last written, though the clock has gone back",
  async (box, fake) => {
    inSession(box, fake, "earlier");
    const { run } = (await box.run(["--json"])).json;
    changeConversation(join(box.conversations, run), (conversation) => conversation.usedAt += 86_400_000);
    inSession(box, fake, "later");
    answerOf(await box.run());
    answerOf(await box.summon(["reply", "--last", "-m", "more"]));
    assert.equal(resumed(fake).at(-1), "later");
  },
);

fakeTest("--session of one of Summon's own conversations keeps its level and its copy", async (box, fake) => {
  new Repo(box, { "a.txt": "a" });
  inSession(box, fake, "s-1");
  box.configure({ executors: { fake: { permissions: { "read-only": {}, edit: {} } } } });
  const first = (await box.run(["--worktree", "--permissions", "read-only", "--json"])).json;
  const { json } = await box.run(["--session", "s-1", "--cwd", box.project, "--json"]);
  assert.deepEqual([json.handle, json.permissions, json.cwd], [first.handle, "read-only", first.cwd]);
});

fakeTest("results, hints and status name each conversation by its handle", async (box, fake) => {
  new Repo(box, { "a.txt": "a" });
  for (const name of ["parser", "docs"]) {
    inSession(box, fake, name, ["gate"]);
    await box.detach(["--name", name, "--worktree"]);
  }
  assertFails(await box.summon(["wait", "parser,docs", "--for", "1ms"]), 75, /summon wait parser,docs/);
  assert.match(answerOf(await box.summon(["status"])), /^parser +fake +background[^]*^WORKTREE.*\n(parser|docs) /m);
  fake.open();
  const { stdout, stderr } = await box.summon(["wait", "parser,docs"]);
  assert.equal(stdout, "--- parser: answer ---\nPONG\n--- docs: answer ---\nPONG\n");
  assert.match(stderr, /summon apply parser\n.*summon reply parser\n/);
  assert.doesNotMatch(stderr, /s2_/);
});

fakeTest(
  "a reply that would restart a window with a draft in it gets a new window, with those queued behind it",
  async (box, fake) => {
    const pane = new Pane(box);
    const answers = (...before) => [
      ["hook", "SessionStart"],
      ["row", { type: "assistant", message: { content: [{ type: "text", text: "PONG" }] } }],
      ["hook", "Stop"],
      ["row", { type: "system", subtype: "stop_hook_summary" }],
      ...before,
      ["gate", "never"],
    ];
    const reads = ["run", "sh", "-c", "read draft </dev/tty"];
    fake.does(...answers());
    answerOf(await box.run(["--profile", "claude", "--run-mode", "visible", "--name", "job"]));
    fake.does(...answers(reads, ["mark"]));
    answerOf(await box.summon(["reply", "job", "-m", "untouched"]));
    assert.equal(await pane.count(), 1);
    await pane.type("a draft");
    await fake.reached("mark");
    fake.does(...answers());
    const replies = await Promise.all([1, 2].map(() => box.summon(["reply", "job", "-m", "more"])));
    assert.deepEqual(replies.map(answerOf), ["PONG", "PONG"]);
    assert.match(replies.map(({ stderr }) => stderr).join(), /so a new window was opened/);
    const [, drafted, ...later] = fake.records();
    assert((await box.processes(true)).some(({ pid }) => pid === drafted.pid));
    assert.deepEqual([await pane.count(), later.length, later[0].parent], [2, 2, later[1].parent]);
    assert.deepEqual((await box.summon(["close", "job", "--json"])).json.closed, ["job", "job"]);
  },
);

fakeTest("a run that fails to start, and a refused reply after apply, leave no copy to review", async (box, fake) => {
  new Repo(box, { "a.txt": "a" });
  const copies = async () => (await box.summon(["status", "--json"])).json.worktrees;
  box.configure({ terminals: { dead: { command: Deno.execPath(), args: ["eval", "Deno.exit(3)"] } } });
  assertFails(await box.run(["--worktree", "--run-mode", "visible", "--terminal", "dead"]), 69);
  fake.does(["exit", 2]);
  assertFails(await box.run(["--worktree"]), 2);
  assert.deepEqual(await copies(), []);
  inSession(box, fake, "s-1");
  const { cwd } = (await box.run(["--worktree", "--name", "fix", "--json"])).json;
  box.write(join(cwd, "b.txt"), "b");
  assert.match(answerOf(await box.summon(["apply", "fix"])), /summon apply fix --undo\n/);
  assertFails(await box.summon(["reply", "fix", "-m", "more", "--effort", "high"]), 69);
  assert.deepEqual(await copies(), []);
});

fakeTest("a copy stays for an agent that still starts in its window when the run is cancelled", async (box, fake) => {
  new Repo(box, { "a.txt": "a" });
  fake.does(["gate"]);
  const id = await box.detach(["--worktree", "--profile", "claude", "--run-mode", "visible"]);
  const { cwd } = await fake.reached();
  assert.match((await box.summon(["cancel", id])).stderr, /the agent in it was not stopped/);
  assertFails(await box.summon(["wait", id]), 130);
  assert(statOf(join(cwd, "a.txt")));
  fake.open();
});

fakeTest("a background reply waits for a cancelled turn that goes on in the window", async (box, fake) => {
  inSession(box, fake, "s-1");
  answerOf(await box.run(["--name", "job"]));
  inSession(box, fake, "s-1", ["mark"], ["gate"]);
  answerOf(await box.summon(["reply", "job", "--run-mode", "visible", "--detach", "-m", "slow"]));
  await fake.reached("mark");
  await box.summon(["cancel", "job"]);
  inSession(box, fake, "s-1");
  const reply = box.start(["reply", "job", "-b", "-m", "more"]);
  await until("the note", () => /waits for its end/.test(reply.seen.stderr));
  assert.equal(fake.records().length, 2);
  fake.open();
  assert.equal(answerOf(await reply.done), "PONG");
});

fakeTest("a window is not busy with a request like its own that was sent elsewhere, and stopped", async (box, fake) => {
  new Pane(box);
  const content = [{ type: "text", text: composeHandoff({ skill: { value: null } }, "ping") }];
  const prompt = ["row", { type: "user", origin: { kind: "human" }, message: { content } }];
  fake.does(
    ["hook", "SessionStart"],
    prompt,
    ["row", { type: "assistant", message: { content: [{ type: "text", text: "PONG" }] } }],
    ["hook", "Stop"],
    ["row", { type: "system", subtype: "stop_hook_summary" }],
    ["gate"],
    prompt,
    ["mark"],
    ["gate", "never"],
  );
  answerOf(await box.run(["--profile", "claude", "--run-mode", "visible", "--name", "job"]));
  fake.open();
  await fake.reached("mark");
  assert.deepEqual((await box.summon(["close", "--all", "--json"])).json, { closed: ["job"], busy: [] });
});

fakeTest(
  "a job that no worker took leaves the disk with the next run, whichever conversation it is in",
  async (box) => {
    const id = "0123456789ab";
    storeConversation(box, id, 1, { turns: [{ id, state: "posted" }] });
    const job = box.write(join(box.conversations, id, "turns", id, "job.json"), "{}");
    Deno.utimeSync(job, 1, 1);
    answerOf(await box.run());
    assert.equal(statOf(job), undefined);
  },
);

fakeTest(
  "reply --cwd finds a conversation by its project, though it works in a copy of a subfolder",
  async (box, fake) => {
    new Repo(box, { "site/a.txt": "a" });
    inSession(box, fake, "s-1");
    const { cwd } = (await box.run(["--worktree", "--cwd", "site", "--json"])).json;
    const args = ["reply", "--last", "--cwd", box.project, "-m", "more", "--json"];
    assert.equal((await box.summon(args, { cwd: box.home })).json.cwd, cwd);
  },
);

fakeTest("cancel names the queued replies that go on, and with --interrupt none of them begins", async (box, fake) => {
  inSession(box, fake, "s-1", ["gate"]);
  await box.detach(["--name", "job"]);
  await fake.reached();
  const queue = async () => answerOf(await box.summon(["reply", "job", "--detach", "-m", "more"])).trim();
  const [second, third] = [await queue(), await queue()];
  assert.match((await box.summon(["cancel", await queue()])).stderr, /is cancelled, and its request was never sent\n/);
  assert((await box.summon(["cancel", "job"])).stderr.includes(`go on (${second}, ${third})`));
  await fake.reached("launch", 2);
  await box.summon(["cancel", "job", "--interrupt"]);
  assertFails(await box.summon(["wait", third]), 130, /never sent/);
  assert.equal(fake.records().length, 2);
});
