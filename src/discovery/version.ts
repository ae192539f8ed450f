import { reasonOf, SummonError } from "../base/errors.ts";

const PATIENCE_MS = 30_000;

/**
 * Launches a CLI to ask for its version. It is undefined when the CLI prints none.
 * @throws {SummonError} when the CLI does not start, hangs or fails.
 */
export async function versionOf([command, ...args]: string[], hint: string): Promise<string | undefined> {
  const problem = (what: string): SummonError =>
    new SummonError("cli_missing", `${[command, ...args].join(" ")} ${what}`, hint);
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const child = new Deno.Command(command, { args, stdin: "null", stdout: "piped", stderr: "piped" }).spawn();
    const hung = new Promise<void>((resolve) => timer = setTimeout(resolve, PATIENCE_MS));
    const result = await Promise.race([child.output(), hung]);
    if (!result) {
      child.kill("SIGKILL");
      throw problem("did not finish");
    }
    const text = new TextDecoder().decode(result.stdout) + new TextDecoder().decode(result.stderr);
    if (!result.success) throw problem(`exited with code ${result.code}: ${text.trim().split("\n")[0].slice(0, 300)}`);
    return /\d+(\.\d+)+/.exec(text)?.[0];
  } catch (error) {
    throw error instanceof SummonError ? error : problem(`did not start: ${reasonOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}
