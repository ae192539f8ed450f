import assert from "node:assert/strict";
import { join } from "node:path";
import { dismissProcessTree } from "../../src/os/dismissal.ts";
import { removePath } from "../../src/os/files.ts";
import { limitHeadStart } from "../../src/os/head-start.ts";
import { endProcessTree } from "../../src/os/process-tree.ts";
import { listProcesses } from "../../src/os/processes.ts";
import { peekText } from "../../src/os/text.ts";
import { until } from "../support/until.ts";

const IDLE = "echo $$ >ready; while :; do sleep 0.02; done";

/** Shell scripts that stand for an agent and what it starts. Each has the marker, and they share a folder. */
function withScripts(name: string, work) {
  Deno.test(name, { ignore: Deno.build.os === "windows" }, async () => {
    const cwd = Deno.makeTempDirSync();
    const id = crypto.randomUUID();
    const marker = `DISMISSAL_TEST=${id}`;
    const children = [];
    const read = (file: string) => peekText(join(cwd, file));
    const start = async (script: string) => {
      removePath(join(cwd, "ready"));
      const options = { cwd, env: { DISMISSAL_TEST: id }, stdin: "null", stdout: "null", stderr: "null" };
      children.push(new Deno.Command("sh", { args: ["-c", script], ...options }).spawn());
      await until("the script to be ready", () => read("ready"));
      return children.at(-1);
    };
    const dismiss = async (agent, isDone?) => await (await dismissProcessTree(marker, agent.pid, isDone)).left;
    try {
      await work({ start, read, dismiss, marker });
    } finally {
      await endProcessTree(marker);
      await Promise.all(children.map((child) => child.status));
      removePath(cwd);
    }
  });
}

const isAlive = async (pid) => (await listProcesses()).some((process) => process.pid === Number(pid));

withScripts("a hook that an agent starts on its way out runs to its end", async ({ start, read, dismiss }) => {
  const agent = await start(`trap 'sh -c "sleep 0.3 && echo ended >hook"; exit 0' TERM; ${IDLE}`);
  await dismiss(agent);
  assert.deepEqual([read("hook"), (await agent.status).code], ["ended\n", 0]);
});

withScripts("an agent that will not leave is killed, with what it has started", async ({ start, read, dismiss }) => {
  const agent = await start(`trap 'sleep 600 & echo $! >late' TERM; ${IDLE}`);
  await dismiss(agent);
  assert.equal((await agent.status).signal, "SIGKILL");
  assert.match(read("late"), /^\d+\n$/);
  assert.equal(await isAlive(read("late")), false);
});

withScripts("an agent that is done is killed, and its tool still gets its time", async ({ start, read, dismiss }) => {
  // The tool saves only once the agent has gone, which it would never see if both were killed as the grace ends.
  const onTerm = "while kill -0 $PPID; do sleep 0.02; done; echo saved >tool; exit";
  const agent = await start(`sh -c 'trap "${onTerm}" TERM; ${IDLE}' & trap '' TERM; exec sleep 600`);
  await dismiss(agent, (pid) => pid === agent.pid);
  assert.equal(read("tool"), "saved\n");
  assert.equal((await agent.status).success, false);
});

withScripts("a process that the agent leaves behind as it exits is ended", async ({ start, read, dismiss }) => {
  const agent = await start(`trap 'sleep 600 & echo $! >orphan; exit' TERM; ${IDLE}`);
  await dismiss(agent);
  assert.match(read("orphan"), /^\d+\n$/);
  assert.equal(await isAlive(read("orphan")), false);
});

withScripts("the next agent is spared, though it has the same marker", async ({ start, marker }) => {
  const old = await start(`trap 'until test -f next; do sleep 0.02; done; exit' TERM; ${IDLE}`);
  const { left } = await dismissProcessTree(marker, old.pid);
  const next = await start(`sleep 600 & touch next; echo $$ >ready; wait`);
  await left;
  assert.deepEqual([await isAlive(old.pid), await isAlive(next.pid)], [false, true]);
});

withScripts("after its head start the next agent is paused, until the way is clear", async ({ start, read }) => {
  const next = await start("sh -c 'echo $$ >ready; exec sleep 600' & wait");
  const areStopped = () =>
    [next.pid, read("ready").trim()].map((pid) => {
      const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", `${pid}`] }).outputSync();
      return new TextDecoder().decode(stdout).startsWith("T");
    });
  await limitHeadStart(next.pid, 600_000, Promise.resolve());
  assert.deepEqual(areStopped(), [false, false]);
  const { promise, resolve } = Promise.withResolvers();
  const limited = limitHeadStart(next.pid, 1, promise);
  await until("the launcher and its program to be paused", () => areStopped().every(Boolean));
  resolve();
  await limited;
  assert.deepEqual(areStopped(), [false, false]);
});
