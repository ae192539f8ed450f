// What `read` makes of turns that the user took back or began in the window. The rows have the real agents' shapes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { readHistory as readClaude } from "../../src/agents/claude/transcript.ts";
import { readHistory as readCodex } from "../../src/agents/codex/transcript.ts";
import { NOTHING_NEEDED, SEND_BACK } from "../../src/agents/common/background-work.ts";
import { PLACEHOLDER } from "../../src/agents/copilot/plugin.ts";
import { SessionLog } from "../../src/agents/copilot/transcript.ts";
import { SessionLog as GrokLog } from "../../src/agents/grok/transcript.ts";
import { messagesIn, turnsIn } from "../../src/turn/history.ts";
import { boxTest } from "../support/box.ts";

const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const pairs = (turns) => turns.map(({ request, answer }) => `${request}: ${answer}`);

const item = (type: string, text: string) => ({ type: "item_completed", item: { type, content: [{ text }] } });
const task = (prompt: string | undefined, answer: string) => [
  { type: "task_started", turn_attribution: { turn_trigger: prompt ? "user" : "goal" } },
  prompt
    ? item("UserMessage", prompt)
    : { type: "custom_tool_call", name: "exec", input: 'tools.goals__update_goal({ status: "complete" })' },
  item("AgentMessage", answer),
  { type: "task_complete" },
];

function writeRollout(box, name: string, first: number, payloads) {
  const rows = payloads.map((payload, index) => ({ type: "event_msg", ordinal: first + index, payload }));
  box.write(join(box.home, "sessions/2026/01/02", `rollout-2026-01-02T00-00-${name}.jsonl`), lines(rows));
}
const codexTurns = (box) => pairs(turnsIn(readCodex({ env: { CODEX_HOME: box.home }, session: "thread" }), true));

boxTest("codex: after each edit of a prompt, the turns come from the thread's newest file and its bases", (box) => {
  const base = (thread_id, end_ordinal_exclusive) => ({ history_base: { thread_id, end_ordinal_exclusive } });
  writeRollout(box, "00-thread", 0, [...task("one", "1"), ...task("tow", "?")]);
  writeRollout(box, "01-thread_second", 4, [base("thread", 4), ...task("two", "2"), ...task("tree", "?")]);
  writeRollout(box, "02-thread_third", 9, [base("second", 9), ...task("three", "3")]);
  assert.deepEqual(codexTurns(box), ["one: 1", "two: 2", "three: 3"]);
});

boxTest("codex: a goal that the user types is a turn of its own", (box) => {
  const typed = { type: "thread_goal_updated", goal: { objective: "port it", status: "active" } };
  writeRollout(box, "00-thread", 0, [...task("one", "1"), typed, ...task(undefined, "Ported.")]);
  assert.deepEqual(codexTurns(box), ["one: 1", "/goal port it: Ported."]);
});

boxTest("codex: a command that ends after an interrupt does not reopen the turn", (box) => {
  const stopped = [{ type: "turn_aborted" }, { type: "item_completed", item: { type: "CommandExecution", id: "1" } }];
  writeRollout(box, "00-thread", 0, [...task("one", "1").slice(0, 2), ...stopped]);
  const [turn] = turnsIn(readCodex({ env: { CODEX_HOME: box.home }, session: "thread" }), true);
  assert.equal(turn.problem, "the turn was interrupted");
});

boxTest("claude: the turns that the user has rewound are left out", (box) => {
  const turn = (parentUuid: string | null, content: string, answer: string) => [
    { type: "user", parentUuid, message: { content } },
    { type: "assistant", message: { content: answer, stop_reason: "end_turn" } },
  ];
  const rows = [
    turn(null, "on", "?"),
    turn(null, "one", "1"),
    turn("a", "tow", "?"),
    turn("b", "tree", "?"),
    turn("a", "two", "2"),
  ];
  box.write(join(box.home, "projects/p/s.jsonl"), lines(rows.flat()));
  const events = [...readClaude({ env: { CLAUDE_CONFIG_DIR: box.home }, session: "s" })];
  assert.deepEqual([turnsIn(events, true), messagesIn(events)].map(pairs), Array(2).fill(["one: 1", "two: 2"]));
});

boxTest("copilot: a log that has lost its hooks' ends still has the request, and awaits the turn's end", (box) => {
  const eventsFor = (prompt: string) => {
    const transformedContent =
      `<current_datetime>now</current_datetime>\n\n${prompt}\n\n<system_reminder>\nServers.\n</system_reminder>`;
    const rows = [
      { type: "user.message", data: { content: PLACEHOLDER, transformedContent } },
      { type: "hook.start", data: { hookType: "agentStop" } },
    ];
    box.write(
      join(box.home, "session-state/s/events.jsonl"),
      lines(rows.map((row) => ({ ...row, timestamp: "2026-01-02" }))),
    );
    const log = new SessionLog(box.home, "s", 0, true);
    return [...log.newEvents(), ...log.decideStop()].slice(1).map(({ type, text }) => text ?? type);
  };
  assert.deepEqual(eventsFor("the\n\nrequest"), ["the\n\nrequest", "resumes", "closing"]);
  assert.deepEqual(eventsFor(PLACEHOLDER).slice(0, 2), [PLACEHOLDER, "failure"]);
});

boxTest("copilot: a stop that is held for a subagent is not timed, though an earlier one missed the hook", (box) => {
  const stop = { type: "hook.start", data: { hookType: "agentStop" } };
  const started = {
    type: "subagent.started",
    agentId: "a",
    data: { executionMode: "background", agentDisplayName: "A" },
  };
  const log = new SessionLog(box.home, "s", 0, true);
  const eventsAfter = (...rows) => {
    box.write(
      join(box.home, "session-state/s/events.jsonl"),
      lines(rows.map((row) => ({ ...row, timestamp: "2026-01-02" }))),
    );
    return [...log.newEvents(), ...log.decideStop()].map(({ type }) => type);
  };
  eventsAfter(stop, started);
  log.holdStop({ release() {} });
  assert.deepEqual(eventsAfter(stop, started), ["pending"]);
  assert.deepEqual(eventsAfter(stop, started, stop), ["resumes"]);
});

boxTest("copilot: Summon's send-back is no new turn, though the log has lost the end of its hook", (box) => {
  const stopsAfter = (request: string, content: string) => [
    { type: "user.message", data: { content: request } },
    { type: "assistant.message", data: { content } },
    { type: "assistant.turn_end" },
    { type: "hook.start", data: { hookType: "agentStop" } },
  ];
  const rows = [
    ...stopsAfter("serve it", "It runs."),
    ...stopsAfter(`${SEND_BACK}\n- the command "serve"`, NOTHING_NEEDED),
    { type: "hook.end", data: { hookType: "agentStop" } },
  ];
  box.write(
    join(box.home, "session-state/s/events.jsonl"),
    lines(rows.map((row) => ({ ...row, timestamp: "2026-01-02" }))),
  );
  for (const hasHooks of [true, false]) {
    assert.deepEqual(pairs(turnsIn(new SessionLog(box.home, "s", 0, hasHooks).newEvents(), true)), [
      "serve it: It runs.",
    ]);
  }
});

boxTest("grok: a stop is not sent back for a result that the model has seen and the log shows late", (box) => {
  const file = join(box.home, "sessions/project/s/updates.jsonl");
  const log = new GrokLog(box.home, "s", 0);
  const rows = [];
  const decideAfter = (...updates) => {
    rows.push(...updates.map((update) => ({ params: { _meta: { agentTimestampMs: 1 }, update } })));
    box.write(file, lines(rows));
    Array.from(log.newEvents());
    return log.decideStop([{ type: "closing" }]);
  };
  const replies = [];
  decideAfter({ sessionUpdate: "task_backgrounded", task_id: "t", command: "make" });
  log.holdStop({ release: (reply) => replies.push(reply) }, { backgroundTasks: [] });
  assert.deepEqual(decideAfter(), []);
  const call = { sessionUpdate: "tool_call", toolCallId: "1", title: "get_command_or_subagent_output" };
  assert.deepEqual(decideAfter(call, { sessionUpdate: "task_completed", task_snapshot: { task_id: "t" } }), []);
  const result = { sessionUpdate: "tool_call_update", toolCallId: "1", status: "completed" };
  assert.deepEqual([decideAfter(result), replies], [[{ type: "closing" }], [undefined]]);
});
