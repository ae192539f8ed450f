import { SummonError } from "../base/errors.ts";
import { ancestorsOf, type Env, type Host, pathsOf } from "../base/host.ts";
import { findProgram } from "../discovery/programs.ts";
import { statOf } from "../os/files.ts";

/** A git work tree, with the means to run git in it. */
export interface Repository {
  git: string;
  root: string;
  env: Env;
}

/** The repository that holds a folder, if there is one and git is installed. It starts no process. */
export function repositoryOf(folder: string, host: Host): Repository | undefined {
  const root = repositoryRootOf(folder, host);
  return root ? gitFor(root, host) : undefined;
}

/** The means to run git in a folder, if git is installed. */
export function gitFor(root: string, host: Host): Repository | undefined {
  const git = findProgram("git", host);
  if (!git) return undefined;
  // A caller inside a git hook has variables that name another repository or index.
  const kept = Object.entries(host.env).filter(([name]) =>
    /^(HOME|PATH|XDG_CONFIG_HOME|USERPROFILE|SYSTEMROOT|TMPDIR|TEMP|GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)))$/
      .test(name)
  );
  return { git, root, env: Object.fromEntries(kept) };
}

/**
 * As git does, this looks past an empty `.git`. An agent's sandbox puts one in the working folder and in /tmp while a
 * command runs, and leaves it there if that command is killed.
 */
export function repositoryRootOf(folder: string, host: Host): string | undefined {
  const { join } = pathsOf(host);
  return ancestorsOf(host, folder).find((path) =>
    host.realPath(join(path, ".git", "HEAD")) || host.peek(join(path, ".git"))
  );
}

/** Whether a folder has a `.git` of its own. */
export function isRepositoryRoot(folder: string): boolean {
  return Boolean(statOf(`${folder}/.git`));
}

/** The submodule or other repository at a path below this one's root. An empty path is this one. */
export function nestedRepository(outer: Repository, path: string): Repository {
  return path ? { ...outer, root: `${outer.root}/${path}` } : outer;
}

/** @throws {SummonError} when the folder is in no repository, or git is not installed. */
export function requireRepository(folder: string, flag: string, host: Host): Repository {
  const repository = repositoryOf(folder, host);
  if (repository) return repository;
  throw new SummonError(
    "no_repository",
    `${flag} needs git, and a repository that holds ${folder}`,
    "check --cwd, and that git is installed",
  );
}
