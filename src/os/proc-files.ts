import { attempt } from "./attempt.ts";
import type { ProcessInfo } from "./processes.ts";

/** `head` names each file that it prints. Deno keeps /proc closed to this program, but not to a child. */
const PRINT = "cd /proc && command -p head -c 2000000 stat [0-9]*/stat [0-9]*/cmdline [0-9]*/environ";
const TICKS_PER_SECOND = 100;

/** The living processes on a Linux that has no `ps`, as in a slim container. */
export async function listFromProcFiles(): Promise<ProcessInfo[] | undefined> {
  const result = await attempt(() => new Deno.Command("/bin/sh", { args: ["-c", PRINT] }).output());
  const parts = new TextDecoder().decode(result?.stdout).split(/\n?==> (\S+) <==\n/);
  const files = new Map(parts.flatMap((name, index) => index % 2 ? [[name, parts[index + 1]] as const] : []));
  const bootedAt = Number(/^btime (\d+)/m.exec(files.get("stat") ?? "")?.[1]);
  if (!bootedAt) return undefined;
  return [...files].filter(([name]) => name.endsWith("/stat")).flatMap(([name, stat]) => {
    const pid = parseInt(name);
    // The fields follow the program's name, which is in brackets and can hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields.length < 20 || fields[0] === "Z") return [];
    return {
      pid,
      parent: Number(fields[1]),
      startedAt: Math.floor(bootedAt + Number(fields[19]) / TICKS_PER_SECOND) * 1000,
      description: ["cmdline", "environ"].map((file) => files.get(`${pid}/${file}`)).join("").replaceAll("\0", " "),
    };
  });
}
