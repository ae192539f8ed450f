export { readOutput } from "./output.ts";
export { readHistory } from "./transcript.ts";

export { watchInterface } from "./watcher.ts";
