import type { Footprint } from "../../base/footprint.ts";

export const footprint: Partial<Footprint> = {
  programFolders: [".opencode/bin"],
  userFolders: [".opencode", ".config/opencode"],
  projectFolders: [".opencode"],
};
