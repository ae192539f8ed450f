// Which words count as keys, and which endpoint a run has.
import assert from "node:assert/strict";
import { answerOf, assertFails } from "../support/box.ts";
import { fakeTest } from "../support/fake.ts";

const KEY = "sk-planted-0123456789abcdef";

for (const mode of ["background", "visible"]) {
  fakeTest(
    `${mode}: an answer keeps the caller's ordinary values, and loses only the route's credentials`,
    async (box, fake) => {
      box.configure({ executors: { fake: { api: { keys: ["FAKE_API_KEY"] } } } });
      fake.does(["echo"]);
      const env = { POSTGRES_PASSWORD: "postgres", SORT_KEY: "created_at", FAKE_API_KEY: KEY };
      const { json } = await box.run(["--run-mode", mode, "--json"], "postgres sorts by created_at", env);
      assert.deepEqual([json.answer, json.warnings], ["postgres sorts by created_at", []]);
      assert.equal(answerOf(await box.run(["--run-mode", mode], `use ${KEY}`, env)), "use [redacted]");
    },
  );
}

const PLACES = {
  env: (env) => ({ env }),
  "a mode's env": (env) => ({ background: { env } }),
  "a permission level's env": (env) => ({ permissions: { edit: { env } } }),
};
for (const [place, settings] of Object.entries(PLACES)) {
  fakeTest(`a key in an executor's ${place} is never printed`, async (box, fake) => {
    box.configure({ executors: { fake: settings({ FAKE_API_KEY: KEY }) } });
    fake.does(["variable", "FAKE_API_KEY", "stderr"], ["exit", 3]);
    assertFails(await box.run(), 3, /agent stderr ---\n\[redacted\]\n/);
    assert(!answerOf(await box.summon(["show", "--json"])).includes(KEY));
  });
}

fakeTest("an endpoint in an executor's env is shown, and a token does not follow it elsewhere", async (box, fake) => {
  const resumable = { answer: { path: "text" }, session: { path: "session" }, resume_args: ["{session}"] };
  box.configure({
    executors: { fake: { ...resumable, api: { endpoint: "FAKE_URL" }, env: { FAKE_URL: "https://one.example" } } },
  });
  fake.does(["json", { session: "s-1", text: "PONG" }]);
  const { stderr, json } = await box.run(["--json"], "ping", { FAKE_URL: "https://callers.example" });
  assert.match(stderr, /endpoint one\.example,/);
  box.configure({ executors: { fake: { env: { FAKE_URL: "https://two.example" } } } });
  assertFails(await box.summon(["reply", json.resume, "-m", "more"]), 64, /began with fake at one\.example/);
});
