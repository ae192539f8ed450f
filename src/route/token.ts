import { Buffer } from "node:buffer";
import { SummonError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";

/** All that a follow-up needs, so that Summon stores nothing. */
export interface Conversation {
  profile: string;
  executor: string;
  /** The API's host, or "" for the agent's default. */
  endpoint: string;
  cwd: string;
  session: string;
}

const PREFIX = "s1_";

/** A session id becomes an argument, so it must not look like a flag. */
export function isSessionId(text: string): boolean {
  return /^[^\s\0-][^\s\0]*$/.test(text);
}

/** FNV-1a, to notice a token that was damaged in copying. It is no signature. */
function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

export function encodeToken({ profile, executor, endpoint, cwd, session }: Conversation): string {
  const body = Buffer.from(JSON.stringify([profile, executor, endpoint, cwd, session])).toString("base64url");
  return PREFIX + body + checksum(body);
}

/** @throws {SummonError} for anything but a whole token. */
export function decodeToken(token: string): Conversation {
  const body = token.slice(PREFIX.length, -8);
  const fields: unknown = token === PREFIX + body + checksum(body) &&
    parseJson(Buffer.from(body, "base64url").toString());
  if (Array.isArray(fields) && fields.length === 5 && fields.every((field) => typeof field === "string")) {
    const [profile, executor, endpoint, cwd, session] = fields;
    if (isSessionId(session)) return { profile, executor, endpoint, cwd, session };
  }
  throw new SummonError("bad_token", "the resume token is damaged", `pass the whole word that starts with ${PREFIX}`);
}
