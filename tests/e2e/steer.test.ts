// A steer is carried by the worker of the running turn, and gets a worker only for a turn of its own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
import { RunFolder } from "../../src/runs/folder.ts";
import { Worker } from "../../src/runs/worker.ts";
import { answerOf, assertFails } from "../support/box.ts";
import { fakeTest, useSteeredAgent } from "../support/fake.ts";
import { needs } from "../support/system.ts";
import { until } from "../support/until.ts";

/** Starts a turn that works until its gate opens, as a plain `run` does: in the command's own process. */
async function startTurn(box, fake, ...flags) {
  const journal = useSteeredAgent(box, fake);
  const run = box.start(["run", "--name", "job", "-m", "word-0", ...flags]);
  await until("the turn", () => journal().some(({ type }) => type === "heard"));
  const steer = async (...args: string[]) => {
    const id = answerOf(await box.summon(["reply", "job", "--steer", "--detach", ...args])).trim();
    const folder = new RunFolder(box.runFolder(id));
    await until("a worker to take it", () => !folder.has("job"));
    return { id, workers: Worker.all(folder.conversation) };
  };
  const heard = () => journal().filter(({ type }) => type === "heard").map(({ word }) => word);
  return { run, steer, journal, heard };
}

fakeTest("a steer starts no process, passes a queued reply, and gets the turn's answer", async (box, fake) => {
  const { run, steer, heard } = await startTurn(box, fake);
  const file = box.write(join(box.project, "request.txt"), "word-1");
  const { id, workers } = await steer("--input-file", file, "--delete-input");
  assert.equal(workers.length, 1);
  const queued = answerOf(await box.summon(["reply", "job", "--detach", "-m", "word-2"])).trim();
  const last = await steer("-m", "word-3");
  fake.open("gate-word-0");
  const answer = answerOf(await run.done);
  assert.match(answer, /word-0 word-1 word-3/);
  for (const run of [id, last.id]) assert.equal(answerOf(await box.summon(["wait", run])), answer);
  assert.equal(statOf(file), undefined);
  fake.open("gate-word-2");
  assert.equal(answerOf(await box.summon(["wait", queued])), "word-2");
  assert.deepEqual(heard(), ["word-0", "word-1", "word-3", "word-2"]);
});

fakeTest("a steer's copy of a collected answer does not hide the next turn's", async (box, fake) => {
  const { run, steer } = await startTurn(box, fake);
  await steer("-m", "word-1");
  for (const word of ["word-0", "word-2"]) fake.open(`gate-${word}`);
  const answer = answerOf(await run.done);
  answerOf(await box.summon(["reply", "job", "--detach", "-m", "word-2"]));
  assert.equal(answerOf(await box.summon(["wait", "job"])), "word-2");
  assert.equal(answerOf(await box.summon(["wait", "job"])), answer);
});

fakeTest("an answer that was collected through a steer does not hide the next turn's", async (box, fake) => {
  const { steer } = await startTurn(box, fake, "--detach");
  const { id } = await steer("-m", "word-1");
  for (const word of ["word-0", "word-2"]) fake.open(`gate-${word}`);
  const answer = answerOf(await box.summon(["wait", id]));
  answerOf(await box.summon(["reply", "job", "--detach", "-m", "word-2"]));
  assert.equal(answerOf(await box.summon(["wait", "job"])), "word-2");
  assert.equal(answerOf(await box.summon(["wait", "job"])), answer);
});

fakeTest(
  "a steer that gets a turn of its own does not count as the collection of the turn before",
  async (box, fake) => {
    const { journal } = await startTurn(box, fake, "--detach");
    for (const name of ["linger-word-0", "gate-word-0", "gate-word-1", "gate-word-2"]) fake.open(name);
    await until("the turn's end", () => journal().find(({ type }) => type === "end"));
    const late = box.start(["reply", "job", "--steer", "-m", "word-1"]);
    await until("the steer", () => /which this reply steers/.test(late.seen.stderr));
    Deno.removeSync(join(fake.folder, "linger-word-0"));
    assert.equal(answerOf(await late.done), "word-1");
    answerOf(await box.summon(["reply", "job", "--detach", "-m", "word-2"]));
    assert.equal(answerOf(await box.summon(["wait", "job"])), "word-0");
  },
);

fakeTest("words that come too late get the next turn, which the first command does not wait for", async (box, fake) => {
  const { run, steer, journal, heard } = await startTurn(box, fake);
  for (const name of ["linger-word-0", "gate-word-0"]) fake.open(name);
  const { session_id } = await until("the turn's end", () => journal().find(({ type }) => type === "end"));
  const { id } = await steer("-m", "word-1");
  Deno.removeSync(join(fake.folder, "linger-word-0"));
  assert.equal(answerOf(await run.done), "word-0");
  fake.open("gate-word-1");
  assert.equal(answerOf(await box.summon(["wait", id])), "word-1");
  assert.deepEqual([heard(), journal().findLast(({ type }) => type === "start").resumed], [
    ["word-0", "word-1"],
    session_id,
  ]);
});

fakeTest(
  "a cancelled steer leaves the turn running, and a killed worker's steer is not sent again",
  async (box, fake) => {
    const { run, steer, heard } = await startTurn(box, fake);
    const [cancelled, orphan] = [await steer("-m", "word-1"), await steer("-m", "word-2")];
    assert.match((await box.summon(["cancel", cancelled.id])).stderr, /were left with the agent.*was not stopped/);
    assertFails(await box.summon(["wait", cancelled.id]), 130, /its words were left with the agent/);
    assert.equal((await box.processes(true)).length, 1);
    Deno.kill(orphan.workers[0].read().pid, "SIGKILL");
    await run.done;
    assertFails(await box.summon(["wait", orphan.id]), 70, /worker died.*may have been delivered/);
    assert.deepEqual(heard(), ["word-0"]);
  },
);

fakeTest(
  "a steer ends with a turn that is cancelled before its window has opened, and leaves no job",
  async (box, fake) => {
    needs("a POSIX shell");
    useSteeredAgent(box, fake);
    const waits = ["-c", 'until test -e "$0"; do sleep 0.1; done', join(fake.folder, "gate")];
    box.configure({
      defaults: { run_mode: "visible", terminal: "slow" },
      terminals: { slow: { command: "sh", args: waits } },
    });
    const turn = await box.detach(["--name", "job"], "word-0");
    const steer = answerOf(await box.summon(["reply", "job", "--steer", "--detach", "-m", "word-1"])).trim();
    answerOf(await box.summon(["cancel", turn]));
    assert(!new RunFolder(box.runFolder(steer)).has("job"));
    assertFails(await box.summon(["wait", steer]), 130, /its words were not delivered/);
    fake.open();
  },
);
