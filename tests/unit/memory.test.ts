// How many conversations are remembered.
import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn } from "../../src/os/files.ts";
import {
  allMemories,
  forgetOldestSometimes,
  forgetRun,
  remember,
  rememberEnd,
  rememberStart,
} from "../../src/runs/memory.ts";
import { storeToken } from "../../src/runs/token-files.ts";
import { boxTest } from "../support/box.ts";

const idOf = (number) => number.toString(16).padStart(12, "0");
const idsFrom = (first, count) => Array.from({ length: count }, (_, index) => idOf(first + index));
const hostOf = (box) => ({ env: { SUMMON_HOME: box.summonHome }, cwd: box.project });
const listed = (box) => allMemories(hostOf(box)).map(({ id }) => id);
const runOf = (id) => ({ id, profile: "fake", executor: "fake", cwd: "/project", startedAt: parseInt(id, 16) * 1000 });

/** Stores conversations that were last used long ago, in the order of their ids, and returns the folder with them all. */
function withOldConversations(box, count) {
  const root = join(box.summonHome, "handles");
  for (const run of idsFrom(1, count).map(runOf)) {
    remember(join(root, run.id), run);
    Deno.utimeSync(join(root, run.id), new Date(run.startedAt), new Date(run.startedAt));
  }
  return root;
}

boxTest("a lookup finds the 500 conversations that were last used, and deletes the others", (box) => {
  const root = withOldConversations(box, 510);
  remember(join(root, idOf(1)), runOf(idOf(999)));
  assert.deepEqual(listed(box), [idOf(1), ...idsFrom(12, 499).toReversed()]);
  assert.deepEqual(namesIn(root), [idOf(1), ...idsFrom(12, 499)]);
});

boxTest("runs delete the oldest conversations though none is ever looked up", (box) => {
  const root = withOldConversations(box, 500);
  const ids = idsFrom(0x1001, 16);
  for (const id of ids) forgetOldestSometimes(rememberStart(runOf(id), join(root, id)).memory);
  assert.deepEqual(namesIn(root), [...idsFrom(17, 484), ...ids]);
});

const LATE_WRITES = {
  "its end": (record) => rememberEnd(record, { answer: "PONG" }),
  "its session": (record) =>
    storeToken({ ...record, resumable: true, tokenFiles: [join(record.memory, "token")] }, "s-1"),
};
for (const [what, write] of Object.entries(LATE_WRITES)) {
  boxTest(`a run that notes ${what} does not bring back a conversation beyond the 500`, (box) => {
    const root = withOldConversations(box, 501);
    write({ ...runOf(idOf(1)), memory: join(root, idOf(1)) });
    assert.ok(!listed(box).includes(idOf(1)));
  });
}

boxTest("a run that cannot start pushes no conversation out", (box) => {
  const root = withOldConversations(box, 500);
  forgetRun(rememberStart(runOf(idOf(0x1000)), join(root, idOf(0x1000))));
  assert.deepEqual(listed(box), idsFrom(1, 500).toReversed());
});

boxTest("conversations that began at one moment keep their order in the lookup that forgets others", (box) => {
  const root = withOldConversations(box, 502);
  for (const id of idsFrom(501, 2)) {
    remember(join(root, id), { ...runOf(id), startedAt: 999_000 });
    Deno.utimeSync(join(root, id), new Date(runOf(id).startedAt), new Date(runOf(id).startedAt));
  }
  assert.deepEqual(listed(box), listed(box));
});
