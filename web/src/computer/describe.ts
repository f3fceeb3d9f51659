import { type JsonObject, objectOf, textOf } from "@tenax/core/json";
import { oneLine } from "@tenax/core/text";
import {
  AppWindow,
  BookOpen,
  Brain,
  Calculator,
  Camera,
  ChartColumn,
  Clock,
  Database,
  Download,
  FilePen,
  FilePlus,
  FileText,
  Globe,
  History,
  Keyboard,
  type LucideIcon,
  MousePointerClick,
  Plug,
  Search,
  Sparkles,
  SquareCode,
  SquareTerminal,
  Undo2,
  Wrench,
} from "lucide-react";
import { useStore } from "../base/store";
import { language, useWords } from "../base/words";
import type { Action } from "../task/timeline";
import { ON_CALL_LOOKS } from "./on-call";
import { computerWords } from "./words";

const SUBJECT_CHARS = 200;

/** Without a subject, the server's summary gives it. The arguments are the model's own, and may be anything. */
type Look = [icon: LucideIcon, verb: keyof typeof computerWords.en.verbs, subject?: unknown];

function lookOf(name: string, args: JsonObject): Look | undefined {
  switch (name) {
    case "bash":
      return [SquareTerminal, args.background === true ? "runInBackground" : "run", args.command];
    case "python_execute":
      return [SquareCode, "python", args.code];
    case "job":
      return [SquareTerminal, args.command === "kill" ? "killJob" : "awaitJob", args.id];
    case "str_replace_editor":
      if (args.command === "view") return [FileText, "view", args.path];
      if (args.command === "create") return [FilePlus, "create", args.path];
      return args.command === "undo_edit" ? [Undo2, "undo", args.path] : [FilePen, "edit", args.path];
    case "web_search":
      return [Search, "search", args.query];
    case "web_fetch":
      return args.saveAs ? [Download, "download", args.url] : [Globe, "fetch", args.url];
    case "browser":
      if (args.action === "click") return [MousePointerClick, "click", args.ref];
      if (args.action === "type") return [Keyboard, "type", args.text];
      return args.action === "screenshot" ? [Camera, "screenshot", ""] : [AppWindow, "browse", args.url || undefined];
    case "sql":
      return [Database, "sql"];
    case "chart":
      return [ChartColumn, "chart"];
    case "compare":
      return [Calculator, "compare"];
    case "remember":
      return [Brain, "remember"];
    case "recall":
      return [Brain, "recall", args.query ?? ""];
    case "search_knowledge":
      return [BookOpen, "knowledge"];
    case "search_history":
      return [History, "history"];
    case "skill":
      return [Sparkles, "skill"];
    case "find_tools":
      return [Wrench, "findTools"];
    case "sleep":
      return [Clock, "sleep"];
  }
}

/** A call in one line, in the page's language: what is done, and to what. */
export function useDescription({ call }: Action): { icon: LucideIcon; verb: string; subject: string } {
  const { verbs } = useWords(computerWords);
  const chosen = useStore(language);
  const { name, summary } = call;
  const args = objectOf(call.arguments);
  const onCall = ON_CALL_LOOKS.get(name);
  if (onCall) {
    const about = onCall.about.flatMap((key) => textOf(args[key]) || []).join(" · ");
    return { icon: onCall.icon, verb: onCall[chosen], subject: inOneLine(about) };
  }
  const [icon, verb, subject = summary.slice(name.length + 1)] = lookOf(name, args) ?? [
    name.startsWith("mcp_") ? Plug : Wrench,
    "use",
    summary.replace(/^mcp_|:$/g, ""),
  ];
  return { icon, verb: verbs[verb], subject: inOneLine(textOf(subject)) };
}

const inOneLine = (text: string) => oneLine(text, SUBJECT_CHARS).replace(/\p{Bidi_Control}/gu, "\ufffd");
