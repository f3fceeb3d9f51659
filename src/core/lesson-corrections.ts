// What a person's correction teaches. Their words come first, as they wrote them.
import { type Finding, sentence } from "./lessons.js";
import { contentTermsOf } from "./memory-match.js";
import type { PendingItem } from "./task.js";
import { oneLine } from "./text.js";

const MAX_WORDS_CHARS = 1200;
/** A message that corrects says so early. Further on, such words are likelier to be in something pasted. */
const READ_CHARS = 400;
const START = String.raw`(?:^|[.!;]\s+)(?:please )?`;

const CORRECTS = new RegExp(
  [
    String.raw`^(?:no|nope|stop)\s*[,.!:;—-](?!\s*(?:thank|that'?s (?:all|fine|it)|it'?s fine))`,
    String.raw`^(?:wrong|incorrect|correction|actually)\b`,
    String.raw`\b(?:that|this|it)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct|what|how))\b`,
    String.raw`(?<!\b(?:what|if|whether|when|why)\b[^.!?]*)\b(?:is|are|was|were) (?:wrong|incorrect)\b`,
    String.raw`\b(?:you \w+|(?:that|this|it)(?:'s| is)) (?:\w+ )?the wrong\b`,
    String.raw`\byou (?:should(?:n't| not)? have|shouldn't|should not|must not|forgot|missed|misread|misunderstood)\b`,
    String.raw`\bi (?:said|meant|told you|asked (?:for|you))\b`,
    String.raw`\b(?:use|should be|must be)\b[^.!?]*(?:\binstead\b|, not\b|\brather than\b)`,
    String.raw`${START}(?:(?:don't|do not|never)(?! (?:forget|worry|mind|bother))|always|next time|from now on)\b`,
    "(?<!对)不对(?![外称等比])|(?<![出报没不哪里])错了|[搞弄写用算选看]错|有误|不正确|纠正|更正",
    "(?<!是)不是[^。?]*(?:而是|,\\s*是)|,\\s*而?不是|不应该|(?<!要)不要(?![紧忘])|(?:^|[,。!])别[用再动改删]",
    "应该(?:是|用)|我说的是|改用|下次|以后(?:都|请|要|不|别)",
  ].join("|"),
  "g",
);

/** Not an ordinary follow-up, a question, or a bare "no" that has nothing to teach. */
export function isCorrection(message: string): boolean {
  const text = message.slice(0, READ_CHARS).normalize("NFKC").toLowerCase().replaceAll("’", "'").trim();
  const statements = text.replace(/[^.!?。,]*\?/g, "");
  const rest = statements.replace(CORRECTS, " ");
  return rest !== statements && contentTermsOf(`${rest} ${text.match(/[^.!?。,]*\?/g) ?? ""}`).size > 0;
}

function said(words: string, occasion: string, ...names: string[]): Finding {
  return { text: `${sentence(words, MAX_WORDS_CHARS)} A person said so ${occasion}`, names: [words, ...names] };
}

export const fromMessage = (text: string) => said(text, "to correct the agent.");
export const fromReplan = (reason: string) => said(reason, "in asking for a new plan.");

export function fromDenial({ kind, text }: Pick<PendingItem, "kind" | "text">, reason: string): Finding {
  const denied = kind === "plan" ? oneLine(text, 240) : `\`${oneLine(text, 240)}\``;
  return said(reason, `in denying ${sentence(denied, 250)}`, text);
}

export function fromMark(note: string, answer: string | undefined): Finding {
  return said(note, `in marking ${answer ? `the answer "${oneLine(answer, 160)}"` : "the result"} wrong.`);
}
