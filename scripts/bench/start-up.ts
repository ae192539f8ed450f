import delay from "delay";
import { fileURLToPath } from "node:url";
import { join } from "node:path";
import { removePath } from "../../src/os/files.ts";
import { buildOnThisDeno } from "../build/executables.ts";
import { type Program, PROGRAMS } from "../build/programs.ts";
import { loopbackOnly } from "../tools/isolation.ts";
import { installPinned } from "../tools/pinned.ts";
import { type Figures, ms, type Rig } from "./rig.ts";

const ACP_AGENT = fileURLToPath(new URL("acp-agent.mjs", import.meta.url));
const IDLE_SECONDS = 20;
export const EMPTY: Program = { name: "empty", entry: "scripts/bench/empty.ts", flags: PROGRAMS[0].flags };

/** What Summon adds to an instant agent, beside the empty program and acpx. */
export async function* startUp(rig: Rig): Figures {
  const agent = rig.useAgent("cat >/dev/null; echo PONG");
  Deno.mkdirSync(`${rig.work}/events`);
  const [alone, empty, run, hook] = await rig.medians([[agent], [rig.program("empty")], rig.run(), [
    rig.program("summon-stop-hook"),
    "events",
  ]]);
  const added = run - alone;
  yield ["the agent alone", ms(alone)];
  yield ["an empty program", `${ms(empty)}, ${await rig.peakMemory([rig.program("empty")])} MB`];
  yield ["what a background run adds", `${ms(added)}, ${(added / empty).toFixed(2)} times the empty program`];
  yield ["peak memory, small request", `${await rig.peakMemory(rig.run())} MB`];
  yield ["`summon-stop-hook`", `${ms(hook)}, ${(hook / empty).toFixed(2)} times the empty program`];

  const current = join(rig.work, "current");
  Deno.mkdirSync(current);
  await buildOnThisDeno(current, [PROGRAMS[0], EMPTY]);
  const [currentEmpty, currentRun] = await rig.medians([[join(current, "empty")], [
    join(current, "summon"),
    ...rig.run().slice(1),
  ]]);
  const currentAdded = currentRun - alone;
  yield [
    `the same on Deno ${Deno.version.deno}, with its code cache`,
    `${ms(currentAdded)}, ${(currentAdded / currentEmpty).toFixed(2)} times its empty program`,
  ];

  const withAcpx = [...await loopbackOnly(), "env", `PATH=${await installPinned(["acpx"])}:${rig.env.PATH}`];
  const acpx = [...withAcpx, "acpx", "--agent", `node ${ACP_AGENT}`, "--format", "quiet", "exec", "ping"];
  if (!(await rig.output(acpx)).includes("PONG")) throw new Error("acpx did not return the agent's answer");
  const overAcp = {
    executors: { acp: { protocol: "acp", command: "node", background: { args: [ACP_AGENT] } } },
    profiles: { acp: { executor: "acp" } },
  };
  const local = rig.write("skill/config/config.local.json", JSON.stringify(overAcp));
  const [acpAlone, throughAcpx, throughSummon] = await rig.medians(
    [[...withAcpx, "node", ACP_AGENT], acpx, [...withAcpx, ...rig.run("--profile", "acp")]],
    4,
    4,
  );
  removePath(local);
  yield [
    "what a run over ACP adds",
    `${ms(throughSummon - acpAlone)}, ${
      ((throughSummon - acpAlone) / (throughAcpx - acpAlone)).toFixed(3)
    } of what acpx adds`,
  ];
  yield [
    "what acpx adds",
    `${ms(throughAcpx - acpAlone)}, ${((throughAcpx - acpAlone) / added).toFixed(1)} times as much`,
  ];

  // Each detached run is left time to end, or its worker would slow the next start.
  const [version, detach] = await rig.medians(
    [[rig.program("summon"), "--version"], rig.run("--detach")],
    10,
    4,
    "sleep 0.2",
  );
  yield ["`run --detach`", `${ms(detach)}, ${(detach / version).toFixed(2)} times \`--version\``];

  rig.useAgent(`sleep ${IDLE_SECONDS + 5}; echo PONG`);
  const id = (await rig.output(rig.run("--detach"))).trim();
  const wait = new Deno.Command(rig.program("summon"), {
    args: ["wait", id],
    env: rig.env,
    stdout: "null",
    stderr: "null",
  }).spawn();
  const busyMs = async (): Promise<number> =>
    (await rig.output(["sh", "-c", `cut -d' ' -f1 /proc/${wait.pid}/task/*/schedstat`])).trim().split("\n").reduce(
      (sum, ns) => sum + Number(ns) / 1e6,
      0,
    );
  await delay(2000);
  const before = await busyMs();
  await delay(IDLE_SECONDS * 1000);
  yield ["an idle `wait`", `${((await busyMs() - before) / IDLE_SECONDS / 10).toFixed(2)}% of a core`];
  await wait.status;
}
