// Keep this file to the one call. The offline build for Linux leaves it out, and scripts/build/appendix.ts makes that call.
import { main } from "./cli/main.ts";

await main(Deno.args);
