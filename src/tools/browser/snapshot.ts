// Playwright's outline of a page, made short enough for a model, and what can be told from it.
import { sliceText } from "../../core/text.js";

const ONLY_STRUCTURE = /^(generic|rowgroup|list|listitem|paragraph|group|figure|separator|img)( \[[^\]]*\])*:?$/;
const NOT_ACTED_ON =
  /^(generic|paragraph|heading|table|row|cell|columnheader|rowheader|list|listitem|strong|emphasis|code|img|navigation|main|banner|contentinfo|article|region)\b/;
const PLAIN_CELL = /^(?:cell|columnheader|rowheader)(?: "(.*)")?$/;
const MAX_URL_CHARS = 300;

export function condense(outline: string): string {
  const lines: string[] = [];
  /** The indents of the lines that were kept, down to this one. */
  const parents: number[] = [];
  for (const line of outline.split("\n")) {
    const indent = line.indexOf("- ");
    if (indent < 0) continue;
    while ((parents.at(-1) ?? -1) >= indent) parents.pop();
    const isClickable = line.includes(" [cursor=pointer]");
    let text = line
      .slice(indent + 2)
      .replace(" [cursor=pointer]", "")
      .replace(/^'(.*)'(:?)$/, (_, inner, colon) => inner.replaceAll("''", "'") + colon);
    if (!isClickable && ONLY_STRUCTURE.test(text)) continue;
    if (!isClickable && NOT_ACTED_ON.test(text)) text = text.replace(/ \[ref=\w+\]/, "");
    const cell = PLAIN_CELL.exec(text);
    const last = lines.at(-1) ?? "";
    if (text.startsWith("/url: "))
      lines[lines.length - 1] = `${last.replace(/:$/, "")} → ${sliceText(text, 6, MAX_URL_CHARS)}`;
    else if (cell && /^ *(row\b.*:|\|.*)$/.test(last))
      lines[lines.length - 1] = `${last.replace(/(?<=^ *)row\b.*:$/, "|")} ${cell[1] ?? ""} |`;
    else {
      lines.push(" ".repeat(parents.length) + text.replace(/^(generic|paragraph|text|listitem): /, ""));
      parents.push(indent);
    }
  }
  return lines.join("\n");
}

/** Breaks at the ends of lines where it can. */
export function inParts(text: string, size: number): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const lineEnd = text.lastIndexOf("\n", start + size);
    const isInLine = start + size >= text.length || lineEnd <= start + size / 2;
    const splitsPair = (text.codePointAt(start + size - 1) ?? 0) > 0xffff;
    const end = isInLine ? start + size - Number(splitsPair) : lineEnd;
    parts.push(text.slice(start, end));
    start = text[end] === "\n" ? end + 1 : end;
  }
  return parts;
}

const CAPTCHA =
  /I.m not a robot|(verify|confirm) (that )?you are (a )?human|unusual traffic from your|(solve|complete|enter) the captcha|安全验证|人机验证|拖动.{0,6}滑块/i;
const PASSWORD_FIELD = /^ *textbox ".{0,40}(password|passwort|mot de passe|contraseña|密码|密碼|パスワード)/im;
const LOGIN_ADDRESS = /log-?in|sign-?in|passport|\b(sso|o?auth)\b/i;
/** A longer page has more to it than a wall, such as an article with a login box at its side. */
const WALL_CHARS = 4000;

/** What stands between the browser and the page, if anything does. */
export function wallIn(snapshot: string, url: string): "a CAPTCHA" | "a login" | undefined {
  const isShort = snapshot.length < WALL_CHARS;
  if (isShort && CAPTCHA.test(snapshot)) return "a CAPTCHA";
  return PASSWORD_FIELD.test(snapshot) && (isShort || LOGIN_ADDRESS.test(url)) ? "a login" : undefined;
}
