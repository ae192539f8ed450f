import type { Footprint } from "../../base/footprint.ts";

export const footprint: Partial<Footprint> = {
  userFolders: [".copilot"],
  projectFolders: [".github"],
  homeVariables: ["COPILOT_HOME"],
};
