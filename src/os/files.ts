import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { guard as attempt } from "radashi";

const IN_USE_PATIENCE_MS = 2000;

export function statOf(path: string): Deno.FileInfo | undefined {
  return attempt(() => Deno.statSync(path));
}

/** What a folder keeps when it is renamed, and a new one at its path does not have. Undefined where that is not known. */
export function identityOf(folder: string): string | undefined {
  const { ino, birthtime } = statOf(folder) ?? {};
  return ino && birthtime ? `${ino}-${birthtime.getTime()}` : undefined;
}

export function realPath(path: string): string | undefined {
  return attempt(() => Deno.realPathSync(path));
}

export function isLink(path: string): boolean {
  return attempt(() => Deno.lstatSync(path).isSymlink) ?? false;
}

/** Whether anything is at a path, even a link whose target is missing. */
export function isPresent(path: string): boolean {
  return attempt(() => Deno.lstatSync(path)) !== undefined;
}

/** @throws {Error} for a link whose target is missing, such as one into a dotfiles folder that is not mounted. */
export function refuseDanglingLink(path: string): void {
  if (isLink(path) && !statOf(path)) throw new Error(`it is a link to ${Deno.readLinkSync(path)}, which is missing`);
}

/** The first bytes of what may be a large binary. Empty when it cannot be read. */
export function startOfFile(path: string, size: number): Uint8Array {
  const file = attempt(() => Deno.openSync(path));
  const bytes = new Uint8Array(size);
  const length = attempt(() => file?.readSync(bytes)) ?? 0;
  file?.close();
  return bytes.subarray(0, length);
}

/** The names in a folder, sorted; none when it cannot be read. */
export function namesIn(folder: string): string[] {
  return attempt(() => Array.from(Deno.readDirSync(folder), (entry) => entry.name).sort()) ?? [];
}

export function isProgram(path: string): boolean {
  // An app execution alias such as wt.exe can only be seen by lstat.
  if (Deno.build.os === "windows") return attempt(() => !Deno.lstatSync(path).isDirectory) ?? false;
  const info = statOf(path);
  return info !== undefined && info.isFile && ((info.mode ?? 0) & 0o111) !== 0;
}

/** Removes a file or a folder with its contents, and says whether this call removed it. */
export function removePath(path: string): boolean {
  return attempt(() => (Deno.removeSync(path, { recursive: true }), true)) ?? false;
}

/** Removes a folder that has nothing in it. A link to such a folder stays. */
export function removeIfEmpty(folder: string): void {
  attempt(() => Deno.lstatSync(folder).isDirectory && Deno.removeSync(folder));
}

/** Replaces a file in one step, so that a reader sees the old text or the new. A link and the file's mode are kept. */
export function writeAtomically(path: string, content: string | Uint8Array, newFileMode = 0o600): void {
  const old = attempt(() => Deno.lstatSync(path));
  if (old?.isSymlink) refuseDanglingLink(path);
  const target = old?.isSymlink ? Deno.realPathSync(path) : path;
  const mode = ((old && statOf(target)?.mode) || newFileMode) & 0o777;
  replaceByDraft(target, (draft) => Deno.writeFileSync(draft, Buffer.from(content), { mode }));
}

function replaceByDraft(path: string, write: (draft: string) => void): void {
  const draft = `${path}.${Deno.pid}.part`;
  try {
    write(draft);
    retryWhileInUse(() => Deno.renameSync(draft, path));
  } catch (error) {
    removePath(draft);
    throw error;
  }
}

/** Writes a file's content, or a folder's entries, through to the disk. Windows cannot do that for a folder. */
export function flush(path: string): void {
  const isFolder = statOf(path)?.isDirectory;
  if (isFolder && Deno.build.os === "windows") return;
  const file = Deno.openSync(path, { read: true, write: Deno.build.os === "windows" });
  try {
    file.syncSync();
  } finally {
    file.close();
  }
}

/** Replaces a private file of Summon's in one step that a power cut cannot split or undo. */
export function writeDurably(path: string, text: string): void {
  replaceByDraft(path, (draft) => {
    Deno.writeTextFileSync(draft, text, { mode: 0o600 });
    flush(draft);
  });
  // Some network file systems refuse this, and the file is in place all the same.
  attempt(() => flush(dirname(path)));
}

/** Tries again while Windows refuses, as it does for the moment that a reader or a virus scanner has a file open. */
export function retryWhileInUse<T>(operation: () => T): T {
  for (const deadline = Date.now() + IN_USE_PATIENCE_MS;;) {
    try {
      return operation();
    } catch (error) {
      const isInUse = Deno.build.os === "windows" && /\(os error (5|32)\)/.test(String(error));
      if (!isInUse || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}

/** Sets a file's modification time to now, if it is there. */
export function touch(path: string): void {
  attempt(() => Deno.utimeSync(path, new Date(), new Date()));
}
