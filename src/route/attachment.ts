import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { reasonOf, SummonError } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES, megabytes } from "../base/limits.ts";
import { decodeText } from "../os/text.ts";

/** An image or a PDF, for the agent to take in its own way. */
export interface Attachment {
  name: string;
  kind: "image" | "pdf";
  mime: string;
  /** In base64. */
  data: string;
}

/** Text that follows the request, under a label. */
export interface Material {
  label: string;
  text: string;
}

/** A file's name can lie, and an API refuses a type that does not fit the bytes. */
const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "application/pdf": /^%PDF-/,
};

/**
 * Reads a file of `--attach`.
 * @throws {SummonError} when it is missing, too large, or neither an image, a PDF nor text.
 */
export function readAttachment(path: string): Attachment | Material {
  try {
    const { isFile, size } = Deno.statSync(path);
    if (!isFile) throw new Error("it is not a file");
    if (size > MAX_ATTACHMENT_BYTES) throw new Error(`it is over the limit of ${megabytes(MAX_ATTACHMENT_BYTES)}`);
    const bytes = Buffer.from(Deno.readFileSync(path));
    const mime = Object.keys(SIGNATURES).find((mime) =>
      SIGNATURES[mime].test(bytes.subarray(0, 12).toString("latin1"))
    );
    if (!mime) return { label: `the attached file ${basename(path)}`, text: decodeText(bytes) };
    return {
      name: basename(path),
      kind: mime.startsWith("image") ? "image" : "pdf",
      mime,
      data: bytes.toString("base64"),
    };
  } catch (error) {
    throw new SummonError(
      "bad_attachment",
      `cannot attach ${path}: ${reasonOf(error)}`,
      "pass a PNG, JPEG, GIF or WebP image, a PDF or a text file",
    );
  }
}
