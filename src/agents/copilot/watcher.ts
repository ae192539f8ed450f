import { dirname } from "node:path";
import type { WatchContext, Watcher } from "../../launch/readers.ts";
import { namesIn } from "../../os/files.ts";
import { isSince } from "../common/transcript.ts";
import { copilotEvent } from "./events.ts";
import type { CopilotMemo } from "./protocol.ts";
import { logReader, sessionLog } from "./transcript.ts";

/** Follows Copilot's interface by its session's log. */
export function watchInterface({ memo: { home, session }, since }: WatchContext<CopilotMemo>): Watcher {
  const log = sessionLog(home, session);
  const read = logReader(session);
  const holders = (): number[] =>
    namesIn(dirname(log.path)).map((name) => Number(/^inuse\.(\d+)\.lock$/.exec(name)?.[1]));
  return {
    *poll() {
      for (const row of log.newRows(copilotEvent)) if (isSince(row.timestamp, since)) yield* read(row);
    },
    // The next process draws after about a second, and sets raw mode anew as it does.
    hasSaved: () => [...log.newRows(copilotEvent)].some((row) => row.type === "session.shutdown"),
    // After the log's last row Copilot still indexes the last turn. It gives up its lock after that.
    watchLeaving() {
      const before = holders();
      return (pid) => before.includes(pid) && !holders().includes(pid);
    },
  };
}
