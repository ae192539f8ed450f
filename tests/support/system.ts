// What the system under test lacks. A test that needs such a thing is skipped, and says why.

export const WINDOWS = Deno.build.os === "windows";
export const WINE = Boolean(Deno.env.get("SUMMON_TEST_WINE"));

const LACKING = {
  // Git for Windows is in no package registry that the tests install from.
  git: WINE,
  "symbolic links": WINE,
  PowerShell: WINE,
  "fstat on a pipe": WINE,
  tmux: WINDOWS,
  /** For a test of a shell's own work, such as a #! line. To run any other script, see `Box.writeProgram`. */
  "a POSIX shell": WINDOWS,
  /** Any but SIGKILL to one process. */
  "POSIX signals": WINDOWS,
  "POSIX file modes": WINDOWS,
  /** Such as / and /usr, in something that a POSIX system stored. */
  "POSIX paths": WINDOWS,
  "device files": WINDOWS,
  "a root user": WINDOWS || Deno.uid() !== 0,
  /** Mounts, namespaces, ulimit, strace and script(1). */
  "Linux's tools": Deno.build.os !== "linux",
};

export type Need = keyof typeof LACKING;

export function has(need: Need) {
  return !LACKING[need];
}

export class Lacking extends Error {}

/** Skips the rest of a `boxTest` where the system lacks one of these. */
export function needs(...things: Need[]) {
  const missing = things.find((thing) => !has(thing));
  if (missing) throw new Lacking(`skipped for lack of ${missing}`);
}

/** Runs a test's body. Deno cannot skip a test that has begun, so an ignored step stands for the skipped rest. */
export async function unlessLacking(test: Deno.TestContext, body: () => unknown) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Lacking)) throw error;
    await test.step({ name: error.message, ignore: true, fn() {} });
  }
}

/** A time limit within which a fake agent must have started. Under Wine every start takes several times as long. */
export function timeToStart(seconds: number) {
  return `${WINE ? 4 * seconds : seconds}s`;
}
