import type { TurnEvent } from "./events.ts";

/** What the agent is doing. It holds nothing that the agent or the user wrote. */
export interface Progress {
  activity: string;
  needsUser: boolean;
  sessionId?: string;
  /** The latest things to tell the user at once, and how many there have been in all. */
  notices: string[];
  noticeCount: number;
}

export const STARTING: Progress = { activity: "starting", needsUser: false, notices: [], noticeCount: 0 };

const KEPT_NOTICES = 20;

/** The progress after an event; the same object when nothing changed. */
export function advance(progress: Progress, event: TurnEvent): Progress {
  const doing = (activity: string, needsUser: boolean): Progress =>
    activity === progress.activity && needsUser === progress.needsUser
      ? progress
      : { ...progress, activity, needsUser };
  const announcing = (activity: string, needsUser: boolean): Progress =>
    activity === progress.activity ? progress : {
      ...doing(activity, needsUser),
      notices: [...progress.notices, activity].slice(-KEPT_NOTICES),
      noticeCount: progress.noticeCount + 1,
    };
  switch (event.type) {
    case "session":
      return event.id === progress.sessionId ? progress : { ...doing("working", false), sessionId: event.id };
    case "retry":
      return announcing(`the agent is retrying: ${event.detail}`, false);
    case "waiting":
      return announcing(`waiting for ${event.detail}`, false);
    case "needs-user":
      return announcing(`the window needs the user: ${event.detail}`, true);
    // A transcript can report the message and the tool call after the dialog that they opened.
    case "tool":
      return progress.needsUser ? progress : doing(`last tool: ${event.name}`, false);
    case "message":
    case "more":
      return progress.needsUser ? progress : doing("writing", false);
    case "working":
    case "prompt":
      return doing(progress.activity.startsWith("last tool") ? progress.activity : "working", false);
    default:
      return progress;
  }
}
