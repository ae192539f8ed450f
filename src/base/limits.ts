const MB = 1024 * 1024;

export const MAX_REQUEST_BYTES = 3 * MB;
export const MAX_ATTACHMENT_BYTES = 20 * MB;
/** Config files, env files and each SKILL.md. */
export const MAX_SETTINGS_BYTES = MB;
/** One answer, and one line of an agent's output or transcript, in UTF-16 code units. */
export const MAX_OUTPUT_LENGTH = 64 * MB;
/** How much of the end of a failed agent's stdout, and of its stderr, is reported. */
export const REPORTED_OUTPUT_LENGTH = 64 * 1024;

export function megabytes(size: number): string {
  return `${size / MB} MB`;
}
