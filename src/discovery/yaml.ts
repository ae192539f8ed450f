// The build keeps this module apart, so that a run with no skill does not pay for it.
export { load } from "js-yaml";
