// Conversations by the agent's own id of a session.
import { SummonError } from "../../base/errors.ts";
import { expandPath, type Host } from "../../base/host.ts";
import { windowOf } from "../../conversation/windows.ts";
import { conversationFor, inProjectOf } from "../../conversation/record.ts";
import { allConversations, type Found, handleOf } from "../../conversation/store.ts";
import { isSessionId, type Resumption } from "../../route/resumption.ts";
import { resolveRoute, type Selection, settingsToCarry } from "../../route/route.ts";
import { currentConfig } from "./current-config.ts";
import { canResume } from "./job.ts";
import { resolvePrograms, type RunnableRoute } from "./runnable-route.ts";
import { transcriptsOf } from "./transcript.ts";

/**
 * The conversation of a session. One of Summon's own keeps its route and its folder. Any other gets the selected route.
 * @throws {SummonError} when the agent cannot resume, or has no such session.
 */
export async function findSession(session: string, selection: Selection, host: Host): Promise<Found> {
  const all = allConversations(host);
  const holders = all.filter((other) => other.session === session || other.earlierSessions.includes(session));
  const here = inProjectOf(expandPath(host, host.cwd, selection.cwd ?? "."), holders, host);
  const own = [...here, ...holders].find(({ route }) => route.profile === selection.profile) ?? here[0] ?? holders[0];
  if (own && selection.cwd !== undefined && !here.includes(own)) {
    throw new SummonError("resume_conflict", `this session belongs to ${own.project}`, "leave --cwd out");
  }
  const token = own && { ...own.route, session };
  if (token) return { conversation: conversationFor(token, all, host), token };
  const config = currentConfig(host);
  const resumption = await resumptionOfOutsideSession(
    session,
    await resolvePrograms(resolveRoute(config, selection, host), config, host),
  );
  return { conversation: conversationFor(resumption, all, host) };
}

/** Some agents would start a new session under an unknown id, so the transcript is looked for first. */
async function resumptionOfOutsideSession(
  session: string,
  { route, api, config, host, protocol }: RunnableRoute,
): Promise<Resumption> {
  const [profile, executor] = [route.profile.value, route.executor.value];
  if (!canResume(route.settings.executor)) {
    const hint = `if its CLI can, set executors.${executor}.resume_args`;
    throw new SummonError("unsupported", `executor "${executor}" cannot resume`, hint);
  }
  const endpoint = api.endpoint ?? "";
  const resumption = { profile, executor, endpoint, cwd: route.cwd, session, settings: settingsToCarry(route) };
  if (isSessionId(session)) {
    // An ACP agent may resume without a replay, and reports an unknown session itself.
    if (!protocol.readers.history || protocol.driver === "acp") return resumption;
    for (const _ of await transcriptsOf(resumption, config, host).eventsOf(resumption, { hidesKey: false })) {
      return resumption;
    }
  }
  const hint = "pass the whole id as the agent shows it, with the --profile of that agent and the session's --cwd";
  throw new SummonError("unknown_conversation", `${executor} has no session ${JSON.stringify(session)}`, hint);
}

/** The warning for a token of a session that an open window has left, as after /clear. */
export function newerSessionWarnings({ token }: Found, command: "read" | "reply", host: Host): string[] {
  if (!token) return [];
  const all = allConversations(host);
  const former = all.find((other) => other.earlierSessions.includes(token.session) && windowOf(other));
  if (!former) return [];
  const hint = `for that one, use: summon ${command} ${handleOf(former, host, all)}`;
  return [`this conversation's window has started a new session since; ${hint}`];
}
