import { dirname } from "node:path";
import { reasonOf, RERUN_WITH_APPROVAL, SummonError } from "../../base/errors.ts";
import { attempt } from "../../os/attempt.ts";
import { statOf } from "../../os/files.ts";
import { withLock } from "../../os/lock.ts";
import { readText, rewriteText } from "../../os/text.ts";

/**
 * Changes a file that belongs to an agent, by lock and rename, and says whether it changed. `edit` gets its text, or
 * undefined when there is no file, and gives the same. It is called once to look and again under the lock, and throws
 * when the text does not parse.
 * @throws {SummonError} when the file cannot be read or written; it is then left as it was.
 */
export async function editAgentFile(
  file: string,
  repair: string,
  edit: (text: string | undefined) => string | undefined,
): Promise<boolean> {
  const look = (): { text?: string } | undefined => {
    try {
      const before = readText(file, Infinity);
      if (before === undefined && attempt(() => Deno.lstatSync(file))) {
        throw new Error("it is a link that leads nowhere");
      }
      const text = edit(before);
      return text === before ? undefined : { text };
    } catch (error) {
      throw new SummonError(
        "agent_state",
        `cannot read ${file}: ${reasonOf(error)}`,
        `${repair}; Summon left it as it was`,
      );
    }
  };
  if (!look()) return false;
  try {
    if (!statOf(dirname(file))) Deno.mkdirSync(dirname(file), { recursive: true });
    return await withLock(file, () => {
      const change = look();
      if (change?.text !== undefined) rewriteText(file, change.text);
      else if (change) Deno.removeSync(file);
      return change !== undefined;
    });
  } catch (error) {
    if (error instanceof SummonError) throw error;
    throw new SummonError("agent_state", `cannot update ${file}: ${reasonOf(error)}`, RERUN_WITH_APPROVAL);
  }
}
