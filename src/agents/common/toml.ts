import { parse, TomlError } from "smol-toml";

/** An agent's TOML settings, or undefined when they are broken, which the agent reports by itself. */
export function salvageToml(text = ""): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
  }
}
