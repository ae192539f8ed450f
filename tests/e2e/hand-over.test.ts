// Moving a conversation, its turns as material, the caller's own words, and what a profile or a project can state.
import assert from "node:assert/strict";
import { join } from "node:path";
import { answerOf, assertFails, type Box } from "../support/box.ts";
import { inSession, storeConversation } from "../support/conversations.ts";
import { fakeTest } from "../support/fake.ts";
import { connectClient } from "../support/mcp-client.ts";
import { Repo } from "../support/repository.ts";
import { until } from "../support/until.ts";

const KEY = "sk-made-up-vault-key-0123456789";
const user = (content: unknown, more = {}) => ({ type: "user", message: { role: "user", content }, ...more });
const model = (text: string) => ({
  type: "assistant",
  message: {
    id: crypto.randomUUID(),
    content: [{ type: "thinking", thinking: "private reasoning" }, { type: "text", text }],
    stop_reason: "end_turn",
  },
});

function writeTranscript(box: Box, ...rows: object[]) {
  const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  return box.write(join(box.home, ".claude", "projects", "project", "earlier.jsonl"), text);
}

/** A conversation with Claude Code, named post, whose turns ended in these states. */
function storePost(box: Box, ...states: string[]) {
  const settings = {
    task: "general",
    skill: null,
    model: "opus",
    permissions: "auto",
    runMode: "background",
    addDirs: [],
  };
  storeConversation(box, "aaaaaaaaaaa0", 1, {
    names: ["post"],
    session: "earlier",
    route: { profile: "claude", executor: "claude-code", endpoint: "", cwd: box.project, settings },
    turns: states.map((state, index) => ({ id: `aaaaaaaaaaa${index}`, state })),
  });
}

const THREE_TURNS = [
  user("first"),
  model("one"),
  user("a summary", { isCompactSummary: true }),
  user([{ type: "text", text: "<ide_opened_file>a.ts</ide_opened_file>" }, { type: "text", text: "second\r\n" }]),
  model("two"),
  user("third"),
];
const lastPrompt = (fake) => fake.records().at(-1).prompt;

fakeTest(
  "a move sends the failed request once, and sends the turns again until they are answered",
  async (box, fake) => {
    storePost(box, "answered", "failed");
    writeTranscript(box, user("first"), model("one"), user("a summary", { isCompactSummary: true }), user("second"));
    fake.does(["exit", 3]);
    assertFails(await box.summon(["reply", "post", "-p", "fake"]), 3);
    assert.match(
      lastPrompt(fake),
      /Request:\nsecond\n[^]*request ---\nfirst\n.*\(claude-code\) ---\none\n--- End of the/,
    );
    assert.doesNotMatch(lastPrompt(fake), /summary|reasoning|second[^]*second/);
    inSession(box, fake, "later");
    const { json } = await box.summon(["reply", "post", "-m", "third", "--json"]);
    assert.deepEqual([json.answer, json.handle, json.profile, json.model], ["PONG", "post", "fake", null]);
    assert.match(lastPrompt(fake), /Request:\nthird\n[^]*first[^]*one[^]*second\n--- turn 2: no answer/);
    answerOf(await box.summon(["reply", "post", "-m", "fourth"]));
    assert.match(lastPrompt(fake), /Request:\nfourth$/);
    assert(fake.records().at(-1).args.includes("--continue=later"));
  },
);

fakeTest("a reply behind a hand-over that fails is not sent without the earlier turns", async (box, fake) => {
  storePost(box, "answered");
  writeTranscript(box, user("first"), model("one"));
  inSession(box, fake, "later", ["gate"], ["exit", 3]);
  answerOf(await box.summon(["reply", "post", "-p", "fake", "--detach", "-m", "second"]));
  const queued = answerOf(await box.summon(["reply", "post", "--detach", "-m", "third"])).trim();
  fake.open();
  assertFails(
    await box.summon(["wait", queued]),
    65,
    /failed to hand the conversation over; its request was never sent\n/,
  );
  assert.equal(fake.records().length, 1);
});

fakeTest("a failed request is sent again only with its schema", async (box, fake) => {
  storePost(box, "answered");
  writeTranscript(box, user("first"), model("one"));
  box.configure({
    executors: { "claude-code": { command: box.writeProgram(join(box.root, "failing"), "Deno.exit(3)") } },
  });
  const schema = box.write(join(box.project, "schema.json"), { type: "object" });
  assert.notEqual((await box.summon(["reply", "post", "--schema", schema, "-m", "list them"])).code, 0);
  writeTranscript(box, user("first"), model("one"), user("list them"));
  assertFails(await box.summon(["reply", "post", "-p", "fake"]), 64, /had a schema/, /--schema/);
  assert.equal(fake.records().length, 0);
});

fakeTest("a move that would lose turns, or has nothing to send, is refused and changes nothing", async (box, fake) => {
  storePost(box, "answered", "failed");
  const move = (...more: string[]) => box.summon(["reply", "post", "-p", "fake", ...more]);
  assertFails(await move("-m", "next"), 69, /no transcript of session earlier/);
  writeTranscript(box, user("first"), model("one"));
  assertFails(await move(), 65, /kept no copy of the request/);
  assertFails(await move("-m", "next", "--fork"), 64, /--from post/);
  box.configure({ executors: { fake: { background: { max_bytes: 400 } } } });
  assertFails(await move("-m", "next"), 65, /--from post --turns/);
  assert.deepEqual([fake.records().length, (await box.summon(["read", "post", "--json"])).json.profile], [0, "claude"]);
});

fakeTest("with the same agent and API, a move resumes the session with the new profile's model", async (box, fake) => {
  const permissions = { edit: { args: ["--edits"] }, auto: { args: ["--all"] } };
  box.configure({
    executors: { fake: { permissions, model_args: ["--model={model}"] } },
    profiles: { other: { executor: "fake", model: "small", permissions: "edit" } },
  });
  inSession(box, fake, "same", ["gate"]);
  await box.detach(["--name", "post", "--model", "large"]);
  assertFails(await box.summon(["reply", "post", "-p", "other", "-m", "early"]), 65, /a turn is under way/);
  fake.open();
  answerOf(await box.summon(["wait", "post"]));
  for (const flags of [["-p", "other"], []]) {
    answerOf(await box.summon(["reply", "post", ...flags, "-m", "next"]));
    assert.deepEqual(fake.records().at(-1).args, ["--edits", "--model=small", "--continue=same"]);
    assert.match(lastPrompt(fake), /Request:\nnext$/);
  }
});

fakeTest("--from, --turns and read --turn choose turns, in the shell and over MCP", async (box, fake) => {
  storePost(box, "answered");
  writeTranscript(box, ...THREE_TURNS);
  answerOf(await box.run(["--from", "post", "--turns", "last,1"]));
  const material = "--- turn 1: request ---\nfirst\n--- turn 1: answer (claude-code) ---\none\n" +
    "--- turn 3: request ---\nthird\n--- turn 3: no answer (claude-code) ---\n--- End of material ---";
  assert(lastPrompt(fake).endsWith(material));
  assertFails(await box.run(["--from", "post", "--turns", "2-4"]), 64, /there are 3/);
  assertFails(await box.run(["--from", "post", "--turns", "0"]), 64, /2,5-7/);
  assertFails(await box.run(["--turns", "1"]), 64, /--from/);
  const { call, client } = await connectClient(box, box.project);
  box.onClose(() => client.close());
  assert.match((await call("read", { conversation: "post", turn: 1 })).text, /first\n--- turn 1: answer ---\none\n$/);
  assert.equal((await call("run", { request: "ping", from: "post", turns: "1,3" })).text, "PONG");
  assert(lastPrompt(fake).endsWith(material));
  assert.equal((await call("reply", { conversation: "post", profile: "fake" })).text, "PONG");
  assert.match(lastPrompt(fake), /Request:\nthird\n/);
});

fakeTest("--user-message takes the user's words alone, and never guesses a session", async (box, fake) => {
  writeTranscript(box, ...THREE_TURNS);
  const env = { CLAUDE_CODE_SESSION_ID: "earlier" };
  fake.does(["echo"]);
  assert.equal(answerOf(await box.run(["--user-message", "1,2"], "", env)), "first\n\nsecond\r\n");
  assert.match(answerOf(await box.summon(["read", "caller", "--all"], { env })), /--- turn 3: request ---\nthird\n/);
  assertFails(await box.run(["--user-message", "last", "-m", "other"], "", env), 64, /two requests/);
  const unknown = [{}, { ...env, CODEX_THREAD_ID: "x" }, { ...env, GEMINI_CLI: "1" }, { CLAUDE_CODE_SESSION_ID: "x" }];
  for (const variables of unknown) assertFails(await box.run(["--user-message", "last"], "", variables), 69);
  assert.equal(fake.records().length, 1);
});

fakeTest("--in reviews the copy's work alone, and a move stays in that copy", async (box, fake) => {
  const repo = new Repo(box, { "a.txt": "a\n", "b.txt": "b\n" });
  repo.write({ "b.txt": "the user's edit\n" });
  box.configure({
    executors: { fake: { permissions: { "read-only": {}, edit: {} } } },
    profiles: { other: { executor: "fake" } },
  });
  inSession(box, fake, "work");
  const { cwd } = (await box.run(["--worktree", "--name", "work", "--json"])).json;
  assertFails(await box.run(["--in", "work", "--diff"]), 65, /changed nothing/);
  box.write(join(cwd, "a.txt"), "the agent's edit\n");
  repo.git("-C", cwd, "commit", "-qam", "Work");
  box.write(join(cwd, ".env"), "TOKEN=private\n");
  assert.equal((await box.summon(["reply", "work", "-p", "other", "-m", "more", "--json"])).json.cwd, cwd);
  inSession(box, fake, "review");
  const { json } = await box.run(["--in", "work", "--cwd", box.project, "--diff", "--json"]);
  assert.deepEqual([json.cwd, json.permissions], [cwd, "read-only"]);
  assert.match(lastPrompt(fake), /\+the agent's edit/);
  assert.doesNotMatch(lastPrompt(fake), /user's edit|private/);
  const { call, client } = await connectClient(box, box.project);
  box.onClose(() => client.close());
  const before = fake.records().length;
  await call("compare", { request: "ping", profiles: "fake,other", in: "work", diff: true });
  assert.deepEqual(fake.records().slice(before).map(({ prompt }) => prompt.includes("+the agent's edit")), [
    true,
    true,
  ]);
  assertFails(await box.run(["--in", "work", "--worktree"]), 64);
  answerOf(await box.summon(["apply", "work"]));
  assertFails(await box.run(["--in", "work"]), 65, /has been applied/);
});

fakeTest("a key_command's key reaches only the agent, and its faults show none of it", async (box, fake) => {
  const api = { endpoint: "FAKE_URL", keys: ["FAKE_API_KEY"] };
  box.configure({ executors: { fake: { api } } });
  const vault = (source: string) => box.writeProgram(join(box.root, "vault"), source);
  const command = JSON.stringify([vault(`console.log("${KEY}\\r\\nlogin: me")`)]);
  const add = ["profile", "add", "vault", "--executor", "fake", "--key-command"];
  assertFails(await box.summon([...add, "cat key | head"]), 64, /no shell/);
  answerOf(await box.summon([...add, command]));
  fake.does(["gate"], ["variable", "FAKE_API_KEY"]);
  const run = await box.detach(["-p", "vault"]);
  assert.equal((await fake.reached()).env.FAKE_API_KEY, KEY);
  assert(!box.runFiles(box.summonHome, box.conversations).some((text) => text.includes(KEY)));
  fake.open();
  assert.equal(answerOf(await box.summon(["wait", run])).trim(), "[redacted]");

  const faults: [string, RegExp][] = [
    [`console.log("${KEY}"); console.error("${KEY}"); Deno.exit(2)`, /exited with code 2/],
    ["", /printed no key/],
    [`console.log(prompt("Password") ?? "")`, /printed no key/],
    [`console.log("Password for ${KEY}:")`, /printed a question/],
    [`console.log("${KEY}"); setInterval(() => {}, 1000)`, /did not finish in 1s/],
  ];
  for (const [source, message] of faults) {
    vault(source);
    if (source.includes("setInterval")) answerOf(await box.summon(["config", "set", "defaults.signal_timeout", "1s"]));
    const result = await box.run(["-p", "vault"]);
    assertFails(result, 69, /key_command of profile "vault"/, message);
    assert(!result.stderr.includes(KEY.slice(-12)));
  }
  await until("the command's end", async () => (await box.processes(true)).length === 0);
  assert.equal(fake.records().length, 1);
});

fakeTest("projects.PATH holds one project's defaults, and outlasts its trust", async (box) => {
  new Repo(box, { "a.txt": "a\n" });
  const worktree_setup = [box.writeProgram(join(box.root, "setup"), "Deno.exit(4)")];
  box.configure({
    profiles: { other: { executor: "fake" } },
    projects: { [box.project]: { profile: "other", worktree_setup, trusted: true } },
  });
  answerOf(await box.summon(["trust", "--remove"]));
  assert.equal((await box.run(["--json"])).json.profile, "other");
  assert.equal((await box.run(["--json", "--cwd", box.temp])).json.profile, "fake");
  assertFails(await box.run(["--worktree"]), 69, /worktree_setup/);
});

fakeTest("--effort takes a listed level, and max is the highest", async (box, fake) => {
  box.configure({ executors: { fake: { effort_args: ["--effort={effort}"], effort_levels: ["low", "high"] } } });
  assertFails(await box.run(["--effort", "highest"]), 64, /it has low, high/);
  answerOf(await box.run(["--effort", "max"]));
  assert.deepEqual(fake.records().map(({ args }) => args), [["--effort=high"]]);
});

fakeTest(
  "a key that the user pasted to set up another profile does not go along with the caller's chat",
  async (box, fake) => {
    const key = "sk-made-up-pasted-key-0123456789";
    box.configure({ profiles: { other: { executor: "fake", env_file: "other.env", required_env: ["OTHER_KEY"] } } });
    box.writeEnvFile("other.env", { OTHER_KEY: key });
    const row = { type: "user", message: { role: "user", content: `My key is ${key}.` } };
    box.write(join(box.home, ".claude", "projects", "p", "s1.jsonl"), `${JSON.stringify(row)}\n`);
    fake.does(["out", "PONG"]);
    answerOf(await box.summon(["run", "--from", "caller", "-m", "go"], { env: { CLAUDE_CODE_SESSION_ID: "s1" } }));
    assert.match(fake.records()[0].prompt, /My key is /);
    assert.doesNotMatch(fake.records()[0].prompt, /0123456789/);
  },
);

fakeTest("a failed request is sent again only with its images", async (box, fake) => {
  storePost(box, "answered");
  writeTranscript(box, user("first"), model("one"));
  const command = box.writeProgram(join(box.root, "failing"), "Deno.exit(3)");
  box.configure({ executors: { "claude-code": { command }, fake: { attachments: ["image"] } } });
  const image = box.write(join(box.project, "chart.gif"), "GIF89a");
  assert.notEqual((await box.summon(["reply", "post", "--attach", image, "-m", "describe"])).code, 0);
  writeTranscript(box, user("first"), model("one"), user("describe"));
  assertFails(await box.summon(["reply", "post", "-p", "fake"]), 65, /had an image or a PDF/, /--attach/);
  assert.equal(fake.records().length, 0);
  answerOf(await box.summon(["reply", "post", "-p", "fake", "--attach", image]));
  assert.match(lastPrompt(fake), /Request:\ndescribe\n/);
});

fakeTest("an older failed request is never sent again in place of a newer, lost one", async (box, fake) => {
  storePost(box, "answered", "failed");
  writeTranscript(box, user("first"), model("one"), user("delete it"));
  box.configure({ profiles: { other: { executor: "fake" } } });
  fake.does(["exit", 3]);
  assertFails(await box.summon(["reply", "post", "-p", "fake", "-m", "no, keep it"]), 3);
  assertFails(await box.summon(["reply", "post", "-p", "other"]), 65, /kept no copy of the request/);
  assert.equal(fake.records().length, 1);
});

fakeTest("handed-over turns hold a repeated request once, and no other profile's key", async (box, fake) => {
  box.configure({ profiles: { other: { executor: "fake", env_file: "other.env", required_env: ["OTHER_KEY"] } } });
  box.writeEnvFile("other.env", { OTHER_KEY: KEY });
  storePost(box, "failed", "answered");
  writeTranscript(box, user("show the file"), user("show the file"), model(`It holds ${KEY}`));
  for (const command of [["run", "--from", "post"], ["reply", "post", "-p", "fake"]]) {
    answerOf(await box.summon([...command, "-m", "next"]));
    assert.equal(lastPrompt(fake).split("show the file").length, 2);
    assert.match(lastPrompt(fake), /It holds \[redacted\]/);
  }
});

fakeTest("profile add and profile list name the same variable for a missing key", async (box) => {
  const added = answerOf(await box.summon(["profile", "add", "deepseek", "--preset", "deepseek"]));
  assert.match(added, /Fill in ANTHROPIC_API_KEY/);
  const listed = answerOf(await box.summon(["profile", "list"]));
  assert.match(listed, /deepseek[^]*?needs\s+ANTHROPIC_API_KEY/);
});
