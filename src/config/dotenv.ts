// The build keeps this module apart, so that parsing a text loads none of the Node modules that the rest of dotenv needs.
export { parse } from "dotenv";
