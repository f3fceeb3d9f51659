const FILE = String.raw`[\p{L}\p{N}_./-]*[\p{L}\p{N}_]\.(?:md|txt|csv|tsv|json|ya?ml|toml|xml|html?|pdf|png|jpe?g|svg|xlsx?|docx?|pptx?|zip|py|sh|sql|log)\b`;
const OPENING = "[`'\"*]*";
const MADE = new RegExp(
  String.raw`\b(?:wrote|written|saved|created|generated|exported)\b(?! by\b)(?: [a-z]+){0,6}?:? ${OPENING}(${FILE})|(?:保存|写入|生成|创建)[到至在为了]*(?:文件)?[:：]? ?${OPENING}([\w./-]+\.[a-z]{2,4})\b`,
  "giu",
);
const LINKED = new RegExp(String.raw`\]\((?:sandbox:)?(${FILE})\)`, "giu");

/** The files that an answer says were made, or links to. A mere mention, and anything in a code block, is no such claim. */
export function filesClaimedIn(answer: string): string[] {
  const prose = answer.slice(0, 50_000).replace(/```.*?(```|$)/gs, "");
  const isUndone = ({ index, 0: claim }: RegExpExecArray) =>
    /^[^.\n]*\b(deleted|removed)\b/i.test(prose.slice(index + claim.length, index + claim.length + 200));
  const made = [...prose.matchAll(MADE)]
    .filter((match) => !isUndone(match))
    .filter(
      (match) => !/(\b(not|never|be|no)|n't) (\w+ )?$/i.test(prose.slice(Math.max(0, match.index - 24), match.index)),
    );
  return [...new Set([...made, ...prose.matchAll(LINKED)].flatMap((match) => match[1] ?? match[2] ?? []))];
}

const WANTED = new RegExp(
  String.raw`\b(?:(?:write|save|put|store|export|convert|join|merge|output)\b[^\n]{0,160}? (?:to|as|into|in)|create)(?: (?:a|the)(?: new)? file)? ${OPENING}(${FILE})|(?:保存|写|存|输出|导出|生成|创建)[到至在为进入成]*(?:文件)?[:：]? ?${OPENING}([\w./-]+\.[a-z]{2,4})\b`,
  "giu",
);

/** The files that a request seems to ask for. */
export function filesWantedIn(request: string): string[] {
  return [...new Set([...request.slice(0, 10_000).matchAll(WANTED)].flatMap((match) => match[1] ?? match[2] ?? []))];
}
