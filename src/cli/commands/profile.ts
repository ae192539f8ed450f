import { onlyOneError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { addProfile, listPresets, type ProfileOptions } from "../../service/settings/new-profile.ts";
import { changeProfile, listProfiles, type ProfileListing, removeProfile } from "../../service/settings/profiles.ts";
import { sayChange } from "./config.ts";
import { readKey } from "../input/key-prompt.ts";
import { columns, printJson, printLines } from "../output/print.ts";

type ProfileFlags = Omit<ProfileOptions, "key" | "ask"> & { keyStdin?: boolean };

/** `summon profile add`: on a terminal it asks for what is missing. */
export async function add(name: string, flags: ProfileFlags, host: Host): Promise<number> {
  refuseTwoKeys(flags);
  const asks = Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  const ask = asks ? (question: string) => prompt(question)?.trim() : undefined;
  const key = async (needed: boolean): Promise<string | undefined> =>
    flags.keyStdin || (asks && needed) ? await readKey() : undefined;
  return sayChange(await addProfile(name, { ...flags, ask, key }, host));
}

/** `summon profile set` */
export async function set(name: string, flags: ProfileFlags, host: Host): Promise<number> {
  refuseTwoKeys(flags);
  return sayChange(await changeProfile(name, { ...flags, key: flags.keyStdin ? readKey : undefined }, host));
}

function refuseTwoKeys({ keyStdin, keyCommand }: ProfileFlags): void {
  if (keyStdin && keyCommand !== undefined) throw onlyOneError("--key-stdin and --key-command both give the key");
}

/** `summon profile remove` */
export async function remove(name: string, _flags: object, host: Host): Promise<number> {
  return sayChange(await removeProfile(name, host));
}

/** `summon profile list` */
export async function list(flags: { json?: boolean }, host: Host): Promise<number> {
  const profiles = await listProfiles(host);
  if (flags.json) printJson({ profiles });
  else printLines(columns([["PROFILE", "EXECUTOR", "STATE"], ...profileRows(profiles)]));
  return 0;
}

/** `summon profile presets` */
export function presets(flags: { json?: boolean }): number {
  const presets = listPresets();
  const rows = presets.flatMap(({ name, alias, model = "", regions = {}, ...usual }) =>
    Object.entries({ "": usual, ...regions }).map(([region, { provider, urls, docs }]) => [
      region ? `${name} --region ${region}` : alias ? `${name} (or ${alias})` : name,
      provider,
      model,
      Object.keys(urls).join(", "),
      docs,
    ])
  );
  if (flags.json) printJson({ presets });
  else printLines(columns([["PRESET", "PROVIDER", "MODEL", "EXECUTORS", "DOCUMENTATION"], ...rows]));
  return 0;
}

export function profileRows(profiles: ProfileListing[]): string[][] {
  return profiles.filter(({ absent }) => !absent).map(({ name, executor = "", model, problem, login }) => [
    name,
    executor + (model ? `, ${model}` : ""),
    problem ?? (login ? "not logged in" : "ready"),
  ]);
}
