import type { Host } from "../base/host.ts";
import type { Selection } from "../route/route.ts";
import { type Overview, overviewOf } from "../service/show.ts";
import { columns, printLines } from "./print.ts";

type Sections = Record<string, string[][]>;

const MAX_DESCRIPTION_LENGTH = 100;

/** `summon show`: all that a caller needs to choose, and what a run with these flags would use and why. */
export async function show({ json, ...selection }: Selection & { json?: boolean }, host: Host): Promise<number> {
  const overview = await overviewOf(selection, host);
  const selecting = Object.keys(selection).length > 0;
  const lines = json
    ? [JSON.stringify(overview)]
    : linesOf({ ...routeSection(overview), ...!selecting && choiceSections(overview) });
  printLines(lines);
  return 0;
}

function routeSection({ route }: Overview): Sections {
  const rows = Object.entries(route).map(([name, { value, source }]) => [name, value ?? "none", `(${source})`]);
  return { "A run would use": rows };
}

function choiceSections({ tasks, profiles, skills, files }: Overview): Sections {
  return {
    Tasks: tasks.map(({ name, description, auto_route, skill_required }) => [
      name,
      description + (auto_route ? "; automatic route" : "") + (skill_required ? "; needs a skill" : ""),
    ]),
    Profiles: profiles.map(({ name, executor = "", problem }) => [name, executor, problem ?? "ready"]),
    Skills: skills.map(({ name, description, warning }) => [
      name,
      warning ? `warning: ${warning}` : description.slice(0, MAX_DESCRIPTION_LENGTH),
    ]),
    Files: Object.entries(files).map(([layer, path]) => [layer, path ?? "built in"]),
  };
}

function linesOf(sections: Sections): string[] {
  return Object.entries(sections)
    .flatMap(([title, rows]) => ["", title, ...columns(rows.length > 0 ? rows : [["none"]], "  ")])
    .slice(1);
}
