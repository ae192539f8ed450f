import { reasonOf, SummonError } from "../../base/errors.ts";
import { tempOf } from "../../base/host.ts";
import { valueAt } from "../../base/json.ts";
import { AcpConnection } from "../../drivers/acp/connection.ts";
import { AcpTurn, textOf } from "../../drivers/acp/turn.ts";
import { fill } from "../../launch/command.ts";
import type { HistoryContext } from "../../launch/readers.ts";
import type { TurnEvent } from "../../turn/events.ts";

const PATIENCE_MS = 60_000;

/** An ACP agent tells a conversation when it loads it. That replay does not show whether the last turn is over. */
export async function readHistory(
  { session, cwd, env, host, executor, program, model }: HistoryContext,
): Promise<TurnEvent[]> {
  const events: TurnEvent[] = [];
  const turn = new AcpTurn((event) => events.push(event), { level: "full" }, cwd);
  const folder = { id: crypto.randomUUID(), path: tempOf(host) };
  const filled = (word: string): string => fill(word, { cwd, model: model ?? "" });
  const command = {
    argv: [...program(), ...executor.background?.args?.map(filled) ?? []],
    env: {
      ...Object.fromEntries(
        Object.entries(env).map(([name, value]) => [name, value === executor.env?.[name] ? filled(value) : value]),
      ),
      SUMMON_RUN: folder.id,
    },
    cwd,
  };
  const connection = new AcpConnection(command, folder, {
    permission: () => Promise.resolve({ outcome: { outcome: "cancelled" } }),
    update(update) {
      const last = events.at(-1);
      if (valueAt(update, "sessionUpdate") !== "user_message_chunk") turn.update(update);
      else if (last?.type === "prompt") last.text += textOf(update);
      else events.push({ type: "end" }, { type: "prompt", text: textOf(update) });
    },
  });
  const timer = setTimeout(() => connection.agent.endTree(), PATIENCE_MS);
  try {
    await connection.shakeHands();
    await connection.open(session, { replay: true });
    return [...events, { type: "end" }];
  } catch (error) {
    throw error instanceof SummonError
      ? error
      : new SummonError("no_transcript", `the agent did not load session ${session}: ${reasonOf(error)}`);
  } finally {
    clearTimeout(timer);
    await connection.close();
  }
}
