import { type ComponentType, lazy, Suspense } from "react";
import { CopyButton } from "./buttons";
import css from "./code.module.css";
import { hasUnseen, Visible } from "./visible";

/** Longer text is shown plain, because colouring it would hold the page up. */
const MAX_COLOURED_CHARS = 60_000;
const plain = ({ text }: { text: string }) => text;
// Without a connection the text is still shown.
const Highlighted = lazy<ComponentType<{ text: string; language: string }>>(() =>
  import("./highlight").catch(() => ({ default: plain })),
);

interface Props {
  text: string;
  /** Its name, or a file's extension. */
  language?: string;
  /** Long lines are broken, so that nothing is hidden past the edge. */
  wraps?: boolean;
  /** It is to be approved, so characters that cannot be seen are shown. */
  isExact?: boolean;
  maxHeight?: number;
}

export function Code({ text, language, wraps, isExact, maxHeight }: Props) {
  const isColoured = language && text.length <= MAX_COLOURED_CHARS;
  return (
    <div className={css.block}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0} data-wraps={wraps || undefined} style={{ maxHeight }}>
        <code>
          {isExact && hasUnseen(text) ? (
            <Visible text={text} />
          ) : (
            <Suspense fallback={text}>{isColoured ? <Highlighted text={text} language={language} /> : text}</Suspense>
          )}
        </code>
      </pre>
      <span className={css.copy}>
        <CopyButton text={text} />
      </span>
    </div>
  );
}
