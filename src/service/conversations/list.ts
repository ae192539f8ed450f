// `list`, and `--last`, which is the first of its rows.
import { basename } from "node:path";
import { counting } from "radashi";
import { SummonError } from "../../base/errors.ts";
import { expandPath, type Host } from "../../base/host.ts";
import {
  type Conversation,
  endOf,
  endStateOf,
  inProjectOf,
  projectOf,
  resumptionOf,
  runsOf,
  type TurnState,
} from "../../conversation/record.ts";
import { allConversations, isListed } from "../../conversation/store.ts";
import { encodeToken } from "../../conversation/token.ts";
import { stateOf } from "../../runs/state.ts";
import type { StateName } from "../../turn/progress.ts";
import { currentConfig } from "../steps/current-config.ts";
import { firstWordsOf } from "../steps/transcript.ts";
import { isUnfinished } from "../../runs/folder.ts";

/** Each needs a search for its transcript, so only this many rows get their first words. */
const ROWS_WITH_WORDS = 50;

export interface ConversationListing {
  /** Its name in its project, or else its id. */
  handle: string;
  id: string;
  profile: string;
  /** That of its latest turn. `unknown` is for a conversation of whose turns none is on record. */
  state: StateName | TurnState | "unknown";
  /** The time since its latest turn began. */
  age_ms: number;
  cwd: string;
  project: string;
  /** The start of its first request, if the agent's transcript can be read without starting the agent. */
  first_words: string | null;
  resume: string | null;
}

/** The conversations of the project that the host is in or, with `all`, of every project. The newest is first. */
export async function listConversations({ all }: { all?: boolean }, host: Host): Promise<ConversationListing[]> {
  const every = allConversations(host);
  const here = all ? undefined : projectOf(host.projectFolder ?? host.cwd, host);
  const listed = (here ? inProjectOf(here, every, host) : every).filter(isListed);
  const withWords = listed.slice(0, ROWS_WITH_WORDS).map((entry) => entry.session ? resumptionOf(entry) : undefined);
  const words = await firstWordsOf(withWords, host);
  // Rows must not look alike. The table shows a project by its last part, and `git init` can join two projects.
  const keyOf = ({ project, names }: Conversation): string => `${basename(here ?? project)} ${names[0]}`;
  const uses = counting(listed, keyOf);
  return listed.map((conversation, index) => ({
    handle: (uses[keyOf(conversation)] === 1 && conversation.names[0]) || conversation.id,
    id: conversation.id,
    profile: conversation.route.profile,
    state: latestState(conversation),
    age_ms: Math.max(0, Math.round(Date.now() - conversation.usedAt)),
    cwd: conversation.route.cwd,
    project: here ?? conversation.project,
    first_words: words[index] ?? null,
    resume: encodeToken(resumptionOf(conversation)) ?? null,
  }));
}

/**
 * The id of the newest conversation in the project that holds `cwd`.
 * @throws {SummonError} when the project has none, or `remember` is off.
 */
export function lastHandle(cwd: string | undefined, host: Host): string {
  if (!currentConfig(host).defaults.remember) {
    throw new SummonError(
      "usage",
      "--last cannot tell the newest conversation, because defaults.remember is false",
      "pass its name or its token; for later runs: summon config set defaults.remember true",
    );
  }
  const newest = inProjectOf(expandPath(host, host.cwd, cwd ?? "."), allConversations(host), host).find(isListed);
  if (newest) return newest.id;
  const hint = "`summon list --all` shows those of other projects";
  throw new SummonError("unknown_conversation", "this project has no conversation that Summon remembers", hint);
}

function latestState(conversation: Conversation): ConversationListing["state"] {
  const run = runsOf(conversation).find(isUnfinished);
  const state = run && stateOf(run);
  // The run can be collected at any moment of this.
  if (state && run.folder.has("run")) return state.outcome ? endStateOf(state.outcome) : state.progress.state;
  const latest = conversation.turns.at(-1);
  const end = latest && endOf(latest, conversation);
  return !end || end === "posted" ? "unknown" : end;
}
