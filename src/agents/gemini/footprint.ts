import type { Footprint } from "../../base/footprint.ts";

export const footprint: Partial<Footprint> = {
  markers: ["GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_TRUST_WORKSPACE"],
  userFolders: [".gemini"],
  projectFolders: [".gemini"],
};
