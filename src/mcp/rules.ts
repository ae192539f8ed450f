import skillText from "../../SKILL.md" with { type: "text" };

/** SKILL.md's rules for a caller, one to a line. */
export const RULES: string[] = /^## Rules\s+([^]*?)\s+^## /m.exec(skillText)![1].split(/^- /m).slice(1).map((rule) =>
  rule.replace(/\s+/g, " ").trim()
);

/** Some callers show a server's instructions to no model, so the description of `run` repeats these. */
export const CHIEF_RULES: string[] = RULES.filter((rule) =>
  /^(Delegate only|The request is|Deliver|On failure)/.test(rule)
);
