export { readOutput } from "./output.ts";
export { watchInterface } from "./watcher.ts";
