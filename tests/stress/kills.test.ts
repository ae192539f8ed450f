// Seeded kills at random moments. Every run must end in its own whole answer or a named failure. In half of the runs the
// agent is held in mid-turn, so the kill must hit. The others run freely, so a kill can also meet their start or their end.
import assert from "node:assert/strict";
import delay from "delay";
import * as fc from "fast-check";
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { parseJson } from "../../src/base/json.ts";
import { removePath, statOf } from "../../src/os/files.ts";
import { peekText } from "../../src/os/text.ts";
import { answerOf, type Box } from "../support/box.ts";
import { useDesktop } from "../support/desktop.ts";
import { addFakeAcpAgent, fakeTest } from "../support/fake.ts";
import { connectClient } from "../support/mcp-client.ts";
import { Repo } from "../support/repository.ts";
import { textOfLength } from "../support/texts.ts";
import { until } from "../support/until.ts";

const RUNS = Number(Deno.env.get("SUMMON_STRESS_RUNS") ?? 26);
const SEED = Number(Deno.env.get("SUMMON_STRESS_SEED") ?? 1);
const KILLS_PER_TEST = 26;
const NAMED = ["agent_exit", "worker_died", "window_closed", "terminal_failed", "cancelled"];

const MODES = {
  attached: ["--run-mode", "background"],
  detached: ["--run-mode", "background", "--detach"],
  live: ["--run-mode", "visible", "--terminal", "xterm"],
  interface: ["--run-mode", "visible", "--terminal", "xterm", "--profile", "claude"],
};

const MID_TURN = [["gate"], ["pause", 150]];

function scriptFor(mode: string, answer: string) {
  const script = mode !== "interface" ? [["out", answer.slice(0, 999)], ...MID_TURN, ["out", answer.slice(999)]] : [
    ["hook", "SessionStart"],
    ...MID_TURN,
    ["row", { type: "assistant", message: { content: [{ type: "text", text: answer }] } }],
    ["hook", "Stop"],
    ["row", { type: "system", subtype: "stop_hook_summary" }],
  ];
  return { FAKE_SCRIPT: JSON.stringify(script) };
}

/** Each run gets a folder of its own, so that each one edits ~/.claude.json. */
function start(box: Box, mode: string, name: string) {
  const answer = `${name}\n${textOfLength(20_000)}`;
  const cwd = join(box.write(join(box.project, name, "file"), ""), "..");
  const env = { ...scriptFor(mode, answer), STRESS_RUN: `<${name}>` };
  return {
    answer,
    mark: env.STRESS_RUN,
    caller: box.start(["run", "--json", ...MODES[mode], "--cwd", cwd], { stdin: name, env }),
  };
}

function prepare(box: Box) {
  useDesktop(box);
  const state = box.write(join(box.home, ".claude.json"), { mine: "kept" });
  return () => assert.equal(JSON.parse(Deno.readTextFileSync(state)).mine, "kept");
}

const VICTIMS = {
  // A shell or a terminal that starts the worker has the same words in its command line.
  worker: /^(?!\S*(sh|xterm) ).*scripts\/summon worker /,
  agent: /^\S*deno run .*fake-(acp-)?agent/,
  terminal: /^\S*xterm /,
};

async function pidOf(box: Box, victim: string, fits = (_description: string) => true) {
  return (await box.processes()).find(({ description }) => VICTIMS[victim].test(description) && fits(description))?.pid;
}

/** Sends a signal, and says whether a process got it. */
const hits = (pid: number | undefined, signal) => Boolean(pid && attempt(() => (Deno.kill(pid, signal), true)));

/** Goes through the cases, held and then free, until there are `count`, and gives each a seeded signal and moment. */
async function planKills(cases: object[], count: number) {
  const moments = await fc.sample(
    fc.record({ signal: fc.constantFrom("SIGKILL", "SIGKILL", "SIGTERM"), afterMs: fc.noBias(fc.nat(600)) }),
    { seed: SEED, numRuns: count },
  );
  assert.equal(moments.length, count);
  return moments.map((moment, index) => ({
    ...moment,
    ...cases[Math.floor(index / 2) % cases.length],
    isHeld: index % 2 === 0,
  }));
}

/** Sets the fake agent's gate for the run that starts next. */
const setGate = (fake, { isHeld }) => isHeld ? removePath(join(fake.folder, "gate")) : fake.open();

/** Sends a planned kill, and lets a held agent go on. */
async function strike(box: Box, fake, kill, find: () => unknown, mustHit = kill.isHeld) {
  if (kill.isHeld) await until("the agent", () => pidOf(box, "agent"));
  const found = mustHit && await until(`the victim of ${JSON.stringify(kill)}`, find);
  await delay(kill.afterMs);
  const pid = found || await find();
  assert(hits(pid, kill.signal) || !mustHit, `missed: ${JSON.stringify(kill)}`);
  if (mustHit && kill.victim === "agent") {
    await until("the agent to die", async () => (await box.processes()).every((other) => other.pid !== pid));
  }
  fake.open();
}

const kills = await planKills(
  Object.entries({
    attached: ["caller", "agent"],
    detached: ["caller", "worker", "agent"],
    live: ["caller", "worker", "agent", "terminal"],
    interface: ["caller", "worker", "agent", "terminal"],
  }).flatMap(([mode, victims]) => victims.map((victim) => ({ mode, victim }))),
  RUNS,
);

for (let first = 0; first < RUNS; first += KILLS_PER_TEST) {
  const batch = kills.slice(first, first + KILLS_PER_TEST);
  fakeTest(`kills ${first + 1} to ${first + batch.length} of seed ${SEED}`, async (box, fake) => {
    const checkState = prepare(box);
    const tally: Record<string, number> = {};
    for (const [index, kill] of batch.entries()) {
      setGate(fake, kill);
      const { answer, mark, caller } = start(box, kill.mode, `run-${first + index}`);
      if (kill.victim !== "caller") {
        await strike(box, fake, kill, () => pidOf(box, kill.victim, (description) => description.includes(mark)));
      } else {
        // The caller of a detached run exits by itself.
        await strike(box, fake, kill, () => -caller.child.pid, kill.isHeld && kill.mode !== "detached");
      }

      const { stdout } = await caller.done;
      const reports = [parseJson(stdout)];
      for (const { run } of (await box.summon(["status", "--json"])).json.runs) {
        reports.push((await box.summon(["wait", run, "--json"])).json);
      }
      const ends = reports.filter((report) => report && report.status !== "running");
      // Only a caller that was killed before it began, or just after it wrote, leaves nothing to collect.
      assert(ends.length > 0 || kill.victim === "caller", JSON.stringify(kill));
      for (const end of ends) {
        assert(
          end.answer === answer || (end.answer === null && NAMED.includes(end.error.code)),
          JSON.stringify({ kill, end }),
        );
      }
      const ending = ends.at(-1)?.error?.code ?? ends.at(-1)?.status ?? "never began";
      if (kill.isHeld && kill.victim === "agent") assert.notEqual(ending, "answered");
      tally[ending] = (tally[ending] ?? 0) + 1;
      await until(
        `no stray agent after ${JSON.stringify(kill)}`,
        async () => (await box.processes(true)).length === 0,
      );
      checkState();
    }
    assert.deepEqual(await box.states(), []);
    console.log(JSON.stringify(tally));
  });
}

fakeTest("32 runs at once each get their own answer", async (box, fake) => {
  fake.open();
  const checkState = prepare(box);
  await Promise.all(Array.from({ length: 32 }, async (_, index) => {
    const { answer, caller } = start(box, Object.keys(MODES)[index % 4], `run-${index}`);
    let report = JSON.parse(answerOf(await caller.done));
    if (report.status === "running") report = JSON.parse(answerOf(await box.summon(["wait", report.run, "--json"])));
    assert(report.answer === answer);
  }));
  checkState();
  assert.deepEqual(await box.states(), []);
  await until("no agent", async () => (await box.processes(true)).length === 0);
  // A window keeps its folder, for replies, until it is closed.
  const windows = (await box.processes()).filter(({ description }) => VICTIMS.terminal.test(description));
  for (const { pid } of windows) attempt(() => Deno.kill(pid, "SIGTERM"));
  await until("no run file", () => box.leftovers().length === 0);
});

const KINDS = ["reply", "worktree", "acp", "mcp"];
const laterKills = await planKills(
  ["front", "worker", "agent"].map((victim) => ({ victim })),
  Math.floor(RUNS / KINDS.length),
);

for (const kind of KINDS) {
  fakeTest(`kills among runs of the kind "${kind}", seed ${SEED}`, async (box, fake) => {
    addFakeAcpAgent(box, fake);
    box.configure({
      executors: { fake: { answer: { path: "text" }, session: { path: "session" }, resume_args: ["{session}"] } },
    });
    const repo = new Repo(box, { "a.txt": "kept" });
    const answer = textOfLength(20_000);
    fake.does(["json", { session: "s-1" }], ["run", "touch", "made.txt"], ["out", "\n"], ...MID_TURN, ["json", {
      text: answer,
    }]);
    fake.open();
    if (kind === "reply") answerOf(await box.run(["--name", "talk"]));
    const args = {
      reply: ["reply", "talk", "-m", "more"],
      worktree: ["run", "--worktree", "-m", "edit"],
      acp: ["run", "--profile", "acp", "-m", JSON.stringify([["gate"], ["say", answer]])],
    }[kind];
    const tally: Record<string, number> = {};
    // The first run is left alone. Otherwise an agent that cannot work at all would pass, as a named failure.
    for (const kill of [{ victim: "nobody" }, ...laterKills]) {
      setGate(fake, kill);
      const server = args ? undefined : await connectClient(box);
      const caller = args && box.start([...args, "--for", "1m", "--json"]);
      const report = caller?.done.then(({ stdout }) => parseJson(stdout)) ??
        server.call("run", { request: "ping", cwd: box.project }).then(({ json }) => json, () => undefined);
      const front = server?.pid ?? -caller.child.pid;
      if (kill.victim !== "nobody") {
        await strike(box, fake, kill, () => kill.victim === "front" ? front : pidOf(box, kill.victim));
      }
      const reports = [await report];
      await server?.client.close();
      for (const { run } of (await box.summon(["status", "--json"])).json.runs) {
        reports.push((await box.summon(["wait", run, "--json"])).json);
      }
      // The server gives so long an answer in pages. After the first, `wait` must still have all of it.
      const ends = reports.filter((report) => report && report.status !== "running" && !report.page);
      assert(ends.length > 0 || kill.victim === "front", JSON.stringify(kill));
      for (const end of ends) {
        assert(end.answer === answer || NAMED.includes(end.error.code), JSON.stringify({ kill, error: end.error }));
      }
      const ending = ends.at(-1)?.error?.code ?? ends.at(-1)?.status ?? "never began";
      if (kill.isHeld && kill.victim === "agent") assert.notEqual(ending, "answered");
      if (kill.victim === "nobody") assert.equal(ending, "answered");
      tally[ending] = (tally[ending] ?? 0) + 1;
      await until(
        `nothing to be left after ${JSON.stringify(kill)}`,
        async () => (await box.processes()).length === 0,
      );
      for (const { run, path } of (await box.summon(["status", "--json"])).json.worktrees) {
        if (ending === "answered") assert(statOf(join(path, "made.txt")));
        answerOf(await box.summon(["apply", run, "--discard"]));
      }
    }
    if (kind === "reply") assert.equal(answerOf(await box.summon(["reply", "talk", "-m", "still there?"])), answer);
    if (kind === "worktree") {
      assert.deepEqual([
        repo.git("status", "--short"),
        repo.git("branch"),
        repo.git("worktree", "list").split("\n").length,
      ], ["", "* main\n", 2]);
    }
    console.log(kind, JSON.stringify(tally));
  });
}

/** A `codex app-server` that notes what it hears and answers. "hold" works until the gate opens, and "ask" asks twice. */
const CODEX_STAND_IN = `
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
const folder = Deno.env.get("STRESS_FOLDER");
const note = (entry) => appendFileSync(folder + "/notes", JSON.stringify(entry) + "\\n");
const send = (message) => console.log(JSON.stringify(message));
let threadId;
const notify = (method, params, id) => send({ id, method, params: { threadId, ...params } });
const ask = (command) => notify("item/commandExecution/requestApproval", { command }, command);
const heard = [];
const hear = (words) => (heard.push(words), note({ words }));
function finish() {
  const item = { type: "agentMessage", id: "m", text: heard.join(", ") };
  note({ answer: item.text });
  notify("item/started", { item });
  notify("item/completed", { item });
  notify("turn/completed", { turn: { id: "u", status: "completed" } });
  heard.length = 0;
}
if (Deno.args[0] !== "app-server") Deno.exit(2);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  const words = params?.input?.[0].text.split("\\n").at(-1);
  const isOpening = /^thread.(start|resume)$/.test(method);
  if (isOpening) threadId = params.threadId ?? crypto.randomUUID();
  if (method && id !== undefined) send({ id, result: isOpening ? { thread: { id: threadId } } : {} });
  if (method === "turn/start") {
    notify("turn/started", { turn: { id: "u" } });
    hear(words);
    notify("item/started", { item: { type: "userMessage", clientId: params.clientUserMessageId } });
    if (words === "ask") ask("first");
    else if (words !== "hold") finish();
    else {
      const timer = setInterval(() => existsSync(folder + "/gate") && (clearInterval(timer), finish()), 20);
    }
  } else if (method === "turn/steer" && heard.length > 0) {
    hear(words);
    notify("item/started", { item: { type: "userMessage", clientId: params.clientUserMessageId } });
  } else if (result) {
    hear(id + " " + result.decision);
    id === "first" ? ask("second") : finish();
  }
}
Deno.exit();
`;

const controlKills = await fc.sample(
  fc.record({
    signal: fc.constantFrom("SIGKILL", "SIGKILL", "SIGTERM"),
    // Cubed, so that many kills fall in the first moments, when the words are on their way.
    afterMs: fc.noBias(fc.nat(80)).map((step) => Math.round(step ** 3 / 1000)),
  }),
  { seed: SEED, numRuns: Math.max(3, Math.ceil(RUNS * 0.15)) },
);

/** For each kill, starts a turn on the stand-in, and checks afterwards what holds for steers and answers alike. */
function controlTest(what: string, request: string, victims: string[], round) {
  fakeTest(`kills among ${what}, seed ${SEED}`, async (box) => {
    const command = box.writeProgram(join(box.root, "codex"), CODEX_STAND_IN);
    box.configure({ defaults: { profile: "codex", permissions: "edit" }, executors: { codex: { command } } });
    const tally: Record<string, number> = {};
    for (const [index, moment] of controlKills.entries()) {
      // `answer` exits at the next question, so only a kill at its very start is sure to hit it.
      const kill = { ...moment, victim: victims[index % victims.length], ...index === 0 && { afterMs: 0 } };
      const folder = box.env.STRESS_FOLDER = join(box.root, `round-${index}`);
      Deno.mkdirSync(folder);
      const noted = (key: string) =>
        (peekText(join(folder, "notes")) ?? "").split("\n").flatMap((line) => parseJson(line)?.[key] ?? []);
      const run = await box.detach(["--ask"], request);
      await until("the turn", () => noted("words").length > 0);

      const startAndKill = async (args: string[]) => {
        const caller = box.start([...args, "--for", "1m", "--json"]);
        await delay(kill.afterMs);
        const pid = kill.victim === "command" ? -caller.child.pid : await until(
          `the ${kill.victim}`,
          () => pidOf(box, "worker", (description) => description.includes(`turns/${run}`)),
        );
        const mayHaveExited = args[0] === "answer" && kill.victim === "command" && kill.afterMs > 0;
        assert(hits(pid, kill.signal) || mayHaveExited, `missed: ${JSON.stringify(kill)}`);
        box.write(join(folder, "gate"), "");
        return parseJson((await caller.done).stdout);
      };
      const reports = await round(box, run, startAndKill);
      for (const { run } of (await box.summon(["status", "--json"])).json.runs) {
        reports.push((await box.summon(["wait", run, "--json"])).json);
      }
      await until(`nothing to be left after ${JSON.stringify(kill)}`, async () => !(await box.processes()).length);

      const words = noted("words");
      const ends = reports.filter((report) => report?.run && report.status !== "running");
      const details = JSON.stringify({ kill, words, ends });
      assert.equal(new Set(words).size, words.length, `words arrived twice: ${details}`);
      assert(words.every((text) => [request, "more", "first accept", "second decline"].includes(text)), details);
      for (const end of ends) {
        assert(end.answer === null ? NAMED.includes(end.error.code) : noted("answer").includes(end.answer), details);
        assert(end.run === run || end.answer === null || end.answer.includes("more"), details);
      }
      if (kill.victim === "command") {
        assert(noted("answer").every((text) => ends.some(({ answer }) => answer === text)), details);
      }
      const turn = ends.find((end) => end.run === run);
      assert(turn && (turn.answer !== null || kill.victim === "worker"), `the answer was lost: ${details}`);
      if (request === "ask" && turn.answer) assert.equal(turn.answer, "ask, first accept, second decline");
      const ending = `${kill.victim}: ${words.join(", ")}`;
      tally[ending] = (tally[ending] ?? 0) + 1;
    }
    assert.deepEqual(await box.states(), []);
    console.log(what, JSON.stringify(tally));
  });
}

controlTest("steers", "hold", ["command", "worker"], async (_, run, startAndKill) => [
  await startAndKill(["reply", run, "--steer", "-m", "more"]),
]);

controlTest("answers", "ask", ["command", "worker"], async (box, run, startAndKill) => {
  assert.equal((await box.summon(["wait", run, "--json"])).json.question.id, "1");
  const allow = ["answer", run, "--question", "1", "--allow"];
  // The user cannot know whether the killed command got through, and runs it again.
  const reports = [await startAndKill(allow)];
  for (const args of [allow, ["wait", run], ["answer", run, "--question", "2", "--deny"]]) {
    reports.push(parseJson((await box.summon([...args, "--json"])).stdout));
  }
  return reports;
});
