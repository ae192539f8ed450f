// deno task bench [PART...]: measures the offline-compiled binaries on Linux. references/performance.md explains each figure.
import { join } from "node:path";
import { removePath } from "../src/os/files.ts";
import { realAgents } from "./bench/agent-rows.ts";
import { applying } from "./bench/apply.ts";
import { changedFiles } from "./bench/changes.ts";
import { control } from "./bench/control.ts";
import { latency } from "./bench/latency.ts";
import { listing } from "./bench/list.ts";
import { mcpServer } from "./bench/mcp.ts";
import { besideReleased } from "./bench/released.ts";
import { Rig } from "./bench/rig.ts";
import { scaling } from "./bench/scaling.ts";
import { EMPTY, startUp } from "./bench/start-up.ts";
import { windowDelay } from "./bench/window.ts";
import { compile } from "./build/executables.ts";
import { PROGRAMS } from "./build/programs.ts";
import { copySkillFolder } from "./build/skill-folder.ts";
import { required } from "./tools/command.ts";
import { makeWorkspace } from "./tools/workspace.ts";

for (const tool of ["hyperfine", "time", "xterm", "Xvfb"]) required(tool);
const work = makeWorkspace("bench");
try {
  await compile("offline", copySkillFolder(join(work, "skill")), undefined, [...PROGRAMS, EMPTY]);
  const rig = new Rig(work);
  console.log("| measure | result |\n| --- | --- |");
  const parts = {
    besideReleased,
    startUp,
    latency,
    control,
    windowDelay,
    listing,
    applying,
    realAgents,
    mcpServer,
    scaling,
    changedFiles,
  };
  for (const [part, measure] of Object.entries(parts)) {
    if (Deno.args.length > 0 && !Deno.args.includes(part)) continue;
    try {
      for await (const [name, result] of measure(rig)) console.log(`| ${name} | ${result} |`);
    } catch (error) {
      // The parts take minutes, so one that fails does not cost the others.
      console.error(`${part} failed:`, error);
      Deno.exitCode = 1;
    }
    // The conversations that one part leaves would slow the next.
    removePath(join(work, "handles"));
  }
} finally {
  removePath(work);
}
