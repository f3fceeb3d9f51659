// Which encoding a response is in. What it declares is often wrong, so a declaration counts only if the bytes bear it out.
import { isAscii } from "node:buffer";
import { analyse } from "chardet";
import iconv from "iconv-lite";
import { decodeText } from "../text-file.js";

const DECLARED_IN_TEXT = /<meta[^>]{0,200}?charset\s*=\s*["']?\s*([\w-]+)|<\?xml[^>]{0,100}?encoding=["']([\w-]+)/i;
const MULTI_BYTE = /^(gb|big5|shift_jis|euc-)/;
/** What servers claim when nobody told them anything. */
const SERVERS_DEFAULT = "windows-1252";
const SAMPLE_BYTES = 64 * 1024;

/** `undefined` where the bytes are not text. */
export async function decodePage(bytes: Buffer, contentType: string): Promise<string | undefined> {
  const start = bytes.toString("latin1", 0, SAMPLE_BYTES);
  const [, inMeta, inXml] = DECLARED_IN_TEXT.exec(start) ?? [];
  const declared = [/charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1], inMeta ?? inXml].flatMap(
    (label) => nameOf(label) ?? [],
  );
  const undeclared = () =>
    decodeText("", bytes).then(
      ({ text }) => text,
      () => undefined,
    );
  // UTF-16, or no text at all. A stray NUL is neither.
  if (/^(\xff\xfe|\xfe\xff)/.test(start) || start.split("\0").length > Math.max(2, start.length / 1000))
    return undeclared();
  if (isAscii(bytes) && declared.includes("iso-2022-jp")) return new TextDecoder("iso-2022-jp").decode(bytes);

  // Text in another encoding is almost never valid UTF-8.
  const asUtf8 = soundText(bytes, "utf-8");
  if (asUtf8 !== undefined) return asUtf8;
  const guesses = analyse(sampleOf(bytes));
  const confidenceIn = (name: string) => guesses.find((each) => nameOf(each.name) === name)?.confidence ?? 0;
  const sure = guesses
    .map(({ name }) => nameOf(name) ?? "")
    .find((name) => MULTI_BYTE.test(name) && confidenceIn(name) >= 80);
  const credible = declared.filter((name) => name !== SERVERS_DEFAULT && (!sure || confidenceIn(name) >= 40));
  for (const name of [...credible, ...(sure ? [sure] : []), ...declared]) {
    const text = soundText(bytes, name);
    if (text !== undefined) return text;
  }
  return (await undeclared()) ?? (/^text\//i.test(contentType) ? bytes.toString() : undefined);
}

/** The stretches beyond ASCII, without the markup that would drown them. */
function sampleOf(bytes: Buffer): Buffer {
  const stretches = bytes.toString("latin1").match(/[\x80-\xff][^\n<>]*/g) ?? [];
  return Buffer.from(stretches.join(" ").slice(0, SAMPLE_BYTES), "latin1");
}

/** The name that browsers give a label. To them, GB2312 means all of GB18030. */
function nameOf(label: string | undefined): string | undefined {
  try {
    return label && new TextDecoder(label).encoding.replace("gbk", "gb18030").replace(/^utf-16.*/, "utf-8");
  } catch {
    return undefined;
  }
}

/** The text, unless too much of it is broken. Real pages have a few broken characters, where a title was cut short. */
function soundText(bytes: Buffer, name: string): string | undefined {
  if (!iconv.encodingExists(name)) return undefined;
  const text = iconv.decode(bytes, name).replaceAll("\0", "");
  const beyondAscii = text.replace(/\p{ASCII}+/gu, "");
  const broken = beyondAscii.length - beyondAscii.replaceAll("\ufffd", "").length;
  return broken <= beyondAscii.length / 10 ? text : undefined;
}
