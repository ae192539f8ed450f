import { join } from "node:path";
import { parseJson } from "../../base/json.ts";
import { statOf } from "../../os/files.ts";
import { peekText } from "../../os/text.ts";
import { grokActiveSessions, type GrokUpdate } from "./events.ts";

/** After its last hook Grok rewrites the session's summary and, where it keeps a memory, adds the session to that. */
const SUMMARY_MS = 5;
const MEMORY_MS = 250;

/**
 * Tells when a Grok that was told to leave has saved its session, after which it would idle for up to three seconds.
 * `updates` gives the new rows of the session's log. Undefined when the process holds other sessions too.
 */
export function watchLeaving(
  home: string,
  session: string,
  updates: () => Iterable<GrokUpdate>,
): ((pid: number) => boolean) | undefined {
  const active = grokActiveSessions(parseJson(peekText(join(home, "active_sessions.json"))));
  const holders = active.filter(({ session_id }) => session_id === session).map(({ pid }) => pid);
  if (active.some(({ session_id, pid }) => session_id !== session && holders.includes(pid))) return undefined;
  const settleMs = ["memory", "memory-v2"].some((name) => statOf(join(home, name))) ? MEMORY_MS : SUMMARY_MS;
  let savedAt = Infinity;
  return (pid) => {
    // The Stop hooks come last, after those for SessionEnd, and Summon's own makes sure that there is one.
    for (const { sessionUpdate, event_name } of updates()) {
      if (sessionUpdate === "hook_execution" && event_name === "stop") savedAt = Date.now() + settleMs;
    }
    return holders.includes(pid) && Date.now() >= savedAt;
  };
}
