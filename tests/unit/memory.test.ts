// How many conversations are remembered.
import assert from "node:assert/strict";
import { join } from "node:path";
import { currentHost } from "../../src/os/current-host.ts";
import { namesIn } from "../../src/os/files.ts";
import { allMemories, forgetOldest, remember, rememberEnd } from "../../src/runs/memory.ts";
import { boxTest } from "../support/box.ts";

const idOf = (number) => number.toString(16).padStart(12, "0");
const idsFrom = (first, count) => Array.from({ length: count }, (_, index) => idOf(first + index));
const hostOf = (box) => ({ ...currentHost(), env: { SUMMON_HOME: box.summonHome }, cwd: box.project });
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

boxTest("the 500 conversations that were last used are kept, whenever they began", (box) => {
  const root = withOldConversations(box, 510);
  remember(join(root, idOf(1)), runOf(idOf(999)));
  forgetOldest(hostOf(box));
  assert.deepEqual(namesIn(root), [idOf(1), ...idsFrom(12, 499)]);
  assert.deepEqual(allMemories(hostOf(box)).map(({ id }) => id), [idOf(1), ...idsFrom(12, 499).toReversed()]);
});

boxTest("a run that is collected late does not bring back its forgotten conversation", (box) => {
  const root = withOldConversations(box, 501);
  forgetOldest(hostOf(box));
  rememberEnd({ ...runOf(idOf(1)), memory: join(root, idOf(1)) }, { answer: "PONG" });
  assert.deepEqual(namesIn(root), idsFrom(2, 500));
});
