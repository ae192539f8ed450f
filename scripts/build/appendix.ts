// Deno 1.41 reads and hashes all of a compiled program at each start, though a command uses a small part of it. So the
// offline build for Linux appends the program's chunks to the runtime, and compiles only a loader that reads each one when
// it is imported. references/performance.md says what that saves.
import { join } from "node:path";
import type { OutputChunk } from "rollup";
import type { Places } from "./appendix-loader.ts";
import { bundle, denoBundle } from "./bundle.ts";

const LOADER = new URL("appendix-loader.ts", import.meta.url);

/** What `deno compile` is given in place of the program's bundle and of the plain runtime. */
export interface Appended {
  entry: string;
  runtime: string;
}

/** Appends a module that exports `main`, with all that it imports, to a copy of `deno`. The files go in `folder`. */
export async function appendProgram(mainModule: string, deno: string, folder: string): Promise<Appended> {
  const [entry, runtime] = [join(folder, "main.js"), join(folder, "runtime")];
  const chunks = await asCommonJs(await bundle(mainModule, join(folder, "chunks")));
  Deno.copyFileSync(deno, runtime);
  const places: Places = {};
  for (const { fileName, code } of chunks) {
    const bytes = new TextEncoder().encode(`(function(require,exports){${code}\n})\n//# sourceURL=${fileName}\n`);
    places[`./${fileName}`] = [Deno.statSync(runtime).size, bytes.length];
    Deno.writeFileSync(runtime, bytes, { append: true });
  }
  const nodeModules = [...new Set(chunks.flatMap(({ imports }) => imports))].filter(isNodeModule);
  const source = join(folder, "start.js");
  Deno.writeTextFileSync(
    source,
    `import { requireFromAppendix } from "${LOADER}";
    ${nodeModules.map((name, index) => `import * as node${index} from "${name}";`).join("\n")}
    const nodeModules = { ${nodeModules.map((name, index) => `"${name}": node${index}`)} };
    const require = requireFromAppendix(JSON.parse('${JSON.stringify(places)}'), nodeModules);
    await require("./${chunks.find(({ isEntry }) => isEntry)!.fileName}").main(Deno.args);`,
  );
  await denoBundle("--output", entry, source);
  return { entry, runtime };
}

/**
 * A bundle's chunks as CommonJS, because the loader uses `eval`, which cannot run an ES module. Rollup also joins all that
 * the entry imports statically into one chunk.
 */
async function asCommonJs(entry: string): Promise<OutputChunk[]> {
  const { rollup } = await import("rollup");
  const build = await rollup({
    input: entry,
    external: isNodeModule,
    // The code must stay as it is in the other builds.
    treeshake: false,
    preserveEntrySignatures: "allow-extension",
    // A circle of chunks is among the warnings, and the loader could not follow one.
    onwarn({ message }) {
      throw new Error(message);
    },
  });
  const { output } = await build.generate({
    format: "cjs",
    exports: "named",
    interop: "esModule",
    chunkFileNames: "[hash].js",
    compact: true,
  });
  return output.filter((file) => file.type === "chunk");
}

function isNodeModule(name: string): boolean {
  return name.startsWith("node:");
}
