// A copy's files as they are now. Git lists the paths that may have changed, and each is then read from the disk.
import { join } from "node:path";
import { guard as attempt } from "radashi";
import { Disk, lstat } from "../disk.ts";
import { type Files, filesOf, gitEntries, gitLine, headOf, resolveName, SUBMODULE_MODE } from "../git.ts";
import {
  classifyPath,
  filesInEmptySubmodule,
  isRepository,
  listFiles,
  type Listing,
  NO_INDEX,
  repositoryHolding,
  UNREADABLE_FOLDER,
} from "../listing.ts";
import { nestedRepository, type Repository } from "../repository.ts";
import { atPaths } from "./edits.ts";
import type { Baseline, RepositoryStart, WorktreeRecord } from "./record.ts";
import { fillIndex, Store } from "./store.ts";

/** A copy that is being worked with. */
export interface OpenWorktree {
  record: WorktreeRecord;
  project: Repository;
  worktree: Repository;
  store: Store;
}

/** One of a copy's repositories, as it is now. */
export interface RepositoryState {
  start: RepositoryStart;
  head: string;
  /** It is a submodule that started empty, so the baseline has none of its files. */
  isNewlyCheckedOut: boolean;
}

export interface Snapshot extends Pick<Listing, "files" | "unusable"> {
  /** All of its files. `files` has only those that were looked at. */
  tree: string;
  repositories: RepositoryState[];
  /** The baseline's repositories whose `.git` is gone. */
  lost: string[];
  /** The folders that have gained a `.git`. */
  newRepositories: string[];
  /** The ignored files and folders. A folder ends in a slash. */
  ignored: string[];
  /** The paths at which git or the store saw a change and no file is. */
  absent: Set<string>;
}

const STATUS = [
  ...["status", "--porcelain", "-z", "-uall", "--ignored=matching"],
  ...["--no-renames", "--ignore-submodules=all", "--no-branch"],
];
const REPLACED_SPARSE_PATH = "a sparse checkout hides these, and something else is in their place";
const STAGED = ["diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"];

export function withWorktree<T>(
  record: WorktreeRecord,
  project: Repository,
  work: (open: OpenWorktree) => Promise<T>,
): Promise<T> {
  const worktree = { ...project, root: record.path };
  return Store.use(record, project, (store) => work({ record, project, worktree, store }));
}

/**
 * `also` are more paths to take, although git ignores them.
 * @throws {SummonError} when git fails, or a folder cannot be read.
 */
export async function takeSnapshot(open: OpenWorktree, baseline: Baseline, also: string[] = []): Promise<Snapshot> {
  const { worktree, store } = open;
  const [{ index, touched }, { names, ...survey }, folders] = await Promise.all([
    store.touchedSince(baseline.tree, worktree.root),
    surveyRepositories(worktree, baseline),
    gitEntries(store.repository(), ["ls-tree", "-r", "-d", "-z", "--name-only", baseline.tree]),
  ]);
  const disk = new Disk(worktree.root);
  const found: Pick<Listing, "files" | "unusable"> = { files: new Map(), unusable: new Map() };
  const paths = new Set([...touched, ...names, ...baseline.carried ?? [], ...also]);
  for (const path of paths) classifyPath(disk, path, found);
  // Git says nothing of a repository that is made in a folder whose files it tracks.
  for (const folder of folders) attempt(() => disk.isFolder(folder));

  const known = new Set([...survey.repositories.map(({ start }) => start.path), ...survey.lost]);
  const newRepositories: string[] = [];
  for (const folder of disk.folders.sort()) {
    if (known.has(folder) || newRepositories.includes(folder)) continue;
    const own = join(disk.root, folder, ".git");
    const entry = attempt(() => lstat(own));
    // An agent's sandbox can leave an empty one.
    if (!entry || (entry.isDirectory && attempt(() => Deno.readDirSync(own).next().done))) continue;
    newRepositories.push(folder);
    if (!await isRepository(worktree, folder)) continue;
    const inner = await listFiles(nestedRepository(worktree, folder), { strict: true });
    for (const name of [...inner.files.keys(), ...inner.unusable.keys()]) {
      classifyPath(disk, `${folder}/${name}`, found);
    }
    newRepositories.push(...[...inner.repositories.keys()].map((name) => `${folder}/${name}`));
    survey.ignored.push(...(await statusOf(nestedRepository(worktree, folder), `${folder}/`)).ignored);
  }

  const absent = new Set([...paths].filter((path) => !found.files.has(path) && !found.unusable.has(path)));
  const staged: Files = new Map();
  for (const state of survey.repositories) {
    await restoreSparsePaths(open, state, [...known], { ...found, absent }, staged);
  }
  // The files that are there leave the index too. Git would not read one again whose size and second are unchanged.
  await fillIndex(store.repository(), [
    ...[...absent, ...found.files.keys()].map((path) => [path, undefined] as [string, undefined]),
    ...staged,
  ], index);
  await store.addTo(index, worktree.root, [...found.files.keys()]);
  return { ...found, ...survey, newRepositories, absent, tree: await store.writeTree(index) };
}

/** Asks each repository for the paths that differ from the commit that it started on. */
async function surveyRepositories(
  worktree: Repository,
  baseline: Baseline,
): Promise<Pick<Snapshot, "repositories" | "lost" | "ignored"> & { names: string[] }> {
  const survey = { repositories: [] as RepositoryState[], lost: [] as string[], ignored: [] as string[] };
  let names: string[] = [];
  const starts = [
    ...baseline.repositories,
    ...baseline.emptySubmodules.map(([path, commit]) => ({ path, head: commit, commit, tips: [] })),
  ];
  for (const start of starts) {
    const [repository, prefix] = [nestedRepository(worktree, start.path), start.path && `${start.path}/`];
    const isNewlyCheckedOut = !baseline.repositories.includes(start);
    if (start.path && !(new Disk(worktree.root).isFolder(start.path) && await isRepository(worktree, start.path))) {
      if (!isNewlyCheckedOut) survey.lost.push(start.path);
      const outer = repositoryHolding(start.path, survey.repositories.map(({ start }) => start.path));
      const from = outer && `${outer}/`;
      const inside = await filesInEmptySubmodule(nestedRepository(worktree, outer), start.path.slice(from.length));
      names = names.concat(inside.map((name) => from + name.replace(/\/$/, "")));
      continue;
    }
    const [status, head, isKnown] = await Promise.all([
      statusOf(repository, prefix),
      headOf(repository),
      start.commit && resolveName(repository, `${start.commit}^{commit}`),
    ]);
    const staged = await gitEntries(repository, isKnown ? [...STAGED, start.commit, "--"] : ["ls-files", "-z"]);
    names = names.concat(status.changed, staged.map((name) => prefix + name));
    survey.ignored = survey.ignored.concat(status.ignored);
    survey.repositories.push({ start, head, isNewlyCheckedOut });
    if (!isNewlyCheckedOut || !isKnown) continue;
    for (const [name, version] of await filesOf(repository, start.commit)) {
      const [mode, commit] = version.split(" ");
      if (mode === SUBMODULE_MODE) starts.push({ path: prefix + name, head: commit, commit, tips: [] });
    }
  }
  // The agent can have put a file where the folder of a submodule was, which the outer status does not show.
  return { ...survey, names: [...names, ...starts.slice(1).map(({ path }) => path)] };
}

async function statusOf(repository: Repository, prefix: string): Promise<{ changed: string[]; ignored: string[] }> {
  const entries = await gitEntries(repository, STATUS, { failsOn: UNREADABLE_FOLDER });
  const isIgnored = (entry: string): boolean => entry.startsWith("!");
  const changed = entries.filter((entry) => !isIgnored(entry)).map((entry) => entry.slice(3).replace(/\/$/, ""));
  // Git names no ignored folder at a path where its index has a file, so it is asked again without the index.
  const disk = new Disk(repository.root);
  const replaced = entries.filter((entry) => entry[1] === "D").map((entry) => entry.slice(3))
    .filter((name) => attempt(() => disk.isFolder(name)));
  const more = replaced.length > 0
    ? await gitEntries(repository, [...STATUS, "--", ...replaced], { env: NO_INDEX })
    : [];
  const ignored = new Set([...entries, ...more].filter(isIgnored).map((entry) => prefix + entry.slice(3)));
  return { changed: changed.map((name) => prefix + name), ignored: [...ignored] };
}

/**
 * A sparse checkout takes files off the disk without deleting them. So this takes those of one repository out of
 * `absent`, and puts them into `staged` as its index has them, if that is not as they started.
 */
async function restoreSparsePaths(
  { worktree, store }: OpenWorktree,
  { start }: RepositoryState,
  roots: string[],
  { absent, unusable }: Pick<Snapshot, "absent" | "unusable">,
  staged: Files,
): Promise<void> {
  const isOwn = (path: string): boolean => !roots.includes(path) && repositoryHolding(path, roots) === start.path;
  if (![...absent].some(isOwn)) return;
  const [repository, prefix] = [nestedRepository(worktree, start.path), start.path && `${start.path}/`];
  if (await gitLine(repository, ["config", "--bool", "core.sparseCheckout"], { mayRefuse: true }) !== "true") return;
  const entries = await gitEntries(repository, ["ls-files", "-z", "-t", "--stage"]);
  const disk = new Disk(worktree.root);
  const hidden: Files = new Map();
  for (const entry of entries.filter((entry) => entry.startsWith("S "))) {
    const name = entry.slice(entry.indexOf("\t") + 1);
    if (!absent.delete(prefix + name)) continue;
    hidden.set(name, entry.slice(2, entry.indexOf("\t") - 2));
    if (disk.at(prefix + name) || disk.blockerOf(prefix + name)) unusable.set(prefix + name, REPLACED_SPARSE_PATH);
  }
  const first = start.commit && await resolveName(repository, `${start.commit}^{tree}`);
  const original: Files = first ? await filesOf(repository, first) : new Map();
  const changed = atPaths(hidden, (name) => hidden.get(name) !== original.get(name));
  for (const [path, version] of await store.addCheckedOut(repository, changed, prefix)) staged.set(path, version);
}
