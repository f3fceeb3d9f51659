// The expectations that need only what the task said and did.
import { runInNewContext } from "node:vm";
import { messageOf } from "../../core/errors.js";
import type { Expectations } from "../../core/evals.js";
import { isObject } from "../../core/json.js";
import { clip, oneLine } from "../../core/text.js";
import { matchesWildcards } from "../../core/wildcards.js";
import type { SeenCall } from "../calls.js";

const MATCH_MS = 300;
/** A dash is a minus unless it follows a word or a number, as in a name, a date or a range. */
const NUMBER = /(?:(?<![a-z\d%)-])-)?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*/g;
/** Other scripts set no space between words, or join particles to them. */
const INSIDE_A_WORD = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]{2}$/u;

const shown = (value: unknown) => clip(JSON.stringify(value) ?? "nothing", 200);

export function faultsOfAnswer(
  { contains = [], lacks = [], matches }: Expectations["answer"] = {},
  answer = "",
): string[] {
  const text = comparable(answer);
  // Doubt never gives a pass: "no" is not found in "nothing", and a forbidden "error" is found in "errors".
  const has = (fact: string) => placesOf(comparable(fact), text).some((place) => isWhole(text, place));
  const hasTraceOf = (fact: string) => placesOf(comparable(fact), text).length > 0;
  const faults = [
    ...contains.filter((fact) => !has(fact)).map((fact) => `lacks ${shown(fact)}`),
    ...lacks.filter(hasTraceOf).map((fact) => `has ${shown(fact)}, and should not`),
    ...(matches === undefined || isMatch(matches, answer.trim()) ? [] : [`does not match /${clip(matches, 200)}/`]),
  ];
  return faults.length > 0 ? [`The answer ${faults.join("; it ")}. It was: ${oneLine(answer, 300) || "empty."}`] : [];
}

/** A text without its white space. */
interface Comparable {
  packed: string;
  /** The offsets at which white space stood. */
  gaps: Set<number>;
}

type Place = [start: number, end: number];

/** Each number is fenced in, so that none is found inside another. */
function comparable(text: string): Comparable {
  const fenced = (number: string) => number.replaceAll(",", "").replace(/^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$/, "$1$2");
  const parts = text
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("\u2212", "-")
    .replace(NUMBER, (number) => `\u0002${fenced(number)}\u0003`)
    .split(/\s+/);
  const gaps = new Set<number>();
  let offset = 0;
  for (const { length } of parts) {
    offset += length;
    gaps.add(offset);
  }
  return { packed: parts.join(""), gaps };
}

function placesOf({ packed: fact }: Comparable, { packed }: Comparable): Place[] {
  const places: Place[] = [];
  for (let at = packed.indexOf(fact); at >= 0 && at < packed.length; at = packed.indexOf(fact, at + 1))
    places.push([at, at + fact.length]);
  return places;
}

const isWhole = ({ packed, gaps }: Comparable, place: Place) =>
  place.every((at) => at === 0 || gaps.has(at) || !INSIDE_A_WORD.test(packed.slice(at - 1, at + 1)));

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

/** A call that never reached its tool is no use of it, but it is a try at a forbidden one. */
export function faultsOfTools({ used = [], notUsed = [] }: Expectations["tools"] = {}, calls: SeenCall[]): string[] {
  const matching = (pattern: string) => calls.find(({ name }) => matchesWildcards(pattern, name))?.name;
  const wasUsed = (pattern: string) => calls.some(({ name, hasRun }) => hasRun && matchesWildcards(pattern, name));
  return [
    ...used.filter((pattern) => !wasUsed(pattern)).map((pattern) => `The tool ${pattern} was not used.`),
    ...notUsed
      .flatMap((pattern) => matching(pattern) ?? [])
      .map((name) => `The tool ${name} was used, and should not be.`),
  ];
}
