import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn, writeAtomically } from "../../src/os/files.ts";
import { boxTest } from "../support/box.ts";
import { until } from "../support/until.ts";

/** It has a file open until a draft appears beside it. */
const READER = `const file = Deno.openSync("settings"); console.log("open");
  while ([...Deno.readDirSync(".")].length === 1) await new Promise((resolve) => setTimeout(resolve, 100));
  file.close();`;

boxTest("a file that another program has open for a moment is replaced all the same", async (box) => {
  const file = box.write(join(box.project, "settings"), "old");
  const reader = box.spawn([Deno.execPath(), "eval", READER, box.root]);
  await until("the reader", () => reader.seen.stdout);
  writeAtomically(file, "new");
  assert.deepEqual([Deno.readTextFileSync(file), namesIn(box.project)], ["new", ["settings"]]);
});
