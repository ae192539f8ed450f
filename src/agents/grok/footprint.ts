import type { Footprint } from "../../base/footprint.ts";

export const footprint: Partial<Footprint> = {
  programFolders: [".grok/bin"],
  userFolders: [".grok"],
  projectFolders: [".grok"],
  homeVariables: ["GROK_HOME"],
};
