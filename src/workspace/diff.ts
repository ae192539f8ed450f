import { SummonError } from "../base/errors.ts";
import { emptyTree, git, gitLine, headOf, withIndexCopy } from "./git.ts";
import type { Repository } from "./repository.ts";

const FORMAT = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"];

/**
 * The uncommitted changes, untracked files included, or all since the merge base with `base`.
 * @throws {SummonError} when there are none, or no such base.
 */
export async function diffOf(repository: Repository, base?: string): Promise<string> {
  const from = base ? await mergeBase(repository, base) : await headOf(repository) || await emptyTree(repository);
  const diff = await withIndexCopy(repository, async (options) => {
    await git(repository, ["add", "--intent-to-add", "--ignore-removal", "--ignore-errors", "."], {
      ...options,
      mayRefuse: true,
    });
    return await git(repository, ["diff", ...FORMAT, from, "--"], options);
  });
  if (diff) return diff.replaceAll("\0", "\uFFFD");
  const what = base ? `changes since the merge base with ${base}` : "uncommitted changes";
  throw new SummonError(
    "diff_empty",
    `${repository.root} has no ${what}`,
    "for committed work, name its base: --diff main, or --diff HEAD~1",
  );
}

async function mergeBase(repository: Repository, base: string): Promise<string> {
  const found = await gitLine(repository, ["merge-base", "--end-of-options", base, "HEAD"]).catch(() => "");
  if (found) return found;
  throw new SummonError(
    "no_repository",
    `"${base}" is no commit that shares history with HEAD in ${repository.root}`,
    "name a branch, a tag or a commit",
  );
}
