export { readOutput } from "./output.ts";
export { readHistory } from "./transcript.ts";
