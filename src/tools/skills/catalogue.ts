// What the model is told of the skills before it has loaded one.
import { clip, paragraphs } from "../../core/text.js";
import { estimateTokens } from "../../core/tokens.js";
import type { Skill } from "../../settings/skill-file.js";

const MAX_TOKENS = 6000;
const DESCRIPTION_CHARS = [Number.POSITIVE_INFINITY, 600, 400, 250, 160, 100, 60];
const MAX_MATCHES = 8;
const HOW_TO_SEARCH = "Give words in place of a name to see the skills that match, with their whole descriptions.";

/** Descriptions give way first, all alike, and then the last names. */
export function catalogueOf(skills: Skill[]): string {
  const offered = skills.filter(({ isOnRequest }) => !isOnRequest);
  const others = skills.filter(({ isOnRequest }) => isOnRequest);
  const onRequest = others.length > 0 && `Only when the user names them: ${namesOf(others, MAX_TOKENS / 10)}`;
  for (const [index, chars] of DESCRIPTION_CHARS.entries()) {
    const lines = linesOf(offered, chars);
    if (estimateTokens(lines) <= MAX_TOKENS) return paragraphs(lines, onRequest, index > 0 && HOW_TO_SEARCH);
  }
  return paragraphs(namesOf(offered, MAX_TOKENS), onRequest, HOW_TO_SEARCH);
}

/** The skills that have the most of these words, or else all names. */
export function describeMatches(skills: Skill[], query: string): string {
  const words = query.toLowerCase().match(/\p{sc=Han}{1,2}|[\p{L}\p{N}]{2,}/gu) ?? [];
  const hits = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const matches = skills
    .map((skill) => ({ skill, score: 3 * hits(skill.name) + hits(skill.description) }))
    .filter(({ skill, score }) => score > 0 && !skill.isOnRequest)
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
  return matches.length > 0
    ? `These match its words:\n${linesOf(matches.slice(0, MAX_MATCHES))}`
    : `The skills are: ${namesOf(skills, MAX_TOKENS / 10)}`;
}

const linesOf = (skills: Skill[], chars = Number.POSITIVE_INFINITY) =>
  skills.map(({ name, description }) => `- ${name}: ${clip(description, chars)}`).join("\n");

function namesOf(skills: Skill[], maxTokens: number): string {
  let tokens = 0;
  const fitting = skills.filter(({ name }) => {
    tokens += estimateTokens(`${name}, `);
    return tokens <= maxTokens;
  });
  const more = skills.length - fitting.length;
  return fitting.map(({ name }) => name).join(", ") + (more > 0 ? `, and ${more} more` : "");
}
