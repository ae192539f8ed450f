import { join } from "node:path";
import { removePath, statOf } from "../../src/os/files.ts";
import { newRunId } from "../../src/runs/folder.ts";
import { remember } from "../../src/runs/memory.ts";
import { buildReleasedIn, RELEASED } from "../../tests/support/released.ts";
import { copySkillFolder } from "../build/skill-folder.ts";
import { type Figures, median, ms, type Rig } from "./rig.ts";

const MAX_RATIO = 1.1;
/** Two copies of one executable can differ by 5% in every run, which is half of what the target allows. */
const COPIES = 10;

/** The path of the released commit's program, compiled the same way as this build. */
export async function releasedProgram(rig: Rig): Promise<string> {
  const [source, program] = [join(rig.work, "released-source"), join(rig.work, "released", "scripts", "summon")];
  if (statOf(program)) return program;
  await buildReleasedIn(source, true);
  // Each build runs from a skill folder with its own shipped configuration, as it does when installed.
  copySkillFolder(join(rig.work, "released"), source);
  Deno.renameSync(join(source, "built", "summon"), program);
  return program;
}

/** A whole background run of an instant agent, by this build and by the released commit, which remembers no conversation. */
export async function* besideReleased(rig: Rig): Figures {
  const released = await releasedProgram(rig);
  rig.useAgent("cat >/dev/null; echo PONG");
  const commands = [[released, ...rig.run().slice(1)], rig.run()];
  yield [`a background run, beside commit ${RELEASED}`, await compare(rig, commands, 0)];
  yield ["the same, with 500 conversations remembered", await compare(rig, commands, 500)];
}

/** Times each of the two commands on fresh copies of its executable, which start with `remembered` conversations. */
async function compare(rig: Rig, commands: string[][], remembered: number): Promise<string> {
  const batches: number[][][] = [];
  for (let copy = 0; copy < COPIES; copy++) {
    for (const [program] of commands) {
      Deno.copyFileSync(program, `${program}.copy`);
      Deno.renameSync(`${program}.copy`, program);
    }
    removePath(join(rig.work, "handles"));
    for (const id of Array.from({ length: remembered }, newRunId)) {
      const run = { id, profile: "bench", executor: "bench", cwd: rig.work, startedAt: Date.now() };
      remember(join(rig.work, "handles", id), run, "token");
    }
    await rig.output(["sync"]);
    batches.push(await rig.times(commands, 50, 2));
  }
  const [before, now] = commands.map((_, index) => median(batches.flatMap((batch) => batch[index])));
  const pairs = batches.map(([before, now]) => (median(now) / median(before)).toFixed(2)).sort();
  const verdict = now / before <= MAX_RATIO ? "met" : "**missed**";
  return `${ms(now)}, ${(now / before).toFixed(2)} times its ${ms(before)}; ` +
    `${pairs[0]} to ${pairs.at(-1)} for single pairs of copies; at most ${MAX_RATIO} times: ${verdict}`;
}
