// The expectations that need only what the task said and did.
import { runInNewContext } from "node:vm";
import { messageOf } from "../core/errors.js";
import type { Expectations } from "../core/evals.js";
import { isObject } from "../core/json.js";
import { clip, oneLine } from "../core/text.js";
import { matchesWildcards } from "../core/wildcards.js";

const MATCH_MS = 300;
const NUMBER = /(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*/g;

const shown = (value: unknown) => clip(JSON.stringify(value) ?? "nothing", 200);

export function faultsOfAnswer(
  { contains = [], lacks = [], matches }: Expectations["answer"] = {},
  answer = "",
): string[] {
  const text = comparable(answer);
  const has = (fact: string) => text.includes(comparable(fact));
  const faults = [
    ...contains.filter((fact) => !has(fact)).map((fact) => `lacks ${shown(fact)}`),
    ...lacks.filter(has).map((fact) => `has ${shown(fact)}, and should not`),
    ...(matches === undefined || isMatch(matches, answer.trim()) ? [] : [`does not match /${clip(matches, 200)}/`]),
  ];
  return faults.length > 0 ? [`The answer ${faults.join("; it ")}. It was: ${oneLine(answer, 300) || "empty."}`] : [];
}

/** Each number is fenced in, so that none is found inside another. */
function comparable(text: string): string {
  const fenced = (number: string) => number.replaceAll(",", "").replace(/^(\d+)(?:\.0+|(\.\d*[1-9])0+)$/, "$1$2");
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(NUMBER, (number) => `\u0002${fenced(number)}\u0003`)
    .replace(/\s+/g, "");
}

function compile(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "iu");
  } catch {
    // Only the older syntax takes needless escapes, such as `\-`.
    return new RegExp(pattern, "i");
  }
}

export function faultOfPattern(pattern: string): string | undefined {
  try {
    compile(pattern);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function isMatch(pattern: string, text: string): boolean {
  try {
    return runInNewContext("pattern.test(text)", { pattern: compile(pattern), text }, { timeout: MATCH_MS });
  } catch {
    throw new Error(`The pattern /${clip(pattern, 200)}/ took too long. Simplify it.`);
  }
}

/** Objects may have more keys. Lists have the same items, in the same order. */
export function faultsOfOutput(expected: unknown, found: unknown, path = "output"): string[] {
  if (isObject(expected) && isObject(found))
    return Object.entries(expected).flatMap(([key, value]) =>
      faultsOfOutput(value, Object.hasOwn(found, key) ? found[key] : undefined, `${path}.${key}`),
    );
  if (Array.isArray(expected) && Array.isArray(found) && expected.length === found.length)
    return expected.flatMap((value, index) => faultsOfOutput(value, found[index], `${path}[${index}]`));
  return expected === found ? [] : [`${path} should be ${shown(expected)}, and is ${shown(found)}.`];
}

export function faultsOfTools({ used = [], notUsed = [] }: Expectations["tools"] = {}, called: string[]): string[] {
  const matching = (pattern: string) => called.find((name) => matchesWildcards(pattern, name));
  return [
    ...used.filter((pattern) => !matching(pattern)).map((pattern) => `The tool ${pattern} was not used.`),
    ...notUsed
      .flatMap((pattern) => matching(pattern) ?? [])
      .map((name) => `The tool ${name} was used, and should not be.`),
  ];
}
