import { windowsCommandLine } from "../os/quoting.ts";
import type { Opening, Terminal, WindowJob } from "./terminal.ts";

/** wt.exe splits its command line at each ; even inside quotes. */
function newWindow({ run }: WindowJob, command: string[]): string[] {
  return [
    "-w",
    "new",
    "new-tab",
    "--title",
    `summon-${run}`,
    "--",
    ...command.map((word) => word.replaceAll(";", "\\;")),
  ];
}

/** Start-Process gives the worker a console of its own. The paths travel in variables, so PowerShell never parses them. */
function ownConsole(style: "Normal" | "Hidden"): Terminal {
  const script =
    `Start-Process -WindowStyle ${style} -FilePath $env:SUMMON_PROGRAM -ArgumentList $env:SUMMON_ARGUMENTS`;
  return {
    command: "powershell.exe",
    platforms: ["windows"],
    returnsAtOnce: true,
    open: ({ worker: [program, ...args] }) => ({
      args: ["-NoProfile", "-NonInteractive", "-Command", script],
      env: { SUMMON_PROGRAM: program, SUMMON_ARGUMENTS: windowsCommandLine(args) },
    }),
  };
}

/** From WSL, the window runs a script, so that the skill's path need not survive Windows's quoting. */
function intoWsl(job: WindowJob): Opening {
  const { WSL_DISTRO_NAME, USER } = job.host.env;
  const wsl = ["wsl.exe", "--distribution", WSL_DISTRO_NAME, ...USER ? ["--user", USER] : []];
  return { args: newWindow(job, [...wsl, "--exec", "/bin/sh", job.script]), usesScript: true };
}

/** For a detached worker. With no console at all, each program that it starts would open a window. */
export const hiddenConsole: Terminal = ownConsole("Hidden");

export const WINDOWS_TERMINALS: Record<string, Terminal> = {
  "windows-terminal": {
    command: "wt.exe",
    platforms: ["windows"],
    returnsAtOnce: true,
    open: (job) => job.host.platform === "windows" ? { args: newWindow(job, job.worker) } : intoWsl(job),
  },
  console: ownConsole("Normal"),
};
