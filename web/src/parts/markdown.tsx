// A model's Markdown. HTML in it stays text, and it loads nothing but files of the task's workspace.
import { objectOf, tryParseJson } from "@tenax/core/json";
import { ImageOff } from "lucide-react";
import { type ComponentProps, createContext, memo, use, useState } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import remarkCjk from "remark-cjk-friendly";
import remarkGfm from "remark-gfm";
import { webAddress, workspacePathOf } from "../base/addresses";
import { fileUrl } from "../base/api";
import { defineWords, useWords } from "../base/words";
import { Boundary } from "./boundary";
import { Chart } from "./chart";
import { Code } from "./code";
import css from "./markdown.module.css";

/** Longer text is shown as it was written, because reading it as Markdown would hold the page up. */
export const MAX_MARKDOWN_CHARS = 100_000;
const PLUGINS: ComponentProps<typeof ReactMarkdown>["remarkPlugins"] = [[remarkGfm, { singleTilde: false }], remarkCjk];

const words = defineWords(
  { image: "Image", outside: "An image from outside, which is not loaded", done: "Done" },
  { image: "图片", outside: "外部图片，未加载", done: "已完成" },
);

/** Where relative links and images lead. Without one they are plain text. */
export interface Workspace {
  taskId: string;
  /** Of the file that the Markdown is in. Default: the root. */
  folder?: string;
  openFile(path: string): void;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const plain = <p className={css.plain}>{text}</p>;
  return (
    <div className={css.prose}>
      {text.length > MAX_MARKDOWN_CHARS ? (
        plain
      ) : (
        <Boundary fallback={plain}>
          {/* Each address is judged where it is used. */}
          <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={String}>
            {text}
          </ReactMarkdown>
        </Boundary>
      )}
    </div>
  );
});

function Link({ href = "", children }: ComponentProps<"a">) {
  const workspace = use(WorkspaceContext);
  const path = workspacePathOf(href, workspace?.folder);
  if (webAddress(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  }
  if (!workspace || !path) return children;
  return (
    <a
      href={fileUrl(workspace.taskId, path)}
      onClick={(event) => {
        event.preventDefault();
        workspace.openFile(path);
      }}
    >
      {children}
    </a>
  );
}

function Picture({ src = "", alt }: ComponentProps<"img">) {
  const t = useWords(words);
  const workspace = use(WorkspaceContext);
  const [missing, setMissing] = useState<string>();
  const path = workspacePathOf(src, workspace?.folder);
  if (/^data:image\//.test(src)) return <img src={src} alt={alt || t.image} />;
  if (workspace && path && path !== missing)
    return <img src={fileUrl(workspace.taskId, path)} alt={alt || path} onError={() => setMissing(path)} />;
  return (
    <span className={css.absent} title={src}>
      <ImageOff size={14} />
      {webAddress(src) ? [alt, t.outside].filter(Boolean).join(" · ") : alt || path || t.image}
    </span>
  );
}

function Fence({ node }: ExtraProps) {
  const [code] = node?.children ?? [];
  if (code?.type !== "element") return null;
  const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
  const language = /language-(\S+)/.exec(String(code.properties.className))?.[1]?.toLowerCase();
  const isChart = /^vega-?lite$/.test(language ?? "") || (language === "json" && text.includes("/schema/vega-lite/"));
  // One that is still being written is shown as code.
  if (isChart && Object.keys(objectOf(tryParseJson(text))).length > 0) return <Chart spec={text} />;
  return <Code text={text.replace(/\n$/, "")} language={isChart ? "json" : language} />;
}

const COMPONENTS: Components = {
  a: Link,
  img: Picture,
  pre: Fence,
  // The screen has the one h1.
  h1: ({ children }) => <h2 data-top>{children}</h2>,
  input: function Tick({ checked }) {
    return <input type="checkbox" checked={checked} disabled aria-label={useWords(words).done} />;
  },
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className={css.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};
