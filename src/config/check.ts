import english from "zod/v4/locales/en.js";
import * as z from "zod/mini";
import { reasonOf, SummonError } from "../base/errors.ts";
import { suggestName } from "../base/suggestion.ts";
import { parseJsonc } from "./jsonc.ts";
import { type Layer, layerSchema } from "./schema.ts";

/**
 * The checked contents of one configuration file.
 * @throws {SummonError} naming the file and the place.
 */
export function parseConfigFile(text: string, file: string): Layer {
  let value: unknown;
  try {
    value = parseJsonc(text) ?? {};
  } catch (error) {
    throw new SummonError(
      "bad_config",
      `${file} is not valid JSON: ${reasonOf(error)}`,
      "comments and trailing commas are fine; strings need straight double quotes, and a backslash is written twice",
    );
  }
  const result = z.safeParse(layerSchema, value, { error: english().localeError });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue.code === "unrecognized_keys") {
    const [key] = issue.keys;
    const hint = suggestName(key, issue.message.split(" "));
    throw new SummonError("bad_config", `${file}: unknown key ${[...issue.path, key].join(".")}`, hint);
  }
  const message = `${file}: ${issue.path.join(".") || "top level"}: ${issue.message}`;
  throw new SummonError("bad_config", message, "references/configuration.md describes every key");
}
