import type { Route } from "./route.ts";

/** The text that the agent gets: a fixed header, then the request unchanged. */
export function composeHandoff({ skill }: Pick<Route, "skill">, request: string): string {
  // Coming first, the header also keeps a request that starts with / or ! from being run as a command.
  const header = [
    "Summon hands you the request below, word for word.",
    ...skill.value ? [`Use the skill "${skill.value.name}". First read its instructions: ${skill.value.path}`] : [],
    "Put this turn's whole deliverable in your last message. If the user asked for stages, do only the current one.",
    "Do the work yourself: do not delegate it to another agent CLI.",
  ];
  return `${header.join("\n")}\n\nRequest:\n${request}`;
}
