// Reads conversations back from their agents' own transcripts.
import { protocolOf } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import { homeOf, type Host } from "../../base/host.ts";
import { entryOf } from "../../base/json.ts";
import { redact, secretsIn } from "../../base/secrets.ts";
import { entryNamed } from "../../base/suggestion.ts";
import { selectApi, variablesGivenToAgent } from "../../config/api.ts";
import type { Config } from "../../config/schema.ts";
import { locateAgent } from "../../discovery/programs.ts";
import { withKeyFromCommand } from "../../launch/key-command.ts";
import { requestIn } from "../../route/handoff.ts";
import type { Resumption } from "../../route/resumption.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { currentConfig } from "./current-config.ts";

const FIRST_WORDS_LENGTH = 100;

/** Reads the transcripts of one profile. */
export interface Transcripts {
  /** Unless `hidesKey` is false, this runs the profile's `key_command`, and adds its key to the two lists. */
  eventsOf(conversation: Resumption, options?: { hidesKey?: boolean }): Promise<Iterable<TurnEvent>>;
  /** What must be hidden in their text. */
  secrets: string[];
  /** The same with the caller's own keys, which a tool's command can hold. */
  allSecrets: string[];
}

/** @throws {SummonError} for an unknown profile, one whose key is missing, or an executor with no transcript. */
export function transcriptsOf(
  { profile: name, executor: executorName }: Pick<Resumption, "profile" | "executor">,
  config: Config,
  host: Host,
): Transcripts {
  const profile = entryNamed(config.profiles, "profile", name, "unknown_profile");
  const executor = entryOf(config.executors, executorName);
  const readHistory = executor && protocolOf(executor.protocol).readers.history;
  if (!readHistory) {
    const hint = "`summon reply`, with the same profile, can still ask the agent for its answer";
    throw new SummonError("unsupported", `executor "${executorName}" has no transcript that Summon can read`, hint);
  }
  const api = selectApi(name, profile, executor, host);
  const env = { ...host.env, ...executor.env, ...api.variables };
  const given = variablesGivenToAgent({ profile, executor }, api, host);
  const secrets = secretsIn(given, profile.required_env);
  const allSecrets = secretsIn([host.env, ...given], profile.required_env);
  return {
    secrets,
    allSecrets,
    async eventsOf({ session, settings, cwd }, { hidesKey = true } = {}) {
      if (api.keyCommand && hidesKey) {
        const keys = secretsIn([(await withKeyFromCommand(api, config, host)).variables], profile.required_env);
        for (const list of [secrets, allSecrets]) list.unshift(...keys);
      }
      return await readHistory({
        session,
        host,
        env,
        executor,
        model: settings?.model ?? profile.model,
        // A worktree may be gone by now.
        cwd: host.realPath(cwd) ?? homeOf(host),
        program: () => locateAgent(executorName, executor, config, host),
      });
    },
  };
}

/** The start of each conversation's first request, on one line. Undefined where no file that can be read has it. */
export async function firstWordsOf(
  conversations: (Resumption | undefined)[],
  host: Host,
): Promise<(string | undefined)[]> {
  const config = currentConfig(host);
  const byProfile = new Map<string, Transcripts | undefined>();
  const inFiles = (conversation: Resumption): Transcripts | undefined => {
    const { readers } = protocolOf(entryOf(config.executors, conversation.executor)?.protocol);
    return readers.historyStartsAgent ? undefined : transcriptsOf(conversation, config, host);
  };
  const wordsOf = async (conversation: Resumption): Promise<string | undefined> => {
    const key = `${conversation.profile} ${conversation.executor}`;
    if (!byProfile.has(key)) byProfile.set(key, inFiles(conversation));
    const transcripts = byProfile.get(key);
    for (const event of await transcripts?.eventsOf(conversation, { hidesKey: false }) ?? []) {
      if (event.type !== "prompt" || !event.text) continue;
      const request = redact(requestIn(event.text), transcripts!.allSecrets);
      return request.trim().replace(/\s+/g, " ").slice(0, FIRST_WORDS_LENGTH).toWellFormed();
    }
  };
  return await Promise.all(conversations.map((conversation) =>
    conversation && wordsOf(conversation).catch((error) => {
      if (!(error instanceof SummonError)) throw error;
      return undefined;
    })
  ));
}
