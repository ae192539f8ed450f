import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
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

/** A whole background run of an instant agent, by this build and by the released commit. */
export async function* besideReleased(rig: Rig): Figures {
  const released = await releasedProgram(rig);
  rig.useAgent("cat >/dev/null; echo PONG");
  const commands = [[released, ...rig.run().slice(1)], rig.run()];
  const batches: number[][][] = [];
  for (let copy = 0; copy < COPIES; copy++) {
    for (const [program] of commands) {
      Deno.copyFileSync(program, `${program}.copy`);
      Deno.renameSync(`${program}.copy`, program);
    }
    await rig.output(["sync"]);
    batches.push(await rig.times(commands, 50, 2));
  }
  const times = commands.map((_, index) => batches.flatMap((batch) => batch[index]));
  const [before, now] = times.map(median);
  const ratios = batches.map(([before, now]) => median(now) / median(before));
  const verdict = now / before <= MAX_RATIO ? "met" : "**missed**";
  yield [
    `a background run, beside commit ${RELEASED}`,
    `${ms(now)}, ${(now / before).toFixed(2)} times its ${ms(before)}; at most ${MAX_RATIO} times: ${verdict}`,
  ];
  // A median does not see the work that only one run in 16 does.
  const [totalBefore, totalNow] = times.map((list) => list.reduce((sum, time) => sum + time));
  yield ["the same, by the mean", `${(totalNow / totalBefore).toFixed(2)} times`];
  yield ["the same, for each pair of copies in turn", ratios.map((ratio) => ratio.toFixed(2)).join(", ")];
}
