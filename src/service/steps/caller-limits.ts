// A model that calls Summon, in its shell or over MCP, chooses the arguments, and Summon runs outside that caller's
// sandbox. So the model gets no level wider than the route's, and Summon writes for it only where it works itself.
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { callerSessionFolders } from "../../agents/registry.ts";
import { SummonError } from "../../base/errors.ts";
import { type Host, tempOf } from "../../base/host.ts";
import { isWider } from "../../config/choices.ts";
import type { Config } from "../../config/schema.ts";
import { isStartedByAgent } from "../../launch/environment.ts";
import { isLink, realPath } from "../../os/files.ts";
import { listProcesses } from "../../os/processes.ts";
import { typedCommand } from "../../os/quoting.ts";
import { resolveRoute, type Route } from "../../route/route.ts";
import { inProjectOf } from "../../conversation/record.ts";
import { allConversations, withName } from "../../conversation/store.ts";
import { recordHolding } from "../../workspace/worktree/record.ts";
import { currentConfig } from "./current-config.ts";

/** The model that chose a command's arguments. */
export interface CallingModel {
  via: "shell" | "mcp";
  /** Where it works. */
  folders: string[];
  /** Its session, if its MCP call names one. */
  thread?: string;
}

/** The model whose shell runs this command. There is none for a person, or once the user has approved the command. */
export function modelInShell(host: Host, config: Config): CallingModel | undefined {
  if (host.approved || !isStartedByAgent(host, config)) return undefined;
  return { via: "shell", folders: sessionFoldersOrCwd(host) };
}

/** `host` is the server's own, and `thread` is the caller's session, if the call names one. */
export function modelOverMcp(host: Host, roots: string[], thread?: string): CallingModel {
  return {
    via: "mcp",
    thread,
    folders: roots.length > 0 ? roots : sessionFoldersOrCwd(host, thread),
  };
}

function sessionFoldersOrCwd(host: Host, thread?: string): string[] {
  const folders = callerSessionFolders(host, thread);
  return folders.length > 0 ? folders : [host.cwd];
}

/**
 * The host with the caller's SUMMON_DEPTH, which stops a summoned agent from delegating again. Callers pass an MCP
 * server few of their variables, so the value is looked up in the environments of the parent processes.
 */
export async function withCallersDepth(host: Host): Promise<Host> {
  if (host.env.SUMMON_DEPTH) return host;
  const processes = new Map((await listProcesses())?.map((process) => [process.pid, process]));
  for (let process = processes.get(Deno.ppid); process; process = processes.get(process.parent)) {
    processes.delete(process.pid);
    const SUMMON_DEPTH = process.description.includes(" SUMMON_RUN=") &&
      / SUMMON_DEPTH=(\d+)/.exec(process.description)?.[1];
    if (SUMMON_DEPTH) return { ...host, env: { ...host.env, SUMMON_DEPTH } };
  }
  return host;
}

/**
 * A model can forge a token, so what comes from a token is checked like an argument. `own` is the id of the
 * conversation that the run continues.
 * @throws {SummonError} when the run would give the model more than the user has.
 */
export function limitRun(
  model: CallingModel,
  route: Route,
  { name, worktree, own }: { name?: string; worktree?: boolean; own?: string },
  config: Config,
  host: Host,
): void {
  const selection = { task: route.task.value, profile: route.profile.value, cwd: route.cwd };
  const configured = resolveRoute(config, selection, host, { withoutSkill: true }).permissions.value;
  const wanted = route.permissions.value;
  const allowed = (model.via === "mcp" && config.defaults.mcp_permissions) || configured;
  if (isWider(wanted, configured) && isWider(wanted, allowed)) {
    const setting = model.via === "mcp" ? `, or set defaults.mcp_permissions to ${wanted}` : "";
    const message = `"${wanted}" allows more than this route's configured "${configured}"`;
    throw new SummonError("permissions_unsupported", message, approvalHint(model, host) + setting);
  }
  for (const folder of wanted === "read-only" ? [] : [...worktree ? [] : [route.cwd], ...route.addDirs]) {
    refuseOutside(model, folder, "the agent could edit", config, host, "add --permissions read-only, or ");
  }
  const named = model.via === "mcp" && name ? withName(name, allConversations(host), host) : [];
  if (inProjectOf(route.cwd, named, host).some(({ id }) => id !== own)) {
    throw new SummonError("usage", `another conversation is named "${name}"`, "choose another name");
  }
}

/** @throws {SummonError} when a model's command would write or delete a file outside the places where it works. */
export function limitFile(file: string, flag: string, host: Host): void {
  const config = currentConfig(host);
  const model = modelInShell(host, config);
  if (!model) return;
  const path = resolve(file);
  if (isLink(path) && !realPath(path)) {
    const message = `${flag} names ${path}, which is a link to a file that does not exist`;
    throw new SummonError("outside_folder", message, approvalHint(model, host));
  }
  const place = realPath(path) ?? join(realPath(dirname(path)) ?? dirname(path), basename(path));
  refuseOutside(model, place, `${flag} would change`, config, host);
}

/** Callers guard git's folder and the agents' settings even within a project, since those files name programs. */
function refuseOutside(
  model: CallingModel,
  path: string,
  what: string,
  config: Config,
  host: Host,
  alternative = "",
): void {
  const copy = recordHolding(path, host)?.path;
  const temps = [tempOf(host), ...host.platform === "windows" ? [] : ["/tmp"]];
  const guarded = [".git", ...config.footprint.projectFolders];
  const holds = (folder: string): boolean => {
    const below = relative(realPath(folder) ?? folder, path);
    return !isAbsolute(below) &&
      !below.split(sep).some((name) => name === ".." || guarded.includes(name.toLowerCase()));
  };
  if ([...model.folders, ...copy ? [copy] : [], ...temps].some(holds)) return;
  throw new SummonError(
    "outside_folder",
    `${what} ${path}, which is not among the files that the caller works on in ${model.folders.join(" and ")}`,
    alternative + approvalHint(model, host),
  );
}

function approvalHint({ via }: CallingModel, host: Host): string {
  const command = via === "shell"
    ? typedCommand(host, ["summon", "--approved", ...host.args ?? []])
    : "summon --approved, and this call as a shell command";
  return `ask the user to approve it, with: ${command}`;
}
