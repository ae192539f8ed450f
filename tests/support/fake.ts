import { join } from "node:path";
import { parseJson } from "../../src/base/json.ts";
import { namesIn } from "../../src/os/files.ts";
import { peekText } from "../../src/os/text.ts";
import { type Box, boxTest } from "./box.ts";
import { until } from "./until.ts";
import { fileURLToPath } from "node:url";
import { needs, WINDOWS } from "./system.ts";

const SOURCE = fileURLToPath(new URL("fake-agent.ts", import.meta.url));
export const FAKE_ARGS = ["run", "--no-config", "--allow-read", "--allow-write", "--allow-env", "--allow-run", SOURCE];

/** A terminal that only sets these `NAME=value` variables, and runs the worker. */
export function standInTerminal(...variables: string[]) {
  if (!WINDOWS) return { command: "env", args: variables };
  const script = fileURLToPath(new URL("stand-in-terminal.ts", import.meta.url));
  return { command: Deno.execPath(), args: [...FAKE_ARGS.slice(0, -1), script, ...variables] };
}

/** The fake agent as a box's default profile, in background mode, with a stand-in terminal that needs no desktop. */
export class Fake {
  folder: string;

  constructor(private box: Box) {
    this.folder = box.env.FAKE_FOLDER = join(box.root, "fake");
    Deno.mkdirSync(this.folder);
    box.configure({
      defaults: { profile: "fake", run_mode: "background", terminal: "stand-in" },
      executors: {
        fake: { protocol: "generic", command: Deno.execPath(), background: { args: FAKE_ARGS, prompt: "stdin" } },
        "claude-code": {
          command: Deno.execPath(),
          background: { args: [...FAKE_ARGS, "--as-claude"] },
          visible: { args: FAKE_ARGS },
        },
      },
      profiles: { fake: { executor: "fake" } },
      terminals: { "stand-in": standInTerminal() },
    });
  }

  /** Sets what the agent does; fake-agent.ts lists the actions. */
  does(...script: unknown[][]) {
    if (script.some(([action, program]) => action === "run" && program === "sh")) needs("a POSIX shell");
    this.box.env.FAKE_SCRIPT = JSON.stringify(script);
  }

  records(kind = "launch") {
    const names = namesIn(this.folder).filter((name) => name.startsWith(kind) && name.endsWith(".json"));
    return names.map((name) => JSON.parse(Deno.readTextFileSync(join(this.folder, name))));
  }

  /** Waits for the agent's nth record of a kind, and returns it. */
  reached(kind = "launch", count = 1) {
    return until(`${kind} ${count} of the fake agent`, () => this.records(kind)[count - 1]);
  }

  open(gate = "gate") {
    Deno.writeTextFileSync(join(this.folder, gate), "");
  }
}

export function fakeTest(
  name: string,
  body: (box: Box, fake: Fake) => Promise<unknown>,
  options?: { ignore?: boolean },
) {
  boxTest(name, (box) => body(box, new Fake(box)), options);
}

/** Adds the fake ACP agent as the profile "acp", and returns the means to see what it has heard. */
export function addFakeAcpAgent(box: Box, fake: Fake) {
  const args = [...FAKE_ARGS.slice(0, -1), fileURLToPath(new URL("fake-acp-agent.ts", import.meta.url))];
  box.configure({
    executors: { acp: { protocol: "acp", command: Deno.execPath(), background: { args } } },
    profiles: { acp: { executor: "acp" } },
  });
  return (method: string) =>
    (peekText(join(fake.folder, "heard")) ?? "").split("\n").map((line) => parseJson(line)).filter((message) =>
      message?.method === method
    ).map(({ params }) => params);
}

/** Makes the stand-in for a Claude that takes steers the default agent, and returns the means to read its journal. */
export function useSteeredAgent(box: Box, fake: Fake) {
  const args = [...FAKE_ARGS.slice(0, -1), fileURLToPath(new URL("fake-steered-agent.ts", import.meta.url))];
  box.configure({
    defaults: { profile: "claude", changes: false },
    executors: { "claude-code": { background: { args } } },
  });
  return () => (peekText(join(fake.folder, "journal")) ?? "").split("\n").flatMap((line) => parseJson(line) ?? []);
}
