export { readOutput } from "./output.ts";
