// Bundles a program for a fast start. references/performance.md says what each of the two preparations saves.
import { basename, dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { removePath } from "../../src/os/files.ts";
import { output } from "../tools/command.ts";
import { ROOT } from "./programs.ts";

/** The part of `deno info --json` that is used here. */
interface Graph {
  modules: { specifier: string; dependencies?: { isDynamic?: boolean; code?: { specifier: string } }[] }[];
}

const MAIN = join("src", "main.ts");
const DOTENV = join("src", "config", "dotenv.ts");
/** Its static imports are all the code that a usual run needs. */
const USUAL_RUN = join("src", "cli", "main.ts");

/** Bundles a program into a folder, and returns its entry file. The other chunks load only when they are imported. */
export async function bundle(entry: string, folder: string): Promise<string> {
  const source = join(folder, "source");
  const { files, lazyFiles } = await sourceFilesOf(entry);
  for (const file of files) {
    Deno.mkdirSync(dirname(join(source, file)), { recursive: true });
    Deno.copyFileSync(join(ROOT, file), join(source, file));
  }
  if (files.includes(MAIN)) keepUsualRunInOneChunk(source, [MAIN, ...lazyFiles]);
  if (files.includes(DOTENV)) await bundleDotenvApart(source);
  await denoBundle("--code-splitting", "--config", join(ROOT, "deno.json"), "--outdir", folder, join(source, entry));
  removePath(source);
  return join(folder, basename(entry).replace(/\.ts$/, ".js"));
}

export function denoBundle(...args: string[]): Promise<string> {
  return output([Deno.execPath(), "bundle", "--quiet", "--minify", ...args], { cwd: ROOT });
}

/** The project's files that a program is made of, and those of them that it loads with `import()`. */
async function sourceFilesOf(entry: string): Promise<{ files: string[]; lazyFiles: string[] }> {
  const { modules }: Graph = JSON.parse(await output([Deno.execPath(), "info", "--json", entry], { cwd: ROOT }));
  const paths = (urls: string[]): string[] =>
    [...new Set(urls)].filter((url) => url.startsWith("file:")).map((url) => relative(ROOT, fileURLToPath(url)));
  const imports = modules.flatMap(({ dependencies = [] }) => dependencies);
  return {
    files: paths(modules.map(({ specifier }) => specifier)),
    lazyFiles: paths(imports.flatMap(({ isDynamic, code }) => isDynamic && code ? code.specifier : [])),
  };
}

/**
 * The bundler makes a chunk for each set of entry points that share code, and every chunk costs time to load. If each
 * entry point imports all of a usual run's code, that code becomes one chunk. The added import does nothing when a lazy
 * file loads, because main.ts has loaded the same code by then.
 */
function keepUsualRunInOneChunk(source: string, entryPoints: string[]): void {
  for (const file of entryPoints.map((path) => join(source, path))) {
    const path = relative(dirname(file), join(source, USUAL_RUN)).replaceAll(sep, "/");
    Deno.writeTextFileSync(file, `import "./${path}";\n${Deno.readTextFileSync(file)}`);
  }
}

/**
 * dotenv is CommonJS, so in the main bundle it would make every start load Node's `require`. Only its `parse` is used,
 * which needs none of the modules that dotenv requires.
 */
async function bundleDotenvApart(source: string): Promise<void> {
  const file = join(source, DOTENV.replace(/\.ts$/, ".js"));
  await denoBundle("--platform", "browser", "--external=node:*", "--output", file, DOTENV);
  Deno.writeTextFileSync(file, `const require = () => ({});\n${Deno.readTextFileSync(file)}`);
  Deno.writeTextFileSync(join(source, DOTENV), `export * from "./${basename(file)}";\n`);
}
