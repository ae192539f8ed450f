import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { Box } from "./box.ts";
import { WINDOWS } from "./system.ts";

/** A red square of 32 pixels, as a PNG in base64. */
export const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAKElEQVRIx+3NMQEAAAjDMMC/ZzDBvlRA01vZJvwHAAAAAAAAAAAAbx2jxAE/ehR5RwAAAABJRU5ErkJggg==";

/** A page that says "marmalade". */
export const PDF = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R>>endobj
4 0 obj<</Length 36>>stream
BT /F1 12 Tf 9 9 Td (marmalade)Tj ET
endstream endobj
trailer<</Root 1 0 R>>
%%EOF
`;

/** The flags that attach a sample from outside the project, under a name that no agent could be given as it is. */
export function attachSample(box: Box, kind: "image" | "pdf") {
  const bytes = kind === "image" ? Buffer.from(PNG, "base64") : Buffer.from(PDF);
  return {
    flags: ["--attach", box.write(join(box.root, `my ${WINDOWS ? "'shot'" : '"shot"'}, 截图.${kind}`), bytes)],
    base64: bytes.toString("base64"),
  };
}
