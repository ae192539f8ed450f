import { connectClient } from "../../tests/support/mcp-client.ts";
import { type Figures, median, ms, type Rig } from "./rig.ts";

const CALLS = 1000;
const AT_ONCE = 16;

/** A warm call of the MCP server beside the CLI, and the server's memory and files under load. */
export async function* mcpServer(rig: Rig): Figures {
  rig.useAgent("cat >/dev/null; echo PONG");
  const { client, call, pid } = await connectClient({ program: rig.program("summon"), env: rig.env, home: rig.work });
  const timed = async (work: () => Promise<string>): Promise<number> => {
    const start = performance.now();
    if (await work() !== "PONG\n") throw new Error("the run gave no answer");
    return performance.now() - start;
  };
  const ask = async (): Promise<string> => (await call("run", { request: "ping", cwd: rig.work })).text;
  const ways = [ask, () => rig.output(rig.run()), () => rig.output(rig.run("--for", "45s"))];
  const times = ways.map((): number[] => []);
  for (let round = 0; round < 40; round++) {
    for (const [index, way] of ways.entries()) times[index].push(await timed(way));
  }
  const [warm, attached, detached] = times.map(median).map(ms);
  yield ["a warm MCP call", `${warm}; \`run\` takes ${attached}, and \`run --for\` ${detached}`];

  const usage: string[] = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    let left = CALLS / 4;
    await Promise.all(Array.from({ length: AT_ONCE }, async () => {
      while (left-- > 0) await timed(ask);
    }));
    const [kilobytes, files] = (await rig.output(["sh", "-c", `ps -o rss= -p ${pid}; ls /proc/${pid}/fd | wc -l`]))
      .trim().split(/\s+/);
    usage.push(`${Math.round(Number(kilobytes) * 1024 / 1e6)} MB and ${files} files`);
  }
  yield [`the server after each quarter of ${CALLS} calls, ${AT_ONCE} at a time`, usage.join(", ")];
  yield ["its tool list", `${JSON.stringify((await client.listTools()).tools).length} bytes`];
  await client.close();
}
