import { join } from "node:path";
import { statOf } from "../../src/os/files.ts";
import { buildReleasedIn, RELEASED } from "../../tests/support/released.ts";
import { copySkillFolder } from "../build/skill-folder.ts";
import { type Figures, ms, type Rig } from "./rig.ts";

const MAX_RATIO = 1.1;
/** With a fifth as many rounds, noise moves the ratio by 0.07, which is most of what the target allows. */
const ROUNDS = 500;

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
  const [before, now] = await rig.medians([[released, ...rig.run().slice(1)], rig.run()], ROUNDS, 2);
  const verdict = now / before <= MAX_RATIO ? "met" : "**missed**";
  yield [
    `a background run, beside commit ${RELEASED}`,
    `${ms(now)}, ${(now / before).toFixed(2)} times its ${ms(before)}; at most ${MAX_RATIO} times: ${verdict}`,
  ];
}
