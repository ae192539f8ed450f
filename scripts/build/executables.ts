import { basename, join } from "node:path";
import { reasonOf } from "../../src/base/errors.ts";
import { removePath } from "../../src/os/files.ts";
import { posixCommand } from "../../src/os/quoting.ts";
import { condaClient, condaPackage } from "../tools/cache.ts";
import { output } from "../tools/command.ts";
import { bundleLibraries } from "./libraries.ts";
import { copySource } from "./one-chunk.ts";
import { type Program, PROGRAMS, ROOT } from "./programs.ts";
import { pathToFileURL } from "node:url";

/** `stock` is `deno compile`, which downloads its runtime. `offline` needs only conda-forge. */
export type Way = "stock" | "offline";

/** The newest Deno on conda-forge whose own executable can be the base of a compiled program. */
const OFFLINE_DENO = "deno=1.41.0";

/**
 * Bundles a program into a folder. Its chunks are parsed only when they are imported. `appendix` is for a runtime
 * of this size.
 */
async function bundle(
  { entry }: Program,
  folder: string,
  runtimeSize?: number,
): Promise<{ file: string; appendix: Uint8Array[] }> {
  const source = join(folder, "source");
  copySource(source, entry);
  const appendix = entry === "src/main.ts" ? await bundleLibraries(source, runtimeSize) : [];
  const flags = ["--quiet", "--minify", "--code-splitting", "--config", join(ROOT, "deno.json"), "--outdir", folder];
  await output([Deno.execPath(), "bundle", ...flags, join(source, entry)], { cwd: ROOT });
  removePath(source);
  return { file: join(folder, basename(entry).replace(/\.ts$/, ".js")), appendix };
}

/** Compiles programs into a folder, for this machine or, the stock way, for a `deno compile` target. */
export async function compile(way: Way, folder: string, target?: string, programs = PROGRAMS): Promise<void> {
  const deno = way === "stock" ? Deno.execPath() : join(await condaPackage(OFFLINE_DENO), "deno");
  const extension = (target ?? Deno.build.os).includes("windows") ? ".exe" : "";
  for (const program of programs) {
    const work = Deno.makeTempDirSync({ prefix: "summon-build-" });
    const file = join(folder, program.name + extension);
    // A running copy cannot be overwritten, but it can be replaced.
    const draft = join(folder, `new-${program.name}${extension}`);
    try {
      const flags = ["--no-config", "--no-check", ...program.flags, ...target ? ["--target", target] : []];
      const bundled = await bundle(program, work, way === "offline" ? Deno.statSync(deno).size : undefined);
      const runtime = join(work, "runtime");
      if (way === "offline") {
        Deno.copyFileSync(deno, runtime);
        for (const part of bundled.appendix) {
          Deno.writeFileSync(runtime, part, { append: true });
        }
      }
      await output([deno, "compile", ...flags, "--output", draft, bundled.file], {
        cwd: work,
        env: way === "offline" ? { DENORT_BIN: runtime, DENO_DIR: join(work, "cache") } : {},
      });
      // Deno 1.41 leaves its output writable by everyone.
      if (Deno.build.os !== "windows") Deno.chmodSync(draft, 0o755);
      Deno.renameSync(draft, file);
    } finally {
      Deno.removeSync(work, { recursive: true });
    }
  }
}

/** Compiles the stock way or, when its runtime cannot be downloaded and conda-forge is at hand, the offline way. */
export async function compileEitherWay(folder: string): Promise<void> {
  try {
    await compile("stock", folder);
  } catch (error) {
    if (!/denort/.test(reasonOf(error))) throw error;
    if (!condaClient()) throw new Error("the Deno runtime could not be downloaded");
    console.error(
      `The stock Deno runtime could not be downloaded. Compiling the offline way, with conda-forge's ${OFFLINE_DENO}.`,
    );
    await compile("offline", folder);
  }
}

/** Puts both programs in a folder as executable scripts that this Deno runs. Windows has none, and gets binaries. */
export async function buildOnThisDeno(folder: string, programs = PROGRAMS): Promise<void> {
  if (Deno.build.os === "windows") return await compile("stock", folder);
  for (const program of programs) {
    const entry = pathToFileURL((await bundle(program, join(folder, "bundles", program.name))).file);
    const deno = posixCommand([Deno.execPath(), "run", "--no-config", "--ext=js", ...program.flags]);
    // Linux cuts a #! line at 256 bytes, so the command stands on a line that sh runs and JavaScript takes for a comment.
    const script = `#!/bin/sh\n":" //; exec ${deno} "$0" "$@"\nimport "${entry}";\n`;
    Deno.writeTextFileSync(join(folder, program.name), script, { mode: 0o755 });
  }
}
