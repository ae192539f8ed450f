import { type ErrorCode, reasonOf, SummonError } from "../base/errors.ts";
import { MAX_SETTINGS_BYTES } from "../base/limits.ts";
import { readText } from "../os/text.ts";

/**
 * The text of a config or env file, or undefined when there is none.
 * @throws {SummonError} with `code` when it is there but cannot be read.
 */
export function readSettingsFile(path: string, code: ErrorCode): string | undefined {
  try {
    return readText(path, MAX_SETTINGS_BYTES);
  } catch (error) {
    throw new SummonError(code, `cannot read ${path}: ${reasonOf(error)}`, "save it as a readable UTF-8 file");
  }
}
