import type { PendingItem } from "@tenax/core/task";
import { Code } from "../parts/code";
import { Diff } from "../parts/diff";
import { Markdown } from "../parts/markdown";
import css from "./conversation.module.css";

const LANGUAGES: Record<string, string> = { bash: "bash", python_execute: "python" };
const MAX_HEIGHT = 320;

/** What a person is asked. A call to approve is shown whole, with nothing in it invisible. */
export function Request({ item: { kind, text, diff } }: { item: PendingItem }) {
  if (kind === "question") return <Markdown text={text} />;
  if (kind !== "approval") return <p className={css.plain}>{text}</p>;
  if (diff) return <Diff patch={diff} maxHeight={MAX_HEIGHT} />;
  const tool = text.slice(0, text.indexOf(": "));
  const details = text.slice(tool.length + 2);
  // What is neither a command nor arguments is a change in words, with - and + before the lines that differ.
  const language = LANGUAGES[tool] ?? (details.startsWith("{") ? "json" : "diff");
  return (
    <>
      <code className={css.tool}>{tool}</code>
      <Code wraps isExact text={details} language={language} />
    </>
  );
}
