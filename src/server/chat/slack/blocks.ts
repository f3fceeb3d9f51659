// What each kind of message looks like. Every word passes through here, and leaves with no mention and within limits.
import type { types } from "@slack/bolt";
import { clip, clipMiddle, oneLine } from "../../../core/text.js";
import type { Progress, Question } from "../chat.js";
import { escaped, withoutLinks, withoutMentions } from "./markup.js";

/** Slack takes 12,000 characters of Markdown in a message, and making it harmless adds at most a half. */
export const MAX_BYTES = 8000;
const ROOM = { analysis: 3500, execution: 6000, live: 2200, line: 300 };

const LABELS = {
  en: { analysis: "Analysis", execution: "Execution", approve: "Approve", deny: "Deny", above: "See above." },
  zh: { analysis: "分析", execution: "执行", approve: "批准", deny: "拒绝", above: "见上文。" },
};

export interface Content {
  /** For notifications and screen readers. */
  text: string;
  blocks: types.KnownBlock[];
}

const inert = (text: string) => withoutLinks(withoutMentions(text));
const summary = (text: string) => escaped(inert(oneLine(text.replace(/^#+ |\*\*|`/gm, ""), ROOM.line))) || "…";
const withCodeClosed = (line: string) => (line.split("`").length % 2 === 0 ? `${line}\`` : line);
const plain = (text: string) => ({ type: "plain_text" as const, text, emoji: false });
const markdown = (text: string): types.KnownBlock[] => (text.trim() ? [{ type: "markdown", text }] : []);
const note = (text: string): types.KnownBlock[] =>
  text.trim() ? [{ type: "context", elements: [plain(inert(oneLine(text, ROOM.line)))] }] : [];

export function saying(text: string): Content {
  return { text: summary(text), blocks: markdown(withoutMentions(text)) };
}

export function progressing({ analysis, execution, live = "", status, language }: Progress): Content {
  const labels = LABELS[language];
  const part = (heading: string, text: string) => markdown(text && `**${heading}**\n\n${text}`);
  const roomOfLine = Math.floor(ROOM.execution / execution.length) - 4;
  const lines = execution.map(({ text }) => `- ${withCodeClosed(clip(inert(text), roomOfLine))}`);
  return {
    text: summary(status),
    blocks: [
      ...part(labels.analysis, clipMiddle(inert(analysis), ROOM.analysis)),
      ...part(labels.execution, lines.join("\n")),
      ...markdown(clip(inert(live), ROOM.live)),
      ...note(status),
    ],
  };
}

export function asking(question: Question): Content {
  const button = (action_id: "approve" | "deny", style: "primary" | "danger") => ({
    type: "button" as const,
    text: plain(LABELS[question.language][action_id]),
    value: question.ticket,
    action_id,
    style,
  });
  const { text, blocks } = saying(wordsOf(question));
  const elements = [button("approve", "primary"), button("deny", "danger")];
  return { text, blocks: [...blocks, { type: "actions", elements }] };
}

export function settled(question: Question, outcome: string): Content {
  return { text: summary(outcome), blocks: [...markdown(inert(wordsOf(question))), ...note(outcome)] };
}

const wordsOf = ({ text, isSaid, language }: Question) => (isSaid ? LABELS[language].above : text);

/** The same with its Markdown as it was typed. Slack turns Markdown into blocks, and may refuse what comes of that. */
export function unformatted({ text, blocks }: Content): Content {
  const literal = (text: string): types.KnownBlock => ({
    type: "rich_text",
    elements: [{ type: "rich_text_section", elements: [{ type: "text", text }] }],
  });
  return { text, blocks: blocks.map((block) => (block.type === "markdown" ? literal(block.text) : block)) };
}
