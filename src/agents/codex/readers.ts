// The two ways to reach `codex app-server`: its stdio, or a socket that Codex's interface attaches to as well.
import type { OutputContext, OutputReader, ServerReader } from "../../launch/readers.ts";
import { isVerdict } from "../../turn/events.ts";
import { jsonLinesReader } from "../common/json-lines.ts";
import { Client } from "./client.ts";
import { type CodexMemo, SERVER_COMMAND } from "./launch.ts";

/** Takes one turn on a server that exits when its stdin is closed. */
export function readOutput({ memo, write, closeStdin, emit, stopProgram }: OutputContext<CodexMemo>): OutputReader {
  const client = new Client({
    memo,
    stopProgram,
    send: (message) => void write(`${message}\n`),
    emit(events) {
      if (events.some(isVerdict)) client.endCommands().then(() => closeStdin());
      emit(events);
    },
    onSession() {},
  });
  const started = client.open().then((thread) => thread ? client.prompt(memo) : undefined);
  const exited = Promise.withResolvers<void>();
  return {
    holdsStdin: true,
    ...jsonLinesReader((value) => value, (message) => (client.receive(message), []), () => {
      exited.resolve();
      client.unfollow();
      return [];
    }),
    steer: (text) => Promise.race([started, exited.promise]).then(() => client.steer(text)),
    answer: (id, reply) => client.answer(id, reply),
  };
}

export const serverReader: ServerReader<CodexMemo> = {
  socket: ({ window }) => window!.socket,
  relay: (argv, socket) => [...programIn(argv), SERVER_COMMAND, "proxy", "--sock", socket],
  interface: (argv, socket, thread, { window }) => [
    ...programIn(argv),
    ...["resume", "--remote", `unix://${socket}`, ...window!.args, thread],
  ],
  connect: (context) => new Client(context),
};

function programIn(serverArgv: string[]): string[] {
  return serverArgv.slice(0, serverArgv.indexOf(SERVER_COMMAND));
}
