// The names that a new run takes, and what becomes of a conversation that had one of them.
import type { Host } from "../../base/host.ts";
import type { Config } from "../../config/schema.ts";
import { statOf } from "../../os/files.ts";
import { encodeToken } from "../../route/token.ts";
import { newRunId } from "../../runs/folder.ts";
import { memoryFolder, remember } from "../../runs/memory.ts";
import { nameFile, storedName } from "../../runs/names.ts";
import { bindName, isTaken } from "../../runs/token-files.ts";
import { isSameSession, type KnownConversation, knownConversations } from "./known-conversations.ts";
import type { PreparedRun } from "./prepared-run.ts";

/** The names under which a run keeps its token: the one that it is given, and those that its conversation has. */
export class RunNames {
  readonly given?: string;
  readonly files: string[];
  #warnings: string[] = [];

  /** @throws {SummonError} for a word that cannot be a name. */
  constructor(given: string | undefined, kept: string[], private host: Host) {
    this.given = given ? storedName(given, host) : undefined;
    this.files = [...new Set([this.given ?? [], kept].flat())].map((name) => nameFile(name, host));
  }

  /** If a conversation other than `own` has the given name, keeps it within reach, and returns the warning. */
  take(own: KnownConversation | undefined, config: Config): string[] {
    const { given, host } = this;
    if (given && statOf(nameFile(given, host))) this.#warnings = takeName(given, own, config, host);
    return this.#warnings;
  }

  /** Makes the names mean this run. Returns a function that gives them back, for a run that cannot be started. */
  bind({ record, plan }: PreparedRun): () => void {
    const undos = this.files.map((file) => bindName(file, record));
    const file = this.given && nameFile(this.given, this.host);
    if (file && isTaken(file, record, [record.continues])) {
      plan.warnings = plan.warnings.filter((warning) => !this.#warnings.includes(warning));
      plan.warnings.push(`${file} cannot be written, so "${this.given}" still means the earlier conversation`);
    }
    return () => undos.forEach((undo) => undo());
  }
}

/** The warning for a name that belongs to a conversation other than `own`. It says how to reach that one from now on. */
function takeName(name: string, own: KnownConversation | undefined, config: Config, host: Host): string[] {
  const previous = knownConversations(host).find(({ names }) => names.includes(name));
  if (!previous || isSameSession(previous.conversation, own?.conversation)) return [];
  const handle = previous.names.find((other) => other !== name) ?? previous.memory?.id ??
    newHandle(previous, config, host);
  return [`this run takes the name "${name}" from another conversation; the one that had it is ${handle}`];
}

/** A conversation that only its name has kept would be lost with that name. */
function newHandle({ conversation, runs, usedAt }: KnownConversation, config: Config, host: Host): string {
  if (!conversation) return runs[0].record.id;
  const [id, token] = [runs[0]?.record.id ?? newRunId(), encodeToken(conversation)];
  const run = { ...conversation, id, startedAt: usedAt };
  return config.defaults.remember && remember(memoryFolder(host, id), run, token) ? id : token;
}
