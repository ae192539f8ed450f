import { findProgram } from "../../src/discovery/programs.ts";
import { currentHost } from "../../src/os/current-host.ts";

/**
 * Runs a program to its end, and returns its stdout.
 * @throws {Error} with all its output when it fails.
 */
export async function output([command, ...args]: string[], options: Deno.CommandOptions = {}): Promise<string> {
  const result = await new Deno.Command(command, { args, stdin: "null", ...options }).output();
  const [stdout, stderr] = [result.stdout, result.stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!result.success) {
    throw new Error(`${[command, ...args].join(" ")} exited with ${result.code}\n${stdout}${stderr}`);
  }
  return stdout;
}

export function installed(command: string): string | undefined {
  return findProgram(command, currentHost());
}

/** @throws {Error} when the program is not installed. */
export function required(command: string): string {
  const path = installed(command);
  if (!path) throw new Error(`${command} is needed and is not installed; .ci/run lists the packages`);
  return path;
}
