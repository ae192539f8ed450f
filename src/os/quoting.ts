import type { Host } from "../base/host.ts";

/** Words as one command for a POSIX shell. */
export function posixCommand(words: string[]): string {
  return words.map((word) => /^[\w/.,:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}

/** Words as one command for PowerShell, which also takes typographic quotes for quotes. */
export function powershellCommand(words: string[]): string {
  return `& ${words.map((word) => `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`).join(" ")}`;
}

/** Words as a Windows command line, which the C runtime splits back into the same words. */
export function windowsCommandLine(words: string[]): string {
  // Backslashes are doubled only in front of a quote, the closing one included.
  const quote = (word: string): string => `"${word.replace(/\\+(?="|$)/g, "$&$&").replaceAll('"', '\\"')}"`;
  return words.map((word) => /^[^\s"]+$/.test(word) ? word : quote(word)).join(" ");
}

/** Words as a caller should type them. An approval rule cannot match PowerShell's `& '…'`, so plain words stay bare. */
export function typedCommand({ platform }: Pick<Host, "platform">, words: string[]): string {
  if (platform !== "windows") return posixCommand(words);
  return words.every((word) => /^[\w\\/.:~-]+$/.test(word)) ? words.join(" ") : powershellCommand(words);
}
