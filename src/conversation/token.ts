// A conversation's route and session as text, which continues it even where no record of it is left.
import { Buffer } from "node:buffer";
import { SummonError } from "../base/errors.ts";
import type { PermissionLevel } from "../config/choices.ts";
import { type CarriedSettings, isSessionId, type Resumption } from "../route/resumption.ts";
import type { RunRecord } from "../runs/folder.ts";
import { sha256 } from "@noble/hashes/sha2.js";

const PREFIX = "s2_";
const UUID = /^([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{12})$/;
/** A token stores these values by index, so the lists must never be reordered. */
const LEVELS: PermissionLevel[] = ["read-only", "edit", "auto", "full"];
const BACKGROUND_BIT = 4, UUID_BIT = 8, ASK_BIT = 16, EFFORT_BIT = 32;
const USUAL_TASK = "general";

export function looksLikeToken(text: string): boolean {
  return /^s\d+_/.test(text);
}

/** FNV-1a, to notice a token that was damaged in copying. It is no signature. */
function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** Undefined for a resumption that lacks its session or its settings. */
export function encodeToken(resumption: Resumption): string | undefined {
  if (!resumption.settings || !isSessionId(resumption.session)) return undefined;
  const body = pack(resumption, resumption.settings).toString("base64url");
  return PREFIX + body + checksum(body);
}

/** The token that continues a run's conversation, if it can be continued. */
export function tokenOf(record: RunRecord, session = record.continues ?? ""): string | undefined {
  return record.resumable ? encodeToken({ ...record, session }) : undefined;
}

/** An id for the conversation of a session that has none. Commands that take it up at the same moment get the same id. */
export function idOfSession({ profile, cwd, session }: Resumption, taken: string[]): string {
  for (let attempt = 0;; attempt++) {
    const id = Buffer.from(sha256(Buffer.from([profile, cwd, session, attempt].join("\0")))).toString("hex", 0, 6);
    if (!taken.includes(id)) return id;
  }
}

/** The bytes of a token that has this prefix and is whole. */
export function bytesOf(token: string, prefix: string): Buffer | undefined {
  const body = token.slice(prefix.length, -8);
  return token === prefix + body + checksum(body) ? Buffer.from(body, "base64url") : undefined;
}

/** @throws {SummonError} for anything but a whole token. */
export function decodeToken(token: string): Resumption {
  const bytes = bytesOf(token, PREFIX);
  const resumption = bytes && unpack(bytes);
  if (resumption && isSessionId(resumption.session)) return resumption;
  throw new SummonError("bad_token", "the resume token is damaged", `pass the whole word that starts with ${PREFIX}`);
}

/** A model has to copy a token, so it is short: a byte of flags, a UUID as 16 bytes, then strings separated by NUL. */
function pack({ profile, executor, endpoint, cwd, session }: Resumption, settings: CarriedSettings): Buffer {
  const { task, skill, model, permissions, runMode, timeout, terminal, addDirs, effort } = settings;
  const uuid = UUID.exec(session)?.slice(1).join("");
  const flags = LEVELS.indexOf(permissions) | (runMode === "background" ? BACKGROUND_BIT : 0) | (uuid ? UUID_BIT : 0) |
    (settings.ask ? ASK_BIT : 0) |
    (effort ? EFFORT_BIT : 0);
  const texts = [
    ...[profile, executor === profile ? "" : executor, endpoint, cwd, uuid ? "" : session],
    ...[task === USUAL_TASK ? "" : task, skill, model, timeout, terminal, ...effort ? [effort] : [], ...addDirs],
  ];
  const text = texts.join("\0").replace(/\0+$/, "");
  return Buffer.concat([Buffer.from([flags]), Buffer.from(uuid ?? "", "hex"), Buffer.from(text)]);
}

function unpack(bytes: Buffer): Resumption | undefined {
  const [flags] = bytes;
  const textStart = flags & UUID_BIT ? 17 : 1;
  const uuid = bytes.subarray(1, textStart).toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  const [profile, executor, endpoint, cwd, session, task, skill, model, timeout, terminal, ...addDirs] = bytes
    .subarray(textStart).toString().split("\0");
  if (flags >= 2 * EFFORT_BIT || !profile || !cwd) return undefined;
  const settings: CarriedSettings = {
    task: task || USUAL_TASK,
    skill: skill || null,
    model: model || null,
    permissions: LEVELS[flags % BACKGROUND_BIT],
    runMode: flags & BACKGROUND_BIT ? "background" : "visible",
    timeout: timeout || null,
    terminal: terminal || null,
    ...flags & EFFORT_BIT ? { effort: addDirs.shift() } : {},
    addDirs,
    ...flags & ASK_BIT ? { ask: true } : {},
  };
  return { profile, executor: executor || profile, endpoint, cwd, session: uuid || session || "", settings };
}
