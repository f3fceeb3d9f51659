import css from "./diff.module.css";

/** Control characters but the tab and the line feed, and those that take no room or reorder the text around them. */
const UNSEEN = /((?:[^\P{Cc}\t\n]|[\p{Bidi_Control}\u00ad\u200b\u2028\u2029\u2060-\u2064\ufeff\u{e0000}-\u{e007f}])+)/u;

const nameOf = (char: string) =>
  char === "\r" ? "CR" : `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

export const hasUnseen = (text: string): boolean => UNSEEN.test(text);

/** Text that reads as a program would read it: a character that cannot be seen is shown by its number. */
export function Visible({ text }: { text: string }) {
  return text.split(UNSEEN).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <span key={at} className={css.unseen}>
        {Array.from(part, nameOf).join(" ")}
      </span>
    ),
  );
}
