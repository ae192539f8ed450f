// Seeded sequences of replies, steers, interrupts, cancels and kills, thrown at one conversation.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { isIdInUse, listProcesses } from "../../src/os/processes.ts";
import { peekText } from "../../src/os/text.ts";
import { Worker } from "../../src/runs/worker.ts";
import { answerOf } from "../support/box.ts";
import { fakeTest, useSteeredAgent } from "../support/fake.ts";
import { until } from "../support/until.ts";

const SEQUENCES = Number(Deno.env.get("SUMMON_STRESS_SEQUENCES") ?? 12);
const ACTIONS = ["reply", "reply", "steer", "steer", "interrupt", "cancel", "kill", "finish", "finish"];
const NOT_SENT = /never sent|were not delivered/;
/** A turn that was stopped or killed can have had its request, or says that it cannot tell. */
const UNSURE = /may never have been sent|may have been delivered|worker died|the run was cancelled/;

for (let seed = 1; seed <= SEQUENCES; seed++) {
  const actions = await fc.sample(fc.constantFrom(...ACTIONS), { seed, numRuns: 12 });
  fakeTest(
    `each request arrives once and in order, or says that it did not: ${actions.join(" ")}`,
    async (box, fake) => {
      const journal = useSteeredAgent(box, fake);
      const requests = [];
      const post = async (...command: string[]) => {
        const word = `word-${requests.length}`;
        const id = answerOf(await box.summon([...command, "--detach", "-m", word])).trim();
        requests.push({ word, id, isSteer: command.includes("--steer") });
      };
      const openGates = () => requests.forEach(({ word }) => fake.open(`gate-${word}`));
      await post("run", "--name", "job");
      const conversation = join(box.conversations, requests[0].id);
      await until("the first session", () => /"session"/.test(peekText(join(conversation, "conversation.json"))!));

      let overlaps = 0;
      const watch = setInterval(async () => {
        const started = journal().filter(({ type }) => type === "start").map(({ pid }) => pid).filter(isIdInUse);
        if (
          started.length > 1 && (await listProcesses())!.filter(({ pid }) => started.includes(pid)).length > 1
        ) overlaps++;
      }, 20);
      box.onClose(() => clearInterval(watch));
      for (const action of actions) {
        if (action === "reply") await post("reply", "job");
        else if (action === "cancel") await box.summon(["cancel", "job"]);
        else if (action === "finish") fake.open(`gate-${journal().findLast(({ type }) => type === "heard")?.word}`);
        else if (action !== "kill") await post("reply", "job", `--${action}`);
        else {
          const workers = requests.map(({ id }) => new Worker(conversation, id)).filter((worker) => worker.isAlive());
          attempt(() => Deno.kill(workers[requests.length % workers.length].read()!.pid, "SIGKILL"));
        }
      }
      openGates();
      const results = [];
      for (const request of requests) {
        results.push({ ...request, ...(await box.summon(["wait", request.id, "--json"])).json });
      }

      const heard = journal().filter(({ type }) => type === "heard").map(({ word }) => word);
      const story = JSON.stringify({
        heard,
        results: results.map(({ word, answer, error }) => [word, answer ?? error.message]),
      });
      assert.equal(new Set(heard).size, heard.length, `twice: ${story}`);
      // A steer is meant to pass the replies that are queued.
      for (const isSteer of [false, true]) {
        const words = requests.filter((request) => request.isSteer === isSteer).map(({ word }) => word);
        assert.deepEqual(
          heard.filter((word) => words.includes(word)),
          words.filter((word) => heard.includes(word)),
          story,
        );
      }
      for (const { word, answer, error } of results) {
        if (answer) assert(answer.split(/\s+/).includes(word), `${word} has another's answer: ${story}`);
        else if (NOT_SENT.test(error.message)) assert(!heard.includes(word), `${word} was sent: ${story}`);
        else if (!UNSURE.test(error.message)) assert(heard.includes(word), `${word} was lost: ${story}`);
      }
      const ended = journal().filter(({ type }) => type === "end").map(({ session_id }) => session_id);
      for (const { session_id, answer, error, word } of results) {
        assert(
          answer || !ended.includes(session_id) || error.exit_code === 130 || error.code === "worker_died",
          `${word}: ${story}`,
        );
      }
      // A turn that has answered is in the history of every later one.
      const starts = journal().filter(({ type }) => type === "start");
      const historyOf = (session) =>
        session ? [session, ...historyOf(starts.find((start) => start.session_id === session).resumed)] : [];
      const answered = results.filter(({ answer }) => answer).map(({ session_id }) => session_id);
      assert.deepEqual(answered.filter((session) => !historyOf(starts.at(-1).session_id).includes(session)), [], story);
      assert.equal(overlaps, 0);
      await until("every process to end", async () => (await box.processes()).length === 0);
      assert.deepEqual(box.leftovers(), []);
    },
  );
}
