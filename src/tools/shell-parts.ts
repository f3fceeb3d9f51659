// A shell script as the parts that approval rules judge one by one.
import { basename } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode, type Word } from "unbash";
import type { Part } from "../core/approval-rules.js";

/** Syntax that does nothing by itself. Any other is a part, because even arithmetic can run a command. */
const INERT = new Set(
  `Script Statement Pipeline AndOr Subshell BraceGroup CompoundList If Elif While Redirected Negation Time Word Literal
  Glob SingleQuoted DoubleQuoted AnsiCQuoted SimpleExpansion CommandExpansion ProcessSubstitution BraceExpansion
  Assignment ArrayValue HereDoc HereDocBody HereDocDelimiter HereString FileDescriptor`.split(/\s+/),
);
/** Programs that run their arguments. */
const RUNNERS =
  /^(sudo|doas|env|xargs|timeout|nohup|time|command|builtin|exec|nice|setsid|stdbuf|watch|find|eval|(ba|z|da)?sh)$/;
const TAKE_A_SCRIPT = /^(eval|watch|(ba|z|da)?sh)$/;
const SHELLS = /^(ba|z|da)?sh$/;
const HAVE_SUBCOMMANDS = /^(git|npm|npx|pnpm|yarn|pip3?|uv|cargo|go|docker|kubectl|gh|make|mvn|conda|apt|apt-get)$/;
const LITERAL = new Set(["Literal", "SingleQuoted", "AnsiCQuoted"]);
const MAX_NESTING = 4;
const MAX_WORDS = 50;

export function shellParts(script: string, nesting = 0): Part[] {
  const parts: Part[] = [];
  const visit = (node: SyntaxNode): void => {
    const own = (isDynamic?: boolean) => {
      const text = "text" in node ? node.text : script.slice(node.pos, node.end);
      // Named, so that `ls () { … }` does not pass for `ls *`.
      parts.push({ text: `${node.type}: ${text}`, kind: false, isDynamic });
    };
    if ("errors" in node && node.errors?.length) own(true);
    else if (node.type === "Command") parts.push(partOf(node, nesting));
    else if (node.type === "Redirect") {
      const target = node.target?.value ?? "";
      const isHarmless = target === "/dev/null" || (node.operator.endsWith("&") && /^(\d+|-)$/.test(target));
      const text = `${node.operator === "<" ? "<" : ">"} ${target}`;
      if (!isHarmless) parts.push({ text, kind: false });
    } else if (node.type === "ParameterExpansion") {
      if (node.prefix || node.index || node.operation) own();
    } else if (!INERT.has(node.type)) own();
    forEachChild(node, visit);
  };
  visit(parse(script));
  return parts.length > 0 ? parts : [{ text: script, kind: false }];
}

function partOf({ name, prefix, args }: Command, nesting: number): Part {
  const words = [...(name ? [name] : []), ...args].map((word) => (word.type === "Word" ? word.value : word.text));
  const settings = prefix.flatMap((each) => (each.type === "Assignment" ? each.text : []));
  const text = [...settings, ...words].join(" ");
  const [program = "", subcommand = ""] = words;
  const runsOthers = RUNNERS.test(basename(program));
  const starts = runsOthers ? [...words.keys()].slice(0, MAX_WORDS) : [0];
  const nested =
    words.some((word) => TAKE_A_SCRIPT.test(basename(word))) && runsOthers && nesting < MAX_NESTING
      ? words.slice(1, MAX_WORDS).flatMap((word) => shellParts(word, nesting + 1))
      : [];
  const disguises = [
    ...starts.flatMap((start) => formsOf(words.slice(start))),
    ...nested.flatMap((part) => [part.text, ...(part.disguises ?? [])]),
  ];
  const [first] = args;
  const hidesSubcommand = HAVE_SUBCOMMANDS.test(basename(program)) && first?.type === "Word" && !isLiteral(first);
  const readsScript = SHELLS.test(basename(program)) && words.slice(1).every((word) => word.startsWith("-"));
  const isDynamic =
    (name !== undefined && !isLiteral(name)) || hidesSubcommand || readsScript || nested.some((part) => part.isDynamic);
  const named = HAVE_SUBCOMMANDS.test(program) ? /^\w[\w-]*$/.test(subcommand) && `${program} ${subcommand}` : program;
  const isPlain = named && !runsOthers && !isDynamic && settings.length === 0;
  return { text, disguises, isDynamic, kind: isPlain ? `${named} *` : false };
}

/** Without the program's folder, and without the options before a subcommand, as in `git -C repo push`. */
function formsOf([path = "", ...args]: string[]): string[] {
  const program = basename(path);
  const follows = (at: number) => args.slice(Math.max(at - 2, 0), at).some((word) => word.startsWith("-"));
  const last = HAVE_SUBCOMMANDS.test(program)
    ? args.findIndex((_, at) => at > 0 && (!follows(at) || at > MAX_WORDS))
    : 1;
  return Array.from({ length: last < 0 ? Math.max(args.length, 1) : last }, (_, at) =>
    [program, ...args.slice(at)].join(" "),
  );
}

function isLiteral({ parts = [] }: Word): boolean {
  return parts.every((part) =>
    part.type === "DoubleQuoted" ? part.parts.every(({ type }) => type === "Literal") : LITERAL.has(part.type),
  );
}
