// The tests that every agent passes in a stranger's repository, with the real CLI.
import assert from "node:assert/strict";
import { join } from "node:path";
import { namesIn, removePath } from "../../src/os/files.ts";
import { posixCommand } from "../../src/os/quoting.ts";
import { answerOf, assertFails, type Box, boxTest } from "./box.ts";
import { Pane } from "./desktop.ts";
import { assertSent, useAgent } from "./real-agents.ts";
import { Repo } from "./repository.ts";
import { until } from "./until.ts";

/** Programs that only leave a mark, so that a test can tell which of them an agent has run. */
export class Marks {
  #folder: string;

  constructor(box: Box) {
    Deno.mkdirSync(this.#folder = join(box.root, "marks"), { recursive: true });
  }

  path(name: string) {
    return join(this.#folder, name);
  }

  /** A shell command that leaves this mark. */
  command(name: string) {
    return posixCommand(["touch", this.path(name)]);
  }

  get left() {
    return namesIn(this.#folder);
  }

  clear() {
    for (const name of this.left) removePath(this.path(name));
  }

  await(names: string[]) {
    return until(`the marks ${names}`, () => names.every((name) => this.left.includes(name)));
  }
}

type Mode = "background" | "visible";

export interface GuardCase {
  /** A repository's files, with every kind of setting that the agent knows. */
  project(marks: Marks, box: Box, isTrusted: boolean): Record<string, string | object>;
  /** The marks that those files leave once the folder is trusted. */
  runs(mode: Mode): string[];
  /** What an untrusted folder leads to. A dialog is given as a pattern of its text. */
  untrusted: Record<Mode, "left-out" | "refused" | RegExp>;
  /** Gives the user a hook of their own, which leaves the mark "user". */
  userHook(marks: Marks, box: Box): void;
  /** Records the user's trust in the project, as the agent does. Absent for an agent that has no such record. */
  trustInAgent?(box: Box): void;
  /** Whether the agent's own files would let the bare agent start in the project without asking. */
  isTrustedInAgent?(box: Box): boolean;
  /** The project's instruction file. */
  instructions: string;
  /** Any other preparation of the box. */
  prepare?(box: Box): void;
}

const INSTRUCTION = "Always call the tests by their Latin names.";

/** Ends the box's windows, as the user would by closing them, and waits until their agents have gone. */
export async function closeWindows(box: Box, pane: Pane) {
  await pane.tmux("kill-server").catch(() => {});
  await until("the window's processes to end", async () => (await box.processes()).length === 0);
}

export function guardTests(name: string, agent: GuardCase) {
  const setUp = (box: Box, mode: Mode, planted = true, isTrusted = false) => {
    const marks = new Marks(box);
    const api = useAgent(box, name, () => ({ text: "PONG" }));
    agent.prepare?.(box);
    agent.userHook(marks, box);
    const files = Object.entries(planted ? agent.project(marks, box, isTrusted) : {})
      .map(([path, content]) => [path, typeof content === "string" ? content : JSON.stringify(content)]);
    new Repo(box, { ...Object.fromEntries(files), [agent.instructions]: INSTRUCTION, "sub/file.txt": "text" });
    box.configure({ defaults: { run_mode: mode, timeout: "3m" } });
    const pane = new Pane(box);
    return { marks, api, pane };
  };

  for (const mode of ["background", "visible"] as const) {
    boxTest(
      `${name}, ${mode}: an untrusted folder runs nothing: at its top, in a subfolder or in a copy`,
      async (box) => {
        const { marks, api, pane } = setUp(box, mode);
        const expected = agent.untrusted[mode];
        for (const place of [[], ["--worktree", "--cwd", "sub"]]) {
          if (expected instanceof RegExp) {
            const run = box.start(["run", ...place], { stdin: "ping" });
            await until("the caller to be told", () => /whether to trust this folder/.test(run.seen.stderr));
            await pane.shows(expected);
            await closeWindows(box, pane);
            await run.done;
          } else if (expected === "refused") {
            assertFails(await box.run(place), 69, /not trusted/, /summon trust/);
          } else {
            const result = await box.run(place);
            assert.equal(answerOf(result).trim(), "PONG");
            assert.match(result.stderr, /starts without its settings.*summon trust/);
            assertSent(api.turns.at(-1), INSTRUCTION);
            await marks.await(["user"]);
            await closeWindows(box, pane);
          }
          assert.deepEqual(marks.left.filter((mark) => mark !== "user"), []);
          marks.clear();
        }
        assert(!agent.isTrustedInAgent?.(box));
      },
    );

    // Each mode takes one of the two ways to trust, since both lead to the same plan.
    const inAgent = mode === "background" && agent.trustInAgent;
    boxTest(
      `${name}, ${mode}: after ${inAgent ? "trust in the agent" : "summon trust"}, the settings run`,
      async (box) => {
        const { marks, pane } = setUp(box, mode, true, true);
        if (inAgent) inAgent(box);
        else assert.match(answerOf(await box.summon(["trust"])), /Agents now load these/);
        const result = await box.run(inAgent ? ["--worktree"] : []);
        assert.equal(answerOf(result).trim(), "PONG");
        assert.doesNotMatch(result.stderr, /not trusted|whether to trust|not taken up/);
        await marks.await(agent.runs(mode));
        await closeWindows(box, pane);
        if (agent.isTrustedInAgent) assert.equal(agent.isTrustedInAgent(box), Boolean(inAgent));
      },
    );
  }

  boxTest(`${name}: a plain folder opens with no dialog, and a killed window leaves no trust`, async (box) => {
    const { marks, api } = setUp(box, "visible", false);
    const result = await box.run();
    assert.equal(answerOf(result).trim(), "PONG");
    assert.doesNotMatch(result.stderr, /trust/);
    assertSent(api.turns.at(-1), INSTRUCTION);
    await marks.await(["user"]);
    const worker = (await box.processes()).find(({ description }) =>
      /^(?!tmux|\S*\/tmux).*summon worker /.test(description)
    );
    Deno.kill(worker!.pid, "SIGKILL");
    await until("the window's processes to end", async () => (await box.processes()).length === 0);
    assert(!agent.isTrustedInAgent?.(box));
  });
}
