// A run's feed and inbox.
import assert from "node:assert/strict";
import { join } from "node:path";
import { makeWorkspace } from "../../scripts/tools/workspace.ts";
import { redactMessage, redactOutput, StreamRedactor } from "../../src/base/secrets.ts";
import { namesIn, removePath } from "../../src/os/files.ts";
import { FeedReader, FeedWriter, MAX_FEED_FILE_BYTES } from "../../src/runs/feed.ts";
import { RunFolder } from "../../src/runs/folder.ts";
import { post, receive, send } from "../../src/runs/inbox.ts";
import { OwnWorker, Worker } from "../../src/runs/worker.ts";
import { watchFolder } from "../../src/os/watch.ts";

const KEY = "sk-planted-0123456789abcdef";
const ANSWERED = { answer: { text: "PONG", restored: false }, warnings: [], endedAt: 0 };

function folderTest(name, body) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    const root = makeWorkspace("feed");
    const folder = RunFolder.in(root, "run");
    for (const path of [folder.path, join(root, "inbox"), join(root, "workers")]) {
      Deno.mkdirSync(path, { recursive: true });
    }
    folder.write("run", { id: folder.id });
    try {
      await body(folder);
    } finally {
      removePath(root);
    }
  });
}

folderTest("a feed has each step and each change of state, and neither the request nor a key", (folder) => {
  const feed = new FeedWriter(folder);
  feed.hide([KEY]);
  for (
    const event of [
      { type: "waiting", detail: "an earlier turn" },
      { type: "prompt", text: "the request" },
      { type: "message", text: `use ${KEY.slice(0, 5)}` },
      { type: "more", text: `${KEY.slice(5)} now` },
      { type: "needs-user", detail: "a dialog" },
      { type: "tool", name: "Bash", id: "1", target: `curl ${KEY}` },
      { type: "tool-result", id: "1", failed: true },
    ]
  ) feed.append(event);
  feed.close(ANSWERED);
  const entries = new FeedReader(folder).read();
  const ofType = (...types) => entries.filter(({ type }) => types.includes(type));
  assert.deepEqual(
    ofType("state").map(({ progress }) => progress.state),
    ["starting", "queued", "working", "needs_user", "working", "answered"],
  );
  assert.deepEqual(ofType("message", "more", "tool", "tool-result").map(({ at: _, ...event }) => event), [
    { type: "message", text: "use [redacted] now" },
    { type: "tool", name: "Bash", id: "1", target: "curl [redacted]" },
    { type: "tool-result", id: "1", failed: true },
  ]);
  assert.doesNotMatch(JSON.stringify(entries), /the request/);
});

folderTest("a feed stays private and bounded, and a late reader still learns the session", (folder) => {
  const feed = new FeedWriter(folder);
  feed.append({ type: "session", id: "s-1" });
  for (let count = 0; count < 200; count++) feed.append({ type: "tool", name: "Bash", target: "x".repeat(100_000) });
  feed.close(ANSWERED);
  const files = namesIn(folder.path).filter((name) => name.startsWith("feed"))
    .map((name) => Deno.statSync(join(folder.path, name)));
  assert.equal(files.length, 2);
  for (const { size, mode } of files) {
    assert(size < 1.1 * MAX_FEED_FILE_BYTES);
    if (Deno.build.os !== "windows") assert.equal(mode & 0o077, 0);
  }
  const reader = new FeedReader(folder);
  reader.read();
  assert.deepEqual([reader.progress.state, reader.progress.sessionId, reader.read()], ["answered", "s-1", []]);
});

Deno.test("a key is redacted wherever a stream splits it, and when an agent has shortened it", () => {
  const text = `a ${KEY} s sk-p b`;
  for (let at = 0; at <= text.length; at++) {
    const redactor = new StreamRedactor([KEY]);
    const shown = redactor.push(text.slice(0, at)) + redactor.push(text.slice(at)) + redactor.flush();
    assert.equal(shown, "a [redacted] s sk-p b");
  }
  const start = KEY.slice(0, 18);
  assert.equal(redactMessage(`${start}... sk-p… ${start}`, [KEY]), "[redacted]... sk-p… [redacted]");
});

Deno.test("raw output shows no piece of a key that is spread over JSON events", () => {
  const events = (pieces) => pieces.map((text) => JSON.stringify({ type: "delta", text })).join("\n");
  const pieces = `a "b" ${KEY} c ${KEY.slice(0, 11)}`.match(/.{1,4}/g);
  const shown = redactOutput(events(pieces), [KEY]).split("\n").map((line) => JSON.parse(line).text);
  assert.match(shown.join(""), /^a "b" (\[redacted\])+ c (\[redacted\])+$/);
  assert.equal(redactOutput(events(["sk-", "other"]), [KEY]), events(["sk-", "other"]));
});

folderTest("an inbox acknowledges a worker's own messages in order, and withdraws an unread one", async (folder) => {
  const cancel = (run) => ({ type: "cancel", run });
  const [worker, other] = ["aa", "bb"].map((id) => new Worker(folder.conversation, id));
  assert.equal(await send(worker, cancel("early"), 0), "closed");
  const own = new OwnWorker(RunFolder.in(worker.conversation, worker.id), { path: join(folder.path, "session") });
  assert.equal(await send(worker, cancel("unread"), 0), "silent");
  const heard = [];
  const stop = watchFolder(worker.inbox, 250, () => receive(worker, ({ run }) => ({ accepted: heard.push(run) > 0 })));
  post(other, cancel("another's"));
  for (const run of "abcdefgh") post(worker, cancel(run));
  assert.deepEqual(await send(worker, cancel("!"), 60_000), { accepted: true });
  assert.equal(heard.join(""), "abcdefgh!");
  stop();
  post(worker, cancel("late"));
  own.retire();
  assert.deepEqual(namesIn(worker.inbox).map((name) => join(worker.inbox, name)), other.messageFiles());
});
