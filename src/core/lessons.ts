// What a task's recovery from a mistake teaches, worded from the evidence with no model.
import { isFromAlert } from "./alerts.js";
import { type Entry, type EntryBodies, ofKind, type ToolCall } from "./entries.js";
import { textOf } from "./json.js";
import type { MemoryDraft } from "./memory.js";
import { contentTermsOf } from "./memory-match.js";
import { subjectsIn } from "./memory-subjects.js";
import { neverRan } from "./never-ran.js";
import type { Plan } from "./plan.js";
import type { Step } from "./task.js";
import type { TaskSpec } from "./task-record.js";
import { oneLine } from "./text.js";

export interface Finding {
  text: string;
  /** What the agent or a person wrote, in which to look for subjects. Tools' output names too much. */
  names: string[];
}

interface Made {
  turn: number;
  position: number;
  call: ToolCall;
  result: EntryBodies["result"];
}

const MAX_NAMED = 3;
const LEAST_LIKENESS = 0.4;
const ABOUT_THE_THREAD = [
  "planning",
  "terminate",
  "find_tools",
  "search_history",
  "remember",
  "recall",
  "sleep",
  "job",
];
/** Their errors are about one file's or page's state at one moment. */
const FLEETING = ["str_replace_editor", "browser"];
/** Commands whose failure is an answer. */
const PROBE = /(?:^|[|;&]\s*)(?:[ef]?grep|rg|diff|cmp|test|\[|which|type|command -v|pgrep|ls|stat|find)\s[^|;&]*$/;
const TEST_RUN =
  /\b(?:pytest|unittest|vitest|jest|mocha|tsc|eslint)\b|\b(?:npm|pnpm|yarn|go|cargo|make|mvn|gradlew?)(?: run)? (?:test|check|lint)\b|--test\b|\btests?[_./]|[_.]test\./;
const CANNOT_START = /command not found|No module named|Missing script|\[exit code 12[67]\]/;
const TYPO = /\b(?:SyntaxError|IndentationError|NameError)\b|syntax error/;
const SAYS_WHY = /error|fail|fatal|denied|refused|cannot|can't|not found|no such|unknown|invalid|missing|错误|失败/i;

export function lessonOf({ prompt, labels }: TaskSpec, origin: MemoryDraft["origin"], found: Finding): MemoryDraft {
  // Later tasks follow a lesson, so an alert's text must not get into one.
  if (isFromAlert(labels))
    return { origin, text: `${found.text} (While investigating an alert.)`, about: subjectsIn(found.names, labels) };
  const text = `${found.text} (The request: "${oneLine(prompt, 160)}")`;
  return { origin, text, about: subjectsIn([prompt, ...found.names], labels) };
}

/** `plan` came after the step had failed. `before` is the plan in which it did. */
export function fromFailedStep(step: Step, before: Step[], plan: Plan): Finding {
  const cause = before.find(({ id }) => id === step.causedBy);
  const added = plan.steps.filter(({ title }) => !before.some((old) => old.title === title));
  const titles = (steps: Step[]) => steps.slice(0, MAX_NAMED).map(({ title }) => `"${oneLine(title, 120)}"`);
  const sentences = [
    `The step ${titles([step])} failed: ${sentence(step.reason ?? "it gave no reason", 300)}`,
    cause && `The cause was the result of the earlier step ${titles([cause])}, so check that before building on it.`,
    added.length > 0 && `A new plan worked, with ${titles(added).join(", ")}.`,
    plan.rationale && `The reason for the new plan: ${sentence(plan.rationale, 200)}`,
  ];
  return { text: sentences.filter(Boolean).join(" "), names: [step, ...added].map(({ title }) => title) };
}

/** `turns` are those from the failed verdict to the one that passed. */
export function fromFailedVerdict({ reason, by }: EntryBodies["verdict"], turns: Entry[]): Finding | undefined {
  const fixes = callsIn(turns).filter(isWork).slice(-MAX_NAMED);
  // Only the form of the answer was wrong.
  if (!by && fixes.length === 0) return undefined;
  const [, check, output = ""] = /^(The check `.*?`) gave:\n(.*)$/s.exec(reason) ?? [];
  const why = check ? `${oneLine(check, 160)} failed: ${errorIn(output)}` : sentence(reason, 300);
  const fix = fixes.length > 0 ? `It passed after ${listed(fixes)}.` : "It passed once the answer was corrected.";
  return { text: `The work was called done too early. ${why} ${fix}`, names: fixes.map(argumentOf) };
}

/** `turns` begin with that of the call. Gives nothing for a slip, or for a call that was never put right. */
export function fromFailedCall(at: Pick<Made, "turn" | "position">, turns: Entry[]): Finding | undefined {
  const calls = callsIn(turns);
  const failed = calls.find(({ turn, position }) => turn === at.turn && position === at.position);
  if (!failed || isSlip(failed)) return undefined;
  const later = calls.filter((made) => made.turn > failed.turn && isWork(made));
  const fix = fixFor(failed, later);
  const between = fix ? later.slice(0, later.indexOf(fix)).slice(-MAX_NAMED) : [];
  const isSame = fix && JSON.stringify(fix.call.arguments) === JSON.stringify(failed.call.arguments);
  // A second try that simply works teaches nothing.
  if (!fix || (isSame && between.length === 0)) return undefined;
  const remedy = isSame ? `It worked after ${listed(between)}.` : `What worked: ${listed([fix])}.`;
  return {
    text: `${listed([failed])} failed: ${errorIn(failed.result.text)} ${remedy}`,
    names: [failed, fix].map(argumentOf),
  };
}

function fixFor(failed: Made, later: Made[]): Made | undefined {
  const ofTool = later.filter(({ call }) => call.name === failed.call.name);
  const terms = contentTermsOf(argumentOf(failed));
  const alike = ofTool.find((made) => {
    const shared = [...contentTermsOf(argumentOf(made))].filter((term) => terms.has(term));
    return shared.length > 0 && shared.length >= terms.size * LEAST_LIKENESS && !isLook(made);
  });
  // Another program for the same end has no word in common with the first.
  const next = ofTool.find((made) => made.turn === failed.turn + 1 && !isLook(made));
  return alike ?? (failed.call.name === "bash" && SAYS_WHY.test(failed.result.text) ? next : undefined);
}

function isSlip(made: Made): boolean {
  const { call, result } = made;
  if (call.fault || neverRan(result) || [...ABOUT_THE_THREAD, ...FLEETING].includes(call.name)) return true;
  if (CANNOT_START.test(result.text)) return false;
  return TYPO.test(result.text) || (call.name === "bash" && (isLook(made) || TEST_RUN.test(argumentOf(made))));
}

const isLook = (made: Made) => made.call.name === "bash" && PROBE.test(argumentOf(made));

function isWork({ call, result }: Made): boolean {
  return !result.isError && !ABOUT_THE_THREAD.includes(call.name) && call.arguments.command !== "view";
}

function callsIn(entries: Entry[]): Made[] {
  const replies = new Map(ofKind(entries, "reply").map(({ turn, body }) => [turn, body]));
  return ofKind(entries, "result").flatMap(({ turn, position, body: result }) => {
    const call = replies.get(turn)?.calls[position];
    return call ? { turn, position, call, result } : [];
  });
}

function argumentOf({ call: { arguments: args } }: Made): string {
  return (textOf(args.command ?? args.code ?? args.query ?? args.url) || JSON.stringify(args)).slice(0, 2000);
}

function listed(calls: Made[]): string {
  const described = calls.map((made) => {
    const { name, arguments: args } = made.call;
    if (name === "str_replace_editor") return `an edit of ${oneLine(textOf(args.path), 100)}`;
    return `${name === "bash" ? "" : `${name} `}\`${oneLine(argumentOf(made), 160)}\``;
  });
  return [...new Set(described)].join(", then ");
}

/** The last line that names a cause, or else the last line. */
function errorIn(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  const said = lines.filter((line) => !/^\[.*\]$/.test(line));
  return sentence(said.findLast((line) => SAYS_WHY.test(line)) ?? said.at(-1) ?? lines.at(-1)?.slice(1, -1) ?? "", 200);
}

export function sentence(text: string, max: number): string {
  return oneLine(text, max).replace(/(?<![.!?…。！？])$/, ".");
}
