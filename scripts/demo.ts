// deno task demo: one delegation to the real Claude Code, against a scripted API, in a throw-away HOME.
import { delimiter, join } from "node:path";
import { currentHost } from "../src/os/current-host.ts";
import { removePath } from "../src/os/files.ts";
import { endProcessTree } from "../src/os/process-tree.ts";
import { ScriptedApi } from "../tests/apis/server.ts";
import { buildOnThisDeno } from "./build/executables.ts";
import { copySkillFolder } from "./build/skill-folder.ts";
import { output } from "./tools/command.ts";
import { installPinned, PINS } from "./tools/pinned.ts";
import { makeWorkspace } from "./tools/workspace.ts";

const REQUEST = "Write a two-line release note for Summon CLI.";
const REPLY =
  "Summon CLI hands your request, word for word, to another agent.\nYou watch it work, and its whole answer comes back.";
/** What a window needs to know of the user's session. None of it is a credential of an agent. */
const SESSION_VARIABLE =
  /^(\w*DISPLAY|XAUTHORITY|XENVIRONMENT|XDG_(RUNTIME_DIR|CURRENT_DESKTOP)|DBUS_\w+|TERM\w*|LANG|USER|WSL_\w+|SSH_CONNECTION|SYSTEMROOT|PATHEXT)$/;

const caller = currentHost().env;
const path = await installPinned(["claude"]);
const work = makeWorkspace("demo");
const [home, project, temp] = ["home", "project", "tmp"].map((name) => join(work, name));
const api = new ScriptedApi([{ text: REPLY }]);
const env = {
  ...caller.HOME && { XAUTHORITY: join(caller.HOME, ".Xauthority") },
  ...Object.fromEntries(Object.entries(caller).filter(([name]) => SESSION_VARIABLE.test(name))),
  HOME: home,
  USERPROFILE: home,
  TMPDIR: temp,
  TEMP: temp,
  PATH: [path, caller.PATH].join(delimiter),
  SUMMON_HOME: home,
  SUMMON_DEMO: work,
  DISABLE_TELEMETRY: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_AUTOUPDATER: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
};

try {
  for (const folder of [join(home, "profiles"), project, temp]) Deno.mkdirSync(folder, { recursive: true });
  const profiles = { demo: { executor: "claude-code", env_file: "demo.env" } };
  Deno.writeTextFileSync(join(home, "config.json"), JSON.stringify({ defaults: { profile: "demo" }, profiles }));
  Deno.writeTextFileSync(
    join(home, "profiles", "demo.env"),
    `ANTHROPIC_BASE_URL=${api.url}\nANTHROPIC_AUTH_TOKEN=made-up-demo-key\n`,
  );
  Deno.writeTextFileSync(join(work, "request.txt"), REQUEST);
  const scripts = copySkillFolder(join(work, "skill"));
  await buildOnThisDeno(scripts);

  const summon = join(scripts, "summon");
  const options = { cwd: project, env, clearEnv: true };
  const { terminal } = JSON.parse(await output([summon, "show", "--json"], options)).route;
  console.log(
    `This is the real Claude Code ${PINS.claude.version}, in a throw-away HOME. The model is scripted: its reply is fixed text.`,
  );
  console.log(
    terminal.value ? `Mode: a window in ${terminal.value}.` : `Mode: background, because ${terminal.source}.`,
  );
  console.log(`Request: ${REQUEST}\n`);
  const args = [
    "run",
    "--run-mode",
    terminal.value ? "visible" : "background",
    "--input-file",
    join(work, "request.txt"),
  ];
  Deno.exitCode = (await new Deno.Command(summon, { args, ...options }).spawn().status).code;
  console.log();
  if (terminal.value && Deno.exitCode === 0) {
    prompt("The window is still open. Press Enter to end the demo and close it.");
  }
} finally {
  await endProcessTree(`SUMMON_DEMO=${work}`);
  removePath(work);
}
Deno.exit();
