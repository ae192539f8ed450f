import { fileURLToPath } from "node:url";
import type { Host } from "../base/host.ts";
import { isLocked } from "./file-lock.ts";
import { isProgram, realPath } from "./files.ts";
import { peekText } from "./text.ts";

/** This machine, as the calling process sees it. */
export function currentHost(): Host {
  const platform = Deno.build.os === "windows" || Deno.build.os === "darwin" ? Deno.build.os : "linux";
  let env = Deno.env.toObject();
  if (platform === "windows") {
    env = Object.fromEntries(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value]));
  }
  // Tests and the demo run the bundle as an executable script, where the process itself is Deno.
  const self = /[\\/]deno(\.exe)?$/.test(Deno.execPath()) ? fileURLToPath(Deno.mainModule) : Deno.execPath();
  return { platform, env, cwd: Deno.cwd(), self, isProgram, realPath, peek: peekText, isLocked };
}
