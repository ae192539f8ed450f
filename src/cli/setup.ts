import type { Host } from "../base/host.ts";
import { setUp } from "../service/setup.ts";
import { columns, printJson, printLines } from "./print.ts";

/** `summon setup`: records where agent CLIs, terminals and skills are. */
export function setup(flags: { json?: boolean }, host: Host): number {
  const found = setUp(host);
  const { file, executors, terminals, skills } = found;
  if (flags.json) printJson(found);
  else {
    printLines([
      "Agents",
      ...columns(Object.entries(executors).map(([name, path]) => [name, path ?? "not installed"]), "  "),
      `Terminals: ${Object.keys(terminals).join(", ") || "none"}`,
      `Skills: ${skills.map(({ name }) => name).join(", ") || "none"}`,
      `Wrote ${file}. Next: summon doctor`,
    ]);
  }
  return 0;
}
