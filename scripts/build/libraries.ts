import { pathToFileURL } from "node:url";
import { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { output } from "../tools/command.ts";
import { ROOT } from "./programs.ts";

/** The modules that hold large libraries which few commands use, with the names that they export. */
const APART: Record<string, string[]> = {
  "src/drivers/acp/sdk.ts": ["client", "PROTOCOL_VERSION"],
  "src/mcp/sdk.ts": ["Server", "serveStdio"],
  "src/discovery/yaml.ts": ["load"],
};

/**
 * Replaces those modules, in a copy of the source, by bundles of their own. An SDK uses all of zod, which would keep every part of it in the main bundle.
 * Deno 1.41 also hashes all of a program at each start, so with `runtimeSize` they are kept outside it, and read on demand. Returns what must then follow the runtime in the executable.
 */
export async function bundleLibraries(folder: string, runtimeSize?: number): Promise<Uint8Array[]> {
  const appendix: Uint8Array[] = [];
  let offset = runtimeSize ?? 0;
  for (const [entry, names] of Object.entries(APART)) {
    const file = join(folder, entry.replace(/\.ts$/, ".js"));
    await output([Deno.execPath(), "bundle", "--quiet", "--minify", "--platform", "browser", "--output", file, entry], {
      cwd: ROOT,
    });
    Deno.writeTextFileSync(join(folder, entry), `export * from "./${basename(file)}";\n`);
    if (runtimeSize === undefined) continue;
    const url = new TextEncoder().encode(
      `data:text/javascript;base64,${Buffer.from(Deno.readFileSync(file)).toString("base64")}`,
    );
    const reader = JSON.stringify(pathToFileURL(join(ROOT, "scripts", "build", "appendix.ts")).href);
    Deno.writeTextFileSync(
      file,
      `import { importAppended } from ${reader};\nexport const { ${names} } = await importAppended(${offset}, ${url.length});\n`,
    );
    appendix.push(url);
    offset += url.length;
  }
  return appendix;
}
