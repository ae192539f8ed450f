// Wine 10 from Debian 13, in a root folder of its own, because the Wine of Debian 12 cannot start Deno. It needs root.
import { join } from "node:path";
import { removePath } from "../../src/os/files.ts";
import { cached } from "../tools/cache.ts";
import { output, required } from "../tools/command.ts";

/** libc-bin has the UTF-8 locale, without which Wine takes only ASCII file names. */
const PACKAGES = ["base-files", "dash", "coreutils", "libc-bin", "wine", "wine64", "fonts-dejavu-core"];
const DRIVE_C = "/prefix/drive_c";
const WINE = "/usr/lib/wine/wine64";
const SERVER = "/usr/lib/wine/wineserver64";

/** Its arguments are the root, pairs of a folder or file and its place in the root, `--`, and the command. */
const ENTER_ROOT = `
  root=$1; shift
  ip link set lo up
  mount -t proc proc "$root/proc"; mount --rbind /dev "$root/dev"; mount -t tmpfs tmpfs "$root/tmp"
  while [ "$1" != -- ]; do [ -f "$1" ] || mkdir -p "$root$2"; mount --bind "$1" "$root$2"; shift 2; done; shift
  exec chroot "$root" "$@"`;

const ENV = {
  PATH: "/usr/sbin:/usr/bin:/sbin:/bin",
  HOME: "/root",
  USER: "tester",
  LANG: "C.UTF-8",
  WINEPREFIX: "/prefix",
  WINELOADER: WINE,
  WINESERVER: SERVER,
  WINEDEBUG: "-all",
  // No offer to download Mono or Gecko, and no debugger's dialog after a crash. The stand-in for taskkill is preferred.
  WINEDLLOVERRIDES: "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;taskkill.exe=native",
};

/** A command in the root, with no network but loopback. Its end also ends every process that it started. */
function inRoot(root: string, mounts: Record<string, string>, command: string[]): string[] {
  const unshare = [required("unshare"), "--net", "--mount", "--pid", "--fork", "--kill-child"];
  const pairs = Object.entries(mounts).flatMap(([place, folder]) => [folder, place]);
  return [...unshare, "sh", "-ec", ENTER_ROOT, "sh", root, ...pairs, "--", ...command];
}

/** Returns the root folder, which has a Wine prefix that is ready to use. */
export function installWine(): Promise<string> {
  return cached("wine-10", async (root) => {
    const targets = await output([required("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]);
    const mirror = targets.split("\n").filter(Boolean).slice(0, 1);
    await output([required("mmdebstrap"), "--variant=extract", `--include=${PACKAGES}`, "trixie", root, ...mirror]);
    addZlib(root);
    // Every Windows program would read these rules for fonts as it starts.
    for (const rules of ["usr/share/fontconfig", "etc/fonts/conf.d"]) removePath(join(root, rules));
    const boot = `${WINE} wineboot --init && ${SERVER} --wait`;
    await output(inRoot(root, {}, ["sh", "-c", boot]), { env: ENV, clearEnv: true });
  });
}

/** Extracting runs no package's install script. libwine's would copy this library, and mark it as Wine's own. */
function addZlib(root: string): void {
  const library = Deno.readFileSync(join(root, "usr/x86_64-w64-mingw32/lib/zlib1.dll"));
  library.set(new TextEncoder().encode("Wine builtin DLL\0"), 64);
  Deno.writeFileSync(join(root, "usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll"), library);
}

export interface WineJob {
  /** The folders and files to show on drive C, by their names there. The first is the working folder. */
  folders: Record<string, string>;
  /** A Windows command. */
  argv: string[];
  env: Record<string, string>;
  display: string;
}

/** Runs a Windows program to its end, and says whether it succeeded. */
export async function runInWine(root: string, { folders, argv, env, display }: WineJob): Promise<boolean> {
  const places = Object.entries(folders).map(([name, folder]) => [join(DRIVE_C, name), folder]);
  const mounts = { ...Object.fromEntries(places), "/tmp/.X11-unix": "/tmp/.X11-unix" };
  // Wine's services start first, so that they do not become children of a test.
  const start = `cd "$0" && ${SERVER} --persistent && ${WINE} wineboot && ${WINE} "$@"`;
  const [command, ...args] = inRoot(root, mounts, ["sh", "-c", start, places[0][0], ...argv]);
  const options = { args, env: { ...ENV, ...env, DISPLAY: display }, clearEnv: true, stdin: "null" } as const;
  return (await new Deno.Command(command, options).spawn().status).success;
}
