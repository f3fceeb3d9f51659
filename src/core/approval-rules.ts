// Rules that allow a call, ask about it or deny it: `TOOL`, `TOOL(PATTERN)` or `TOOL.ARGUMENT(PATTERN)`.
import type { JsonObject } from "./json.js";
import { matchesWildcards } from "./wildcards.js";

export interface Rule {
  tool: string;
  /** Default: the tool's main argument. */
  argument?: string;
  pattern?: string;
  /** A star in its pattern is only a star. */
  isExact?: boolean;
}

export type Rules = Record<"allow" | "ask" | "deny", Rule[]>;

/** What is judged by itself: a whole call, or one command of a shell script. */
export interface Part {
  text: string;
  /** Other ways to write it, such as without `sudo`. They can only make the decision stricter. */
  disguises?: string[];
  /** What it runs is known only when it runs. */
  isDynamic?: boolean;
  /** The pattern for others of its kind, or `false` if there are none. Default: every call of the tool. */
  kind?: string | false;
}

export interface JudgedCall {
  tool: string;
  args: JsonObject;
  /** The argument that the parts were taken from. */
  partsOf?: string;
  parts: Part[];
  /** What holds where no rule does. `ask always` holds over the settings' allow rules too. */
  usually: "allow" | "ask" | "ask always";
}

export type Decision =
  | { verdict: "allow" }
  | { verdict: "deny"; rule: Rule }
  /** `grants` are the rules that "always" would add to the task. */
  | { verdict: "ask"; grants: Rule[] };

export function parseRule(text: string): Rule | undefined {
  const [, tool, argument, pattern] = /^([\w*-]+)(?:(?:\.([\w-]+))?\((.+)\))?$/s.exec(text.trim()) ?? [];
  return tool === undefined ? undefined : { tool, argument, pattern };
}

export function describeRule({ tool, argument, pattern }: Rule): string {
  return `${tool}${argument ? `.${argument}` : ""}${pattern ? `(${pattern})` : ""}`;
}

/** A deny rule wins. Then come the task's own `granted` rules, and then the longest ask or allow rule, for each part. */
export function decide(rules: Rules, granted: Rule[], call: JudgedCall): Decision {
  const denied = rules.deny.find((rule) => call.parts.some((part) => covers(rule, call, part, true)));
  if (denied) return { verdict: "deny", rule: denied };
  const grants = call.parts.flatMap((part) => grantNeeded(rules, granted, call, part) ?? []);
  if (grants.length === 0) return { verdict: "allow" };
  return { verdict: "ask", grants: [...new Map(grants.map((rule) => [describeRule(rule), rule])).values()] };
}

function grantNeeded(rules: Rules, granted: Rule[], call: JudgedCall, part: Part): Rule | undefined {
  const longest = (list: Rule[], isStrict: boolean) =>
    list.filter((rule) => covers(rule, call, part, isStrict)).sort((a, b) => weight(b) - weight(a))[0];
  const [ask, allow, given] = [longest(rules.ask, true), longest(rules.allow, false), longest(granted, false)];
  const exactly = { tool: call.tool, pattern: part.text, isExact: true };
  const ofKind = part.kind === false ? exactly : { tool: call.tool, pattern: part.kind };
  // A yes to `git *` is no yes to a `git push *` that the settings single out.
  if (given && (!ask || weight(given) >= weight(ask) || given.isExact)) return undefined;
  if (ask && (!allow || weight(ask) >= weight(allow))) {
    if (weight(ofKind) >= weight(ask)) return ofKind;
    return covers(ask, call, part, false) && ask.pattern ? ask : exactly;
  }
  const mayHide = [...rules.ask, ...rules.deny].some((rule) => rule.pattern && matchesWildcards(rule.tool, call.tool));
  if (part.isDynamic && mayHide) return exactly;
  return call.usually === "ask always" || (call.usually === "ask" && !allow) ? ofKind : undefined;
}

const weight = ({ tool, pattern = "" }: Rule) => `${tool}${pattern}`.replaceAll("*", "").length;

function covers({ tool, argument, pattern, isExact }: Rule, call: JudgedCall, part: Part, isStrict: boolean): boolean {
  if (!matchesWildcards(tool, call.tool)) return false;
  if (pattern === undefined) return true;
  if (isExact) return pattern === part.text;
  // `ls *` is meant to take a bare `ls` too.
  const fits = (text: string) => matchesWildcards(pattern, text) || pattern === `${text} *`;
  if (argument === undefined || argument === call.partsOf)
    return fits(part.text) || (isStrict && (part.disguises ?? []).some(fits));
  const values = [call.args[argument] ?? []]
    .flat()
    .map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
  return isStrict ? values.some(fits) : values.length > 0 && values.every(fits);
}
