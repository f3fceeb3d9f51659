// Structured output as a person reads it.
import { isObject } from "./json.js";

/** `notRuledOut` and `not_ruled_out` are "Not ruled out". */
export function labelOfKey(key: string): string {
  const words = key.replace(/(\p{Ll})(\p{Lu})(?=\p{Ll})/gu, (_, end, start) => `${end} ${start.toLowerCase()}`);
  return words.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export const isBlank = (value: unknown) =>
  value === null || value === undefined || value === "" || (Array.isArray(value) && value.length === 0);

/** In Markdown, for a model that gave its output and no words. */
export function outputInWords(output: unknown): string {
  const inLine = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  const listOf = (values: unknown[]) => values.map((each) => `- ${inLine(each)}`).join("\n");
  if (!isObject(output)) return Array.isArray(output) ? listOf(output) : inLine(output);
  return Object.entries(output)
    .filter(([, value]) => !isBlank(value))
    .map(
      ([key, value]) => `**${labelOfKey(key)}:**${Array.isArray(value) ? `\n${listOf(value)}` : ` ${inLine(value)}`}`,
    )
    .join("\n\n");
}
