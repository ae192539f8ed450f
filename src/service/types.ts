// The types of lower folders that appear in the service's calls and results. The fronts import them from here.
export type { LaunchPlan } from "../launch/plan.ts";
export type { Screen } from "../launch/session.ts";
export type { Selection } from "../route/route.ts";
export type { RunRecord } from "../runs/folder.ts";
export type { TurnEvent } from "../turn/events.ts";
export type { Failure, Outcome } from "../turn/outcome.ts";
export type { Progress } from "../turn/progress.ts";
export type { PublicQuestion, Question, Reply } from "../turn/question.ts";
export type { Step } from "../turn/steps.ts";
