// How many conversations are remembered.
import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn } from "../../src/os/files.ts";
import { allMemories, remember, rememberStart } from "../../src/runs/memory.ts";
import { boxTest } from "../support/box.ts";

const idOf = (number) => number.toString(16).padStart(12, "0");
const idsFrom = (first, count) => Array.from({ length: count }, (_, index) => idOf(first + index));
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
  const host = { env: { SUMMON_HOME: box.summonHome }, cwd: box.project };
  assert.deepEqual(allMemories(host).map(({ id }) => id), [idOf(1), ...idsFrom(12, 499).toReversed()]);
  assert.deepEqual(namesIn(root), [idOf(1), ...idsFrom(12, 499)]);
});

boxTest("runs delete the oldest conversations though none is ever looked up", (box) => {
  const root = withOldConversations(box, 500);
  const ids = idsFrom(0x1001, 16);
  for (const id of ids) rememberStart(runOf(id), join(root, id));
  assert.deepEqual(namesIn(root), [...idsFrom(17, 484), ...ids]);
});
