import { forWindowsPowerShell } from "../base/host.ts";
import { attempt } from "./attempt.ts";
import { isProgram } from "./files.ts";

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** Milliseconds since the epoch, rounded down to a second. */
  startedAt: number;
  /** The command line and, on Linux and macOS, the environment after it. */
  description: string;
}

const WINDOWS_QUERY = "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1} S {2:o} {3}' -f " +
  "$_.ProcessId, $_.ParentProcessId, $_.CreationDate, $_.CommandLine }";

/** The command that lists processes: /proc is closed to a Deno program that lacks any one permission. */
function listCommand(pid?: number): Deno.Command {
  if (Deno.build.os === "windows") {
    const args = ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_QUERY];
    return new Deno.Command("powershell.exe", { args, env: forWindowsPowerShell(Deno.env.toObject()), clearEnv: true });
  }
  const all = Deno.build.os === "darwin" ? "-Eaxww" : "axeww";
  return new Deno.Command(["/bin/ps", "/usr/bin/ps"].find(isProgram) ?? "ps", {
    // With this process among them, finding none is no failure.
    args: [
      ...pid === undefined ? [all] : ["-ww", "-p", `${pid},${Deno.pid}`],
      "-o",
      "pid=,ppid=,stat=,lstart=,command=",
    ],
    env: { LC_ALL: "C", TZ: "UTC0" },
  });
}

/** The living processes in a listing: id, parent, state, start time (UTC or ISO 8601) and description. */
export function parseProcessList(listing: string): ProcessInfo[] {
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\S+) +(?:(\d{4}-\S+)|(\w{3} \w{3} [ \d:]+? \d{4})) +(.*)/gm);
  return [...rows].filter((row) => !row[3].startsWith("Z")).map(([, pid, parent, , iso, utc, description]) => ({
    pid: Number(pid),
    parent: Number(parent),
    startedAt: Date.parse(iso ?? `${utc} UTC`),
    description,
  }));
}

/** The living processes, or undefined on a system that cannot list them. With `pid`, others may be left out. */
export async function listProcesses(pid?: number): Promise<ProcessInfo[] | undefined> {
  const result = await attempt(() => listCommand(pid).output());
  if (result?.success) return parseProcessList(new TextDecoder().decode(result.stdout));
  return Deno.build.os === "linux" ? await (await import("./proc-files.ts")).listFromProcFiles() : undefined;
}

/** A process that reuses an id started after the one on record was known to be running. */
export function isProcess({ pid, startedAt }: { pid: number; startedAt: number }): (process: ProcessInfo) => boolean {
  return (process) => process.pid === pid && process.startedAt <= startedAt + 1000;
}
