import { join } from "node:path";
import { namesIn } from "../../os/files.ts";
import type { GeminiMemo } from "./protocol.ts";

/** A session's files, oldest first. A name holds a time, and only the start of the id. */
export function transcriptsOf({ home, session }: GeminiMemo): string[] {
  const root = join(home, "tmp");
  return namesIn(root).map((project) => join(root, project, "chats")).flatMap((folder) =>
    namesIn(folder).filter((name) => name.endsWith(`-${session.slice(0, 8)}.jsonl`)).map((name) => join(folder, name))
  );
}
