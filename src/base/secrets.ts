import type { Env } from "./host.ts";

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|HEADERS|_PAT|_AUTH)(_\d+)?$/i;
const PUBLIC_NAME = /URL|ENDPOINT|HOST|MODEL|REGION|PROJECT|HOME|DIR|PATH/i;
/** A shorter value is a placeholder such as "none", and hiding that word would damage answers. */
const MIN_SECRET_LENGTH = 8;

export const REDACTED = "[redacted]";

/** The values that must never be printed, longest first, in each spelling that an agent's output could have. */
export function secretsIn(environments: Env[], required: string[] = []): string[] {
  const values = environments.flatMap((env) => Object.entries(env)).flatMap(([name, value]) => {
    const secret = SECRET_NAME.test(name) || (required.includes(name) && !PUBLIC_NAME.test(name));
    if (!secret) return /^\w+:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.slice(1) ?? [];
    const inHeaders = /HEADERS/i.test(name) ? value.match(/[^\s:,"]{16,}(?=$|[\s,"])/g) ?? [] : [];
    return [value, JSON.stringify(value).slice(1, -1), ...inHeaders];
  });
  return [...new Set(values)].filter((value) => value.length >= MIN_SECRET_LENGTH).sort((a, b) => b.length - a.length);
}

export function redact(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}
