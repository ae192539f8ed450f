// The build keeps this module apart, so that only a wait for a lock loads Node's `require`.
// @ts-types="@types/proper-lockfile"
import lockfile from "proper-lockfile";

export const { lock } = lockfile;
