// From a new worktree to its review, its apply, a further turn and an undo.
import assert from "node:assert/strict";
import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
import { answerOf, assertFails, boxTest } from "../support/box.ts";
import { Pane } from "../support/desktop.ts";
import { addFakeAcpAgent, fakeTest } from "../support/fake.ts";
import { Repo } from "../support/repository.ts";
import { until } from "../support/until.ts";
import { backdate, pictureOf, shell, useShellAgent, workInWorktree } from "../support/worktree.ts";

function flowTest(name, body) {
  boxTest(name, (box) => {
    useShellAgent(box);
    return body(box, new Repo(box, { "a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env*\nnode_modules\n" }));
  });
}

const reply = (box, run, script) =>
  box.summon(["reply", run, "-m", "more", "--json"], { env: { AGENT_SCRIPT: script } });

flowTest("diff is a patch that git takes, and neither it nor --dry-run changes anything", async (box, repo) => {
  repo.write({ "b.txt": "the user's\n" });
  const script =
    "echo more >> a.txt; git commit -qm x a.txt; rm b.txt; printf '\\0\\377' > '新 bin'; printf 'caf\\351\\r\\n' > latin";
  const { run, cwd } = await workInWorktree(box, script);
  const [before, work] = [pictureOf(box.project), pictureOf(cwd)];
  const changes = [["a.txt", "modified"], ["b.txt", "deleted"], ["latin", "added"], ["新 bin", "added"]]
    .map(([path, kind]) => ({ path, kind }));
  const { json } = await box.summon(["apply", run, "--dry-run", "--json"]);
  assert.deepEqual([json.status, json.changes, json.worktree], ["would_apply", changes, cwd]);
  assert.deepEqual((await box.summon(["diff", run, "--json"])).json.changes, changes);
  assert.match(answerOf(await box.summon(["diff", run, "--stat"])), /a\.txt +\| +1 \+\n[^]*4 files changed/);
  assertFails(await box.summon(["apply", run, "--dry-run", "--undo"]), 64, /do not go together/);
  assert.deepEqual([pictureOf(box.project), pictureOf(cwd)], [before, work]);
  answerOf(await box.spawn(["sh", "-c", '"$0" diff "$1" | git apply', box.program, run]).done);
  assert.deepEqual(pictureOf(box.project), work);
});

flowTest("a reply after apply works on the project as it then is, and each apply can be undone", async (box, repo) => {
  const { run, cwd } = await workInWorktree(box, "echo first >> a.txt", "--name", "job");
  answerOf(await box.summon(["apply", "job"]));
  assertFails(await box.summon(["diff", run]), 65, /has been applied/);
  repo.write({ "b.txt": "edited since\n" });
  const { json } = await reply(box, "job", "cat b.txt >> a.txt");
  assert.deepEqual([json.cwd, json.changes, repo.read("a.txt")], [
    cwd,
    [{ path: "a.txt", kind: "modified" }],
    "a\nfirst\n",
  ]);
  answerOf(await box.summon(["apply", run]));
  assert.equal(repo.read("a.txt"), "a\nfirst\nedited since\n");
  for (const text of ["a\nfirst\n", "a\n"]) {
    answerOf(await box.summon(["apply", run, "--undo"]));
    assert.equal(repo.read("a.txt"), text);
  }
  assertFails(await box.summon(["apply", run, "--undo"]), 65, /no apply to undo/);
  answerOf(await box.summon(["apply", run]));
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["a\nfirst\nedited since\n", "edited since\n"]);
});

flowTest("an undo after a further turn gives back a file that git has come to ignore", async (box, repo) => {
  repo.write({ notes: "mine\n" });
  const { run } = await workInWorktree(box, "echo agent >> notes; echo notes >> .gitignore; echo new > gone");
  answerOf(await box.summon(["apply", run]));
  answerOf(await reply(box, run, "rm gone"));
  answerOf(await box.summon(["apply", run, "--undo"]));
  assert.equal(repo.read("notes"), "mine\n");
  const { json } = await box.summon(["apply", run, "--json"]);
  assert.deepEqual([json.changes.map(({ path }) => path), repo.read("notes")], [
    [".gitignore", "notes"],
    "mine\nagent\n",
  ]);
});

flowTest(
  "an undo gives the work back after a commit in the project, and after a reset in the worktree",
  async (box, repo) => {
    const { run } = await workInWorktree(box, "echo agent >> a.txt; echo agent > new");
    const applyAgain = async () => {
      answerOf(await box.summon(["apply", run]));
      assert.deepEqual([repo.read("a.txt"), repo.read("new")], ["a\nagent\n", "agent\n"]);
    };
    await applyAgain();
    answerOf(await reply(box, run, "git stash -qu; echo more >> b.txt"));
    answerOf(await box.summon(["apply", run, "--undo"]));
    await applyAgain();
    repo.commit({});
    answerOf(await box.summon(["apply", run, "--undo"]));
    repo.git("reset", "-q", "--hard", "HEAD~1");
    await applyAgain();
  },
);

flowTest("a file that git rewrote under the user's umask keeps its mode", async (box) => {
  const env = { AGENT_SCRIPT: "echo agent >> a.txt; git stash -q; git stash pop -q" };
  const words = [
    "sh",
    "-c",
    'umask 077; exec "$@"',
    "sh",
    box.program,
    "run",
    "--worktree",
    "--name",
    "job",
    "-m",
    "x",
  ];
  answerOf(await box.spawn(words, { env }).done);
  answerOf(await box.summon(["apply", "job"]));
  assert.equal(pictureOf(box.project)["a.txt"], "644 a\nagent\n");
});

flowTest("what the agent made beside its worktree stays, and is named", async (box) => {
  const { run, cwd } = await workInWorktree(box, "echo notes > ../notes.md");
  assert.match((await box.summon(["apply", run, "--discard"])).stderr, /outside its copy.*notes\.md\n/);
  backdate(box, cwd, 8);
  assertFails(await box.summon(["apply", run, "--undo"]), 65, /7 days/);
  assert.deepEqual(pictureOf(join(cwd, "..")), { "notes.md": "644 notes\n" });
});

flowTest("an undo leaves a repository of the agent's in which the user has gone on", async (box, repo) => {
  const { run } = await workInWorktree(box, "git init -q app; cd app; echo x > x; git add x; git commit -qm x");
  answerOf(await box.summon(["apply", run]));
  shell(box, "cd app; echo u > u; git add u; git commit -qm mine");
  assert.deepEqual((await box.summon(["apply", run, "--undo", "--json"])).json.left, ["app/.git"]);
  answerOf(await box.summon(["apply", run]));
  assert.deepEqual([repo.read("app/x"), shell(box, "git -C app log --format=%s")], ["x\n", "mine\nx\n"]);
});

flowTest("an edit that builds on the output of worktree_setup brings that output along", async (box, repo) => {
  box.configure({ defaults: { worktree_setup: ["sh", "-c", "echo setup | tee made unused >> a.txt"] } });
  const { run } = await workInWorktree(box, "echo agent | tee -a made >> a.txt");
  assert.equal((await box.summon(["apply", run, "--json"])).json.changes.length, 2);
  assert.deepEqual([repo.read("a.txt"), repo.read("made")], ["a\nsetup\nagent\n", "setup\nagent\n"]);
});

flowTest("work that follows a killed worktree_setup is applied", async (box, repo) => {
  const { run } = await workInWorktree(box, "true");
  answerOf(await box.summon(["apply", run]));
  box.configure({ defaults: { worktree_setup: ["sh", "-c", "kill -9 $PPID"] } });
  assert.equal((await reply(box, run, "true")).code, 137);
  box.configure({ defaults: { worktree_setup: null } });
  answerOf(await reply(box, run, "echo agent > new"));
  assert.match((await box.summon(["apply", run])).stderr, /worktree_setup has not finished/);
  assert.equal(repo.read("new"), "agent\n");
});

flowTest("--undo leaves and names a path that has changed since, and ends after 7 days", async (box, repo) => {
  const { run, cwd } = await workInWorktree(box, "echo agent >> a.txt; echo agent >> b.txt");
  answerOf(await box.summon(["apply", run]));
  repo.write({ "b.txt": "rewritten\n" });
  const { json } = await box.summon(["apply", run, "--undo", "--json"]);
  assert.deepEqual([json.left, repo.read("a.txt"), repo.read("b.txt")], [["b.txt"], "a\n", "rewritten\n"]);
  assert.equal(Deno.readTextFileSync(join(/before it is in (.*)/.exec(json.warnings[0])[1], "b.txt")), "b\n");
  assert.deepEqual([pictureOf(cwd)["a.txt"], pictureOf(cwd)["b.txt"]], ["644 a\nagent\n", "644 b\nagent\n"]);

  repo.write({ "b.txt": "b\n" });
  answerOf(await box.summon(["apply", run]));
  const file = join(cwd, "..", "..", "worktree.json");
  const record = JSON.parse(Deno.readTextFileSync(file));
  box.write(file, { ...record, applies: record.applies.map((apply) => ({ ...apply, at: apply.at - 8 * 86_400_000 })) });
  assertFails(await box.summon(["apply", run, "--undo"]), 65, /7 days/);
  assert.deepEqual(pictureOf(join(file, "..", "applies")), {});
});

flowTest(
  ".worktreeinclude copies ignored files in, however it was saved, and they come back only when asked for",
  async (box, repo) => {
    repo.write({
      ".worktreeinclude": "\uFEFF.env*\r\n# not this one\r\n!.env.prod\r\n",
      ".env": "k\n",
      ".env.prod": "p\n",
    });
    const { run } = await workInWorktree(box, "cp .env seen; test ! -e .env.prod; echo changed > .env");
    const { json } = await box.summon(["apply", run, "--json"]);
    assert.deepEqual([repo.read("seen"), repo.read(".env")], ["k\n", "k\n"]);
    assert.deepEqual(json.ignored, [".env"]);
    answerOf(await box.summon(["apply", run, "--only", ".env"]));
    assert.equal(repo.read(".env"), "changed\n");
  },
);

flowTest("worktree_setup runs once before the agent, and what it writes is not the agent's work", async (box, repo) => {
  const script = 'echo "$1" >> a.txt; echo lock > made; ln -s "$SUMMON_PROJECT" node_modules; echo noise';
  box.configure({ defaults: { worktree_setup: ["sh", "-c", script, "sh", "$HOME; {cwd}"] } });
  const json = await workInWorktree(box, "cp a.txt seen; test -f node_modules/b.txt");
  assert.deepEqual([json.answer, json.changes], ["done", [{ path: "seen", kind: "added" }]]);
  answerOf(await reply(box, json.run, "cmp a.txt seen"));
  assert.deepEqual((await box.summon(["apply", json.run, "--json"])).json.changes, json.changes);
  assert.deepEqual([repo.read("seen"), repo.read("a.txt")], ["a\n$HOME; {cwd}\n", "a\n"]);
});

flowTest("a worktree_setup that fails is the run's failure, and the agent does not start", async (box) => {
  const env = { AGENT_SCRIPT: 'touch "$PROJECT/started"' };
  for (
    const [argv, said] of [[["sh", "-c", "echo no network >&2; exit 3"], /code 3: no network/], [
      ["nowhere"],
      /nowhere/,
    ]]
  ) {
    box.configure({ defaults: { worktree_setup: argv } });
    assertFails(await box.run(["--worktree"], "ping", env), 69, /worktree_setup failed/, said);
  }
  assert.equal(statOf(join(box.project, "started")), undefined);
});

flowTest("a run that is cancelled during worktree_setup leaves no copy to review", async (box) => {
  const began = join(box.root, "began");
  box.configure({ defaults: { worktree_setup: ["sh", "-c", 'touch made "$0"; sleep 600', began] } });
  const id = await box.detach(["--worktree"]);
  await until("the setup", () => statOf(began));
  assert.match((await box.summon(["cancel", id])).stderr, /its request was never sent/);
  const { json } = await box.summon(["wait", id, "--json"]);
  assert.deepEqual([json.error.code, json.worktree], ["cancelled", null]);
  assert.deepEqual((await box.summon(["status", "--json"])).json.worktrees, []);
});

flowTest("git push --all publishes none of the user's uncommitted work", async (box, repo) => {
  repo.write({ secret: "untracked key\n", "a.txt": "uncommitted key\n" });
  const { worktree } = await workInWorktree(box, "echo x > x; git add -A; git commit -qm 'All of it'");
  const pushed = shell(box, "git init -q --bare ../far; git push -q --all ../far; git -C ../far log --all -p");
  assert.doesNotMatch(pushed, /key/);
  assert.equal(repo.git("log", "-1", "--format=%s", worktree.branch), "All of it\n");
});

flowTest("a huge untracked file is announced, and does not go into the project's .git", async (box) => {
  shell(box, "truncate -s 101M huge.bin");
  const { stderr } = await box.run(["--worktree"], "ping", { AGENT_SCRIPT: "test -s huge.bin" });
  assert.match(stderr, /huge\.bin \(101 MB\) is uncommitted/);
  assert.doesNotMatch(shell(box, "git cat-file --batch-all-objects --batch-check"), /blob \d{6}/);
});

flowTest("a project that has moved is named with the work's place, and is found from inside", async (box) => {
  const { run, cwd } = await workInWorktree(box, "echo agent >> a.txt");
  const moved = join(box.root, "moved");
  Deno.renameSync(box.project, moved);
  const refusal = await box.summon(["apply", run], { cwd: box.root });
  assertFails(refusal, 65, /run this command inside it/);
  assert(refusal.stderr.includes(cwd) && !refusal.stderr.includes("--cwd"));
  Deno.mkdirSync(box.project);
  const other = new Repo(box, { "a.txt": "a\n", "other.txt": "an unrelated repository\n" });
  answerOf(await box.summon(["reply", run, "-m", "more"], { cwd: moved, env: { AGENT_SCRIPT: "true" } }));
  assert.equal(other.git("for-each-ref", "refs/summon"), "");
  assertFails(await box.summon(["apply", run]), 65, /run this command inside it/);
  answerOf(await box.summon(["apply", run], { cwd: moved }));
  assert.deepEqual([moved, box.project].map((root) => pictureOf(root)["a.txt"]), ["644 a\nagent\n", "644 a\n"]);
});

flowTest("an apply is undone in a project that has been renamed since, and is listed there", async (box) => {
  const { run } = await workInWorktree(box, "echo agent >> a.txt");
  answerOf(await box.summon(["apply", run]));
  const cwd = join(box.root, "moved");
  Deno.renameSync(box.project, cwd);
  answerOf(await box.summon(["apply", run, "--undo"], { cwd }));
  assert.equal(pictureOf(cwd)["a.txt"], "644 a\n");
  assert.equal((await box.summon(["list", "--json"], { cwd })).json.conversations.length, 1);
});

flowTest(
  "beside a moved project and its clone, diff redirects no apply, and an undo follows its apply",
  async (box) => {
    const { run } = await workInWorktree(box, "echo agent >> a.txt");
    shell(box, 'mv "$PWD" ../old; cd ..; git clone -q old "$OLDPWD"');
    const cwd = join(box.root, "old");
    const files = () => [box.project, cwd].map((root) => pictureOf(root)["a.txt"]);
    answerOf(await box.summon(["diff", run], { cwd }));
    answerOf(await box.summon(["apply", run, "--dry-run"], { cwd }));
    answerOf(await box.summon(["apply", run]));
    assert.deepEqual(files(), ["644 a\nagent\n", "644 a\n"]);
    answerOf(await box.summon(["apply", run, "--undo"], { cwd }));
    assert.deepEqual(files(), ["644 a\n", "644 a\n"]);
    answerOf(await box.summon(["apply", run], { cwd }));
    assert.deepEqual(files(), ["644 a\n", "644 a\nagent\n"]);
  },
);

flowTest("an undo finds the folder of its apply, though a reply has since copied a clone at its path", async (box) => {
  const { run } = await workInWorktree(box, "echo agent >> a.txt");
  answerOf(await box.summon(["apply", run]));
  shell(box, 'mv "$PWD" ../old; cd ..; git clone -q old "$OLDPWD"');
  answerOf(await reply(box, run, "true"));
  const cwd = join(box.root, "old");
  answerOf(await box.summon(["apply", run, "--undo"], { cwd }));
  assert.equal(pictureOf(cwd)["a.txt"], "644 a\n");
  answerOf(await box.summon(["apply", run], { cwd }));
  assert.equal(pictureOf(cwd)["a.txt"], "644 a\nagent\n");
});

flowTest("an undo gives its work to a copy that was made while that work was stashed", async (box, repo) => {
  const { run } = await workInWorktree(
    box,
    "echo agent >> a.txt; rm b.txt; mkdir b.txt; echo new > b.txt/c; rm .gitignore",
  );
  const before = pictureOf(box.project);
  answerOf(await box.summon(["apply", run]));
  const applied = pictureOf(box.project);
  repo.git("add", "-A");
  repo.git("stash", "-q");
  answerOf(await reply(box, run, "true"));
  repo.git("stash", "pop", "-q");
  answerOf(await box.summon(["apply", run, "--undo"]));
  assert.deepEqual(pictureOf(box.project), before);
  answerOf(await box.summon(["apply", run]));
  assert.deepEqual(pictureOf(box.project), applied);
});

flowTest("an undo leaves the project a stashed edit whose file a later turn has edited too", async (box, repo) => {
  const { run, cwd } = await workInWorktree(box, "echo agent >> a.txt; echo agent >> b.txt");
  answerOf(await box.summon(["apply", run]));
  repo.git("stash", "-q");
  answerOf(await reply(box, run, "echo later >> a.txt"));
  repo.git("stash", "pop", "-q");
  assert.deepEqual((await box.summon(["apply", run, "--undo", "--json"])).json.left, ["a.txt"]);
  const files = (root) => ["a.txt", "b.txt"].map((name) => pictureOf(root)[name]);
  assert.deepEqual(files(box.project), ["644 a\nagent\n", "644 b\n"]);
  assert.deepEqual(files(cwd), ["644 a\nlater\n", "644 b\nagent\n"]);
});

flowTest("a project that has moved to another disk is found again after an apply and a rename", async (box) => {
  const { run } = await workInWorktree(box, "echo agent >> a.txt");
  const [moved, cwd] = ["moved", "renamed"].map((name) => join(box.root, name));
  shell(box, 'cp -a "$PWD" ../moved; rm -rf "$PWD"');
  answerOf(await box.summon(["apply", run], { cwd: moved }));
  Deno.renameSync(moved, cwd);
  answerOf(await box.summon(["reply", run, "-m", "more"], { cwd, env: { AGENT_SCRIPT: "echo again >> a.txt" } }));
  answerOf(await box.summon(["apply", run], { cwd }));
  assert.equal(pictureOf(cwd)["a.txt"], "644 a\nagent\nagain\n");
});

flowTest("a name is ambiguous from elsewhere when a second project has taken the first one's path", async (box) => {
  await workInWorktree(box, "echo agent >> a.txt", "--name", "fix");
  const cwd = join(box.root, "old");
  Deno.renameSync(box.project, cwd);
  answerOf(await box.summon(["apply", "fix"], { cwd }));
  Deno.mkdirSync(box.project);
  new Repo(box, { "a.txt": "another\n" });
  await workInWorktree(box, "echo agent >> a.txt", "--name", "fix");
  assertFails(await box.summon(["apply", "fix"], { cwd: box.home }), 64, /several conversations are named/);
  const { conversations } = (await box.summon(["list", "--json"], { cwd })).json;
  assert.deepEqual(conversations.map(({ project }) => project), [cwd]);
});

flowTest("a project that has begun its history again is still the project", async (box, repo) => {
  const { run } = await workInWorktree(box, "echo agent >> a.txt");
  shell(box, "rm -rf .git; git init -q; git add -A; git commit -qm again");
  const { worktree } = (await reply(box, run, "git commit -qam 'By the agent'")).json;
  assert.equal(repo.git("log", "-1", "--format=%s", worktree.branch), "By the agent\n");
  answerOf(await box.summon(["apply", run]));
  assert.equal(pictureOf(box.project)["a.txt"], "644 a\nagent\n");
});

for (const kind of ["typed", "cancelled"]) {
  fakeTest(`apply is refused while a ${kind} turn works in the worktree's window`, async (box, fake) => {
    const heard = addFakeAcpAgent(box, fake);
    const pane = new Pane(box);
    const repo = new Repo(box, { "a.txt": "a\n" });
    const { run, cwd } = (await box.run(["--profile", "acp", "--run-mode", "visible", "--worktree", "--json"])).json;
    const endless = '[["awaitCancel"]]';
    let id;
    if (kind === "typed") await pane.tmux("send-keys", endless, "Enter");
    else id = answerOf(await box.summon(["reply", run, "--detach", "-m", endless])).trim();
    await until("the second prompt", () => heard("session/prompt").length === 2);
    if (id) answerOf(await box.summon(["cancel", id]));
    box.write(join(cwd, "a.txt"), "half written");
    for (const flags of [[], ["--discard"]]) assertFails(await box.summon(["apply", run, ...flags]), 65, /still works/);
    assert.deepEqual([repo.read("a.txt"), pictureOf(cwd)["a.txt"]], ["a\n", "644 half written"]);
  });
}
