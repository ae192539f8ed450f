// Keeps a change of line ends from passing for an edit of every line.
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { type Edit, type Files, git, gitEntries, gitLine } from "../git.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { filesOn, type OpenWorktree } from "./baseline.ts";
import type { Store } from "./store.ts";

/** Git merges no larger text, so its line ends do not matter. */
const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/**
 * A change of line ends would conflict with every edit or deletion of the other side. So where both sides changed a file,
 * all its versions get the line ends that the result should have: theirs if they changed them, and otherwise ours.
 */
export async function withSameLineEnds(store: Store, sides: Files[]): Promise<Files[]> {
  const contested = [...sides[0].keys()].filter((path) => {
    const [base, ours, theirs] = sides.map((files) => files.get(path));
    return new Set([base, ours, theirs]).size === 3 && [base, ours, theirs ?? base].every(isRegular);
  });
  const heldBy = (files: Files, paths: string[]): string[] => paths.filter((path) => files.has(path));
  const folders = await Promise.all(
    sides.map((files) => store.extract(new Map(heldBy(files, contested).map((path) => [path, files.get(path)!])))),
  );
  const converted = contested.filter((path) => {
    const texts = folders.filter((_, side) => sides[side].has(path)).map((folder) => textOf(join(folder, path)));
    const [base, ours, theirs] = [0, 1, 2].map((side) => lineEndOf(texts[side] ?? texts[0]));
    if (!base || !ours || !theirs || (base === ours && base === theirs)) return false;
    texts.forEach((text, side) => writeWithLineEnd(join(folders[side], path), text, theirs === base ? ours : theirs));
    return true;
  });
  return await Promise.all(
    sides.map(async (files, side) => new Map([...files, ...await store.add(folders[side], heldBy(files, converted))])),
  );
}

/**
 * When git writes a file again, as `stash pop` does, it gives it the line ends of its settings. For each of these `edits`
 * in which git may have done so, this returns the agent's version with the line ends that the file had before.
 */
export async function withoutGitsLineEnds(
  { worktree, store }: OpenWorktree,
  root: string,
  edits: Map<string, Edit>,
): Promise<Files> {
  const texts = new Map([...edits].filter(([, { before, after }]) => isRegular(before) && isRegular(after)));
  const [before, after] = await Promise.all([
    store.extract(filesOn(texts, "before")),
    store.extract(filesOn(texts, "after")),
  ]);
  const repository = nestedRepository(worktree, root);
  const converted: string[] = [];
  for (const path of texts.keys()) {
    const [file, name] = [join(after, path), root ? path.slice(root.length + 1) : path];
    // An attribute can make git take a binary file for text.
    const [old, text] = [bytesOf(join(before, path)), bytesOf(file)];
    const [oldEnd, newEnd] = [lineEndOf(old), lineEndOf(text)];
    const isUnedited = old.replaceAll("\r\n", "\n") === text.replaceAll("\r\n", "\n");
    if (!newEnd || oldEnd === newEnd || !(oldEnd || isUnedited)) continue;
    // Git stores line feeds, and writes them as they are while a stash holds the file that sets the attribute.
    const gitsEnd = await checkedOutLineEnd(store, repository, name);
    if (!gitsEnd || (newEnd !== gitsEnd && newEnd !== "\n")) continue;
    const committedAs = (): Promise<string> => gitLine(repository, ["hash-object", `--path=${name}`, "--", file]);
    const agents = await committedAs();
    if (oldEnd) writeWithLineEnd(file, text, oldEnd);
    else Deno.writeFileSync(file, Deno.readFileSync(join(before, path)));
    // Git commits both spellings alike only if it converts this file.
    if (agents === await committedAs()) converted.push(path);
  }
  return await store.add(after, converted);
}

/** What git makes of a line feed when it checks out a file of this name. Unknown when a filter has a say in that. */
async function checkedOutLineEnd(store: Store, repository: Repository, name: string): Promise<string | undefined> {
  const [, , filter] = await gitEntries(repository, ["check-attr", "-z", "filter", "--", name]);
  if (filter !== "unspecified" && filter !== "unset") return undefined;
  const env = { GIT_OBJECT_DIRECTORY: store.newFolder() };
  const id = await gitLine(repository, ["hash-object", "-w", "--stdin"], { env, input: "\n" });
  return await git(repository, ["cat-file", "--filters", `--path=${name}`, id], { env });
}

/** A file's bytes as characters, or "" for a large one. */
function bytesOf(file: string): string {
  const { isFile, size } = Deno.lstatSync(file);
  return isFile && size <= MAX_TEXT_BYTES ? Buffer.from(Deno.readFileSync(file)).toString("latin1") : "";
}

/** The same, and "" for a binary file too. */
function textOf(file: string): string {
  const text = bytesOf(file);
  return text.includes("\0") ? "" : text;
}

/** The lines of a file that hold more than spaces and punctuation, without their ends. */
export function linesOf(file: string): Set<string> {
  return new Set(textOf(file).split(/\r?\n/).filter((line) => /[\w\x80-\xff]/.test(line)));
}

function isRegular(version?: string): boolean {
  return Boolean(version?.startsWith("100"));
}

/** Undefined for a text with no line end, or with both kinds. */
function lineEndOf(text: string): string | undefined {
  const [crlf, lf] = [text.includes("\r\n"), /(?<!\r)\n/.test(text)];
  return crlf === lf ? undefined : crlf ? "\r\n" : "\n";
}

function writeWithLineEnd(file: string, text: string, lineEnd: string): void {
  Deno.writeFileSync(file, Buffer.from(text.replace(/\r?\n/g, lineEnd), "latin1"));
}
