import type { Footprint } from "../../base/footprint.ts";

export const footprint: Partial<Footprint> = {
  markers: ["QWEN_CODE"],
  userFolders: [".qwen"],
  projectFolders: [".qwen"],
};
