import assert from "node:assert/strict";
import { join } from "node:path";
import { attempt } from "../../src/os/attempt.ts";
import { namesIn } from "../../src/os/files.ts";
import { withLock } from "../../src/os/lock.ts";
import { boxTest } from "../support/box.ts";

boxTest("two waiters at a stale lock hold it one at a time", async (box) => {
  const file = join(box.root, "state.json");
  const longAgo = new Date(Date.now() - 60_000);
  for (let round = 0; round < 20; round++) {
    Deno.mkdirSync(`${file}.lock`);
    Deno.utimeSync(`${file}.lock`, longAgo, longAgo);
    const steps: string[] = [];
    const hold = () =>
      withLock(file, async () => {
        steps.push("in");
        await Deno.stat(`${file}.lock`);
        await Deno.writeTextFile(file, "held");
        steps.push("out");
      });
    await Promise.all([hold(), hold()]);
    assert.deepEqual(steps, ["in", "out", "in", "out"]);
    assert.deepEqual(namesIn(box.root).filter((name) => name.endsWith(".lock")), []);
  }
});

Deno.test("attempt hides what the system refuses, and no mistake", () => {
  assert.equal(attempt(() => Deno.statSync("/no/such/file")), undefined);
  assert.throws(() => attempt(() => JSON.parse("{")), SyntaxError);
  assert.throws(() => attempt(() => undefined.length), TypeError);
});
