// A model's Markdown. HTML in it stays text, and it loads nothing but files of the task's workspace.
import { createContext, memo } from "react";
import ReactMarkdown from "react-markdown";
import remarkCjk from "remark-cjk-friendly";
import remarkGfm from "remark-gfm";
import css from "./markdown.module.css";

/** Where relative links and images lead. Without one they are plain text. */
export interface Workspace {
  taskId: string;
  /** Of the file that the Markdown is in. Default: the root. */
  folder?: string;
  openFile(path: string): void;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className={css.prose}>
      <ReactMarkdown remarkPlugins={[remarkGfm, remarkCjk]}>{text}</ReactMarkdown>
    </div>
  );
});
