export { readOutput } from "./output.ts";
export { readHistory } from "./history.ts";

export { watchInterface } from "./watcher.ts";
