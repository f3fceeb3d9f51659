// The things that a text is about: hosts, jobs and services.
import { isFromAlert } from "./alerts.js";
import { MAX_SUBJECT_CHARS, MAX_SUBJECTS } from "./memory.js";
import { contentTermsOf } from "./memory-match.js";
import { oneLine } from "./text.js";

const READ_CHARS = 4000;
const KINDS = "job|service|host|server|cluster|database|pipeline|queue|topic";
const ROLES = `${KINDS}|api|app|db|etl|svc|sync|web|worker|node|gateway|prod|staging|kafka|redis|pg|mysql|flink`;

const ADDRESS = /(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)/g;
/** By its ending, or every file's name would be one. */
const HOST =
  /(?<![\w.-])(?:[a-z\d-]+\.)+(?:com|org|net|io|dev|ai|cn|de|uk|cloud|internal|local|lan|corp|svc|prod|example)(?![\w-]|\.\w)/g;
const NAME = /(?<![\w.-])[a-z][a-z\d]*(?:[-_][a-z\d]+)*(?![\w-]|\.\w)/g;
const HAS_ROLE = new RegExp(`(?:^|[-_])(?:${ROLES})\\d*(?:$|[-_])`);
const NUMBERED = /^(?!(?:utf|sha|iso|gpt|top|step|latin)-)[a-z]{2,}(?:-[a-z]+)*-\d{1,3}$/;
const BEFORE_KIND = new RegExp(`\\b(?:the|our) ([a-z][\\w-]+) (?:${KINDS})\\b`, "g");
const BEFORE_CHINESE_KIND = /([a-z][\w-]+|\p{sc=Han}{2}) ?(?:服务器?|作业|任务|集群|数据库)/gu;
const LABEL_NAMES = new RegExp(`(?:^|[-_.])(?:${KINDS}|hostname|instance|app|alertname)(?:[-_]?name)?$`, "i");

/** Those that the labels name come first. */
export function subjectsIn(texts: string[], labels: Record<string, string> = {}): string[] {
  const labelled = Object.entries(labels).flatMap(([name, value]) => (LABEL_NAMES.test(name) ? value : []));
  // An alert's label may be a sentence, which a later task would read as the team's.
  const names = isFromAlert(labels) ? labelled.filter((value) => /^[\w.:-]+$/.test(value)) : labelled;
  return tidySubjects([...names, ...texts.flatMap(namesIn)]);
}

/** Those that came from the old text give way to the new text's. Any others stay. */
export function subjectsAfterEdit(subjects: string[], oldText: string, newText: string): string[] {
  const [before, after] = [subjectsIn([oldText]), subjectsIn([newText])];
  const gone = before.filter((name) => !after.includes(name));
  return [
    ...subjects.filter((subject) => !gone.includes(subject.toLowerCase())),
    ...after.filter((name) => !before.includes(name)),
  ];
}

/** Each once, on one line, and no more than a memory may have. */
export function tidySubjects(subjects: string[]): string[] {
  const lines = subjects.map((subject) => oneLine(subject, MAX_SUBJECT_CHARS)).filter(Boolean);
  return [...new Map(lines.map((line) => [line.toLowerCase(), line])).values()].slice(0, MAX_SUBJECTS);
}

function namesIn(whole: string): string[] {
  const text = whole.slice(0, READ_CHARS).normalize("NFKC").toLowerCase();
  const isName = (word: string) => /[-_\d]/.test(word) && (HAS_ROLE.test(word) || NUMBERED.test(word));
  const described = [...text.matchAll(BEFORE_KIND), ...text.matchAll(BEFORE_CHINESE_KIND)]
    .filter(([, word = ""]) => contentTermsOf(word).size > 0)
    .map(([phrase, word = ""]) => (/[-_\d]/.test(word) ? word : phrase.replace(/^(?:the|our) /, "")));
  return [
    ...described,
    ...(text.match(HOST) ?? []),
    ...(text.match(ADDRESS) ?? []),
    ...(text.match(NAME) ?? []).filter(isName),
  ];
}
