export { readOutput } from "./output.ts";
export { watchInterface } from "./watcher.ts";
export { readHistory } from "./history.ts";
