/** What a remedy needs to know of the route. */
export interface Access {
  profile: string;
  /** The profile's env file. Without one the agent uses its own login. */
  keyFile?: string;
  /** The command that logs the agent in. */
  login?: string;
}

/** In order: a limit or a model is often reported with words about keys too. */
const TROUBLES: [words: RegExp, remedy: (access: Access) => string][] = [
  [
    /\b(429|402)\b|rate.?limit|too many requests|quota|usage limit|credit balance|insufficient (balance|credits)/i,
    () => "the API's rate limit or quota is used up: the user can wait and send it again, or check the plan's limits",
  ],
  [
    /\b404\b|(unknown|invalid|unsupported) model|model.{0,80}(not (found|exist|supported|available))|selected model/i,
    ({ profile, keyFile }) =>
      `the API may not know this model: pass --model, or run \`summon config set profiles.${profile}.model NAME\`` +
      (keyFile ? `; also check the URL in ${keyFile}` : ""),
  ],
  [
    /\b40[13]\b|unauthori[sz]ed|(invalid|incorrect|missing).{0,12}(api.?key|token)|api key not valid|authentication|not (logged|signed) in|(log|sign).?in (is )?required|auth (method|type)|no credentials/i,
    ({ keyFile, login }) =>
      keyFile
        ? `the API did not accept the key: check it in ${keyFile}`
        : `the user must log in${login ? `: run \`${login}\`` : " to the agent's CLI"}`,
  ],
];

/** The remedy for a missing login, a bad key, a rate limit or an unknown model, if the agent's words tell of one. */
export function remedyFor(words: string, access: Access): string | undefined {
  return TROUBLES.find(([pattern]) => pattern.test(words))?.[1](access);
}

/** The line of an agent's stderr that tells of such a trouble. Lines of a stack trace are passed over. */
export function troubleIn(stderr = ""): string | undefined {
  return stderr.split("\n").find((line) => !/^\s+at /.test(line) && TROUBLES.some(([pattern]) => pattern.test(line)))
    ?.trim();
}
