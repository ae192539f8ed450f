import { Buffer } from "node:buffer";
import { join } from "node:path";
import { fork } from "radashi";
import { SummonError } from "../base/errors.ts";
import { formatSize, MAX_REQUEST_BYTES } from "../base/limits.ts";
import { lstat } from "./disk.ts";
import {
  emptyTree,
  git,
  gitBytes,
  gitEntries,
  gitLine,
  headOf,
  resolveName,
  SUBMODULE_MODE,
  withIndexCopy,
} from "./git.ts";
import { isRepositoryRoot, nestedRepository, type Repository } from "./repository.ts";
import { isSecretFile } from "./secret-files.ts";
import { startOfFile } from "../os/files.ts";

/** Each of these overrides a setting of the user's, so that every agent gets the same diff. */
const FORMAT = [
  "--unified=3",
  "--inter-hunk-context=0",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-relative",
  "--submodule=short",
  "--ignore-submodules=dirty",
];
/** A binary file is only named in a diff, but git reads all of it first. */
const MAX_BINARY_BYTES = 100 * 1024 * 1024;
/** Git takes a file for binary when this much of its start has a NUL byte. */
const SNIFFED_BYTES = 8000;

export interface Diff {
  text: string;
  /** The untracked files that the text has. */
  untracked: string[];
  /** The untracked files that it leaves out, because their names mark them as secrets. */
  secrets: string[];
}

/**
 * The uncommitted changes, or all since the merge base with `base`, with untracked files and the code inside submodules.
 * @throws {SummonError} when there are none or too many, or no such base.
 */
export async function diffOf(repository: Repository, base?: string): Promise<Diff> {
  const diff: Diff = { text: "", untracked: [], secrets: [] };
  await addRepository(diff, repository, "", base ? await mergeBase(repository, base) : await headOf(repository));
  if (diff.text) return diff;
  const what = base ? `changes since the merge base with ${base}` : "uncommitted changes";
  throw new SummonError(
    "diff_empty",
    `${repository.root} has no ${what}${
      diff.secrets.length > 0 ? `, except these files, which look like secrets: ${diff.secrets.join(", ")}` : ""
    }`,
    "for committed work, name its base: --diff main, or --diff HEAD~1",
  );
}

/** Adds the changes since a commit in one repository, whose paths start with `prefix`, and in those inside it. */
async function addRepository(diff: Diff, repository: Repository, prefix: string, commit: string): Promise<void> {
  const [staged, untracked, from] = await Promise.all([
    gitEntries(repository, ["ls-files", "-z", "--stage"]),
    gitEntries(repository, ["ls-files", "-z", "--others", "--exclude-standard"]),
    commit || emptyTree(repository),
  ]);
  // Git names a nested repository by its folder, with a slash.
  const [secrets, files] = fork(untracked.filter((path) => !path.endsWith("/")), (path) => isSecretFile(prefix + path));
  diff.secrets.push(...secrets.map((path) => prefix + path));
  for (const path of files) refuseHugeFile(join(repository.root, path), prefix + path);
  diff.untracked.push(...files.map((path) => prefix + path));

  const maxBytes = MAX_REQUEST_BYTES - Buffer.byteLength(diff.text);
  const bytes = await withIndexCopy(repository, async (options) => {
    const add = ["add", "--intent-to-add", "--ignore-removal", "--ignore-errors", "."];
    await git(repository, add, { ...options, mayRefuse: true });
    const prefixes = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
    const paths = [".", ...secrets.map((path) => `:(exclude,literal)${path}`)];
    const env = { ...options.env, GIT_LITERAL_PATHSPECS: "0" };
    return await gitBytes(repository, ["diff", ...FORMAT, ...prefixes, from, "--", ...paths], {
      ...options,
      env,
      maxBytes,
    });
  });
  if (bytes.length > maxBytes) {
    const message = `the diff is over the limit of ${formatSize(MAX_REQUEST_BYTES)}`;
    throw new SummonError(
      "request_too_large",
      message,
      "name a nearer base for --diff, or have git ignore generated files",
    );
  }
  diff.text += new TextDecoder().decode(bytes).replaceAll("\0", "\uFFFD");

  const submodules = staged.filter((entry) => entry.startsWith(SUBMODULE_MODE))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const others = untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  for (const path of new Set([...submodules, ...others])) {
    const nested = nestedRepository(repository, path);
    if (!isRepositoryRoot(nested.root)) continue;
    const recorded = await resolveName(repository, `${from}:${path}`);
    // A repository that is new to the outer one counts from its own last commit, since its history is not a change.
    const start = recorded && await resolveName(nested, `${recorded}^{commit}`) || await headOf(nested);
    await addRepository(diff, nested, `${prefix}${path}/`, start);
  }
}

/** Git holds a new file in memory several times over, so one that cannot fit in a request is refused before git sees it. */
function refuseHugeFile(file: string, name: string): void {
  const info = lstat(file);
  if (!info?.isFile || info.size <= MAX_REQUEST_BYTES || (info.size <= MAX_BINARY_BYTES && isBinary(file))) return;
  throw new SummonError(
    "request_too_large",
    `the untracked file ${name} is too large for a diff (${Math.ceil(info.size / 2 ** 20)} MB)`,
    "have git ignore it, or move it out of the project",
  );
}

function isBinary(path: string): boolean {
  return startOfFile(path, SNIFFED_BYTES).includes(0);
}

async function mergeBase(repository: Repository, base: string): Promise<string> {
  const found = await gitLine(repository, ["merge-base", "--end-of-options", base, "HEAD"]).catch(() => "");
  if (found) return found;
  throw new SummonError(
    "no_repository",
    `"${base}" is not a commit that shares history with HEAD in ${repository.root}`,
    "name a branch, a tag or a commit",
  );
}
