import { join, resolve } from "node:path";
import { SummonError } from "../base/errors.ts";
import type { Env } from "../base/host.ts";
import { attempt } from "../os/attempt.ts";
import { removePath, statOf } from "../os/files.ts";
import { STOP_SIGNALS } from "../os/stop-signals.ts";
import type { Repository } from "./repository.ts";

/** Git's own settings could name a program, and looking must not write the index. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "core.quotePath=false",
  "core.splitIndex=false",
  "core.safecrlf=false",
];
const ENV = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", LC_ALL: "C" };

export interface GitOptions {
  input?: string;
  env?: Env;
  /** Exit 1 is an answer, such as "no" or "conflict". */
  mayRefuse?: boolean;
}

/**
 * Runs git at the repository's root, and returns its stdout.
 * @throws {SummonError} with git's own words when it fails.
 */
export async function git(
  repository: Repository,
  args: string[],
  { input, env, mayRefuse }: GitOptions = {},
): Promise<string> {
  const failure = (words: string): SummonError =>
    new SummonError("git_failed", `git ${args[0]} failed in ${repository.root}: ${words}`);
  const child = attempt(() =>
    new Deno.Command(repository.git, {
      args: [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args],
      cwd: repository.root,
      env: { ...repository.env, ...ENV, ...env },
      clearEnv: true,
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn()
  );
  if (!child) throw failure("it cannot be started");
  if (input !== undefined) new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { code, signal, stdout, stderr } = await child.output();
  // Ctrl-C reaches the whole process group, and git before this process has handled it.
  if (signal && STOP_SIGNALS.includes(signal)) {
    throw new SummonError("cancelled", `git ${args[0]} was cancelled by ${signal}`);
  }
  if (signal) throw failure(`it was killed by ${signal}`);
  if (code === 0 || (code === 1 && mayRefuse)) return new TextDecoder().decode(stdout);
  throw failure(new TextDecoder().decode(stderr).trim().slice(-1000));
}

/** The same, for a command that prints one line. */
export async function gitLine(...call: Parameters<typeof git>): Promise<string> {
  return (await git(...call)).replace(/\n$/, "");
}

/** The commit that is checked out, or "" in a repository with none. */
export function headOf(repository: Repository): Promise<string> {
  return gitLine(repository, ["rev-parse", "-q", "--verify", "HEAD"], { mayRefuse: true });
}

export function emptyTree(repository: Repository): Promise<string> {
  return gitLine(repository, ["hash-object", "-t", "tree", "--stdin"], { input: "" });
}

/** Lets `work` change a copy of the index, through the options that it is given. */
export async function withIndexCopy<T>(repository: Repository, work: (options: GitOptions) => Promise<T>): Promise<T> {
  const index = resolve(repository.root, await gitLine(repository, ["rev-parse", "--git-path", "index"]));
  const folder = Deno.makeTempDirSync({ prefix: "summon-index-" });
  const copy = join(folder, "index");
  try {
    const written = statOf(index)?.mtime;
    if (written) {
      Deno.copyFileSync(index, copy);
      // By this time git knows which files may have changed in the second in which it wrote the index.
      Deno.utimeSync(copy, written, written);
    }
    return await work({ env: { GIT_INDEX_FILE: copy } });
  } finally {
    removePath(folder);
  }
}

/** Each path that differs between two trees, with its mode and object in the first. */
export async function treeDifference(
  repository: Repository,
  from: string,
  to: string,
): Promise<{ path: string; mode: string; id: string; status: string }[]> {
  const listing = await git(repository, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  return [...listing.matchAll(/:(\d+) \d+ (\w+) \w+ (\w)\0([^\0]+)\0/g)].map(([, mode, id, status, path]) => ({
    path,
    mode,
    id,
    status,
  }));
}
