import { join } from "node:path";
import { namesIn } from "../../os/files.ts";
import { contentText, type GeminiRow } from "./events.ts";
import type { GeminiMemo } from "./protocol.ts";

/** A session's files, oldest first. A name holds a time, and only the start of the id. */
export function transcriptsOf({ home, session }: GeminiMemo): string[] {
  const root = join(home, "tmp");
  return namesIn(root).map((project) => join(root, project, "chats")).flatMap((folder) =>
    namesIn(folder).filter((name) => name.endsWith(`-${session.slice(0, 8)}.jsonl`)).map((name) => join(folder, name))
  );
}

/** What the user said in a record, or undefined for a tool's result or a note that Gemini files under their role. */
export function promptIn({ type, content, displayContent }: GeminiRow): string | undefined {
  if (type !== "user" || content.some((part) => part.functionResponse)) return undefined;
  const text = contentText(displayContent) || contentText(content);
  return /^(<session_context>|<hook_context>|System: |[/?])/.test(text) ? undefined : text;
}
