import { reasonOf, SummonError } from "../base/errors.ts";
import type { Env } from "../base/host.ts";

const PATIENCE_MS = 30_000;

/** Runs a command that only prints. Without a code it did not start or did not finish, and the text says which. */
export async function askProgram(
  [command, ...args]: string[],
  env: Env = {},
): Promise<{ code?: number; text: string }> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const child = new Deno.Command(command, { args, env, stdin: "null", stdout: "piped", stderr: "piped" }).spawn();
    const result = await Promise.race([
      child.output(),
      new Promise<void>((resolve) => timer = setTimeout(resolve, PATIENCE_MS)),
    ]);
    if (result) {
      return {
        code: result.code,
        text: [result.stdout, result.stderr].map((bytes) => new TextDecoder().decode(bytes)).join(""),
      };
    }
    child.kill("SIGKILL");
    return { text: "did not finish" };
  } catch (error) {
    return { text: `did not start: ${reasonOf(error)}` };
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Launches a CLI to ask for its version. It is undefined when the CLI prints none.
 * @throws {SummonError} when the CLI does not start, hangs or fails.
 */
export async function versionOf(words: string[], hint: string): Promise<string | undefined> {
  const { code, text } = await askProgram(words);
  if (code === 0) return /\d+(\.\d+)+/.exec(text)?.[0];
  const what = code ? `exited with code ${code}: ${text.trim().split("\n")[0].slice(0, 300)}` : text;
  throw new SummonError("cli_missing", `${words.join(" ")} ${what}`, hint);
}
