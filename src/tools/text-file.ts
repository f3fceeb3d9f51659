// Reads text in the encoding in which it was saved, and writes it back the same way.
import { isUtf8 } from "node:buffer";
import { Refusal } from "../core/errors.js";

export interface TextFile {
  text: string;
  encoding: string;
  /** The line end that most of its lines have. */
  eol: string;
  /** The bytes of new text, with the file's own encoding and byte-order mark. */
  encode(text: string): Buffer;
}

const MARKS: [mark: Buffer, encoding: string][] = [
  [Buffer.from([0xef, 0xbb, 0xbf]), "utf8"],
  [Buffer.from([0xff, 0xfe]), "utf16le"],
  [Buffer.from([0xfe, 0xff]), "utf16be"],
];
const COMMON_CHINESE = /[\xa1-\xf7][\xa1-\xfe]/;
const SAMPLE_BYTES = 32 * 1024;

export async function decodeText(path: string, bytes: Buffer): Promise<TextFile> {
  const [mark = Buffer.alloc(0), marked] = MARKS.find(([each]) => bytes.subarray(0, each.length).equals(each)) ?? [];
  const body = bytes.subarray(mark.length);
  const encoding = marked?.startsWith("utf16")
    ? marked
    : (unmarkedUtf16(body) ?? (isUtf8(body) ? "utf8" : await guess(body)));
  const codec = encoding === "utf8" ? UTF8 : await legacyCodec(encoding);
  const text = codec.decode(body);
  if (text.includes("\0") || !codec.encode(text).equals(body)) {
    throw new Refusal("invalid", `${path} is not a text file. Use bash or python_execute to read it.`);
  }
  return {
    text,
    encoding,
    eol: usualLineEnd(text),
    encode(changed) {
      const encoded = codec.encode(changed);
      if (codec.decode(encoded) === changed) return Buffer.concat([mark, encoded]);
      throw new Refusal(
        "invalid",
        `${path} is saved as ${encoding}, which cannot hold the new text. Convert the file to UTF-8 first.`,
      );
    },
  };
}

const UTF8 = { decode: (bytes: Buffer) => bytes.toString(), encode: (text: string): Buffer => Buffer.from(text) };

async function legacyCodec(encoding: string): Promise<typeof UTF8> {
  const { default: iconv } = await import("iconv-lite");
  return {
    decode: (bytes) => iconv.decode(bytes, encoding, { stripBOM: false }),
    encode: (text) => iconv.encode(text, encoding),
  };
}

/** Mostly Latin text in UTF-16 has a zero in every second byte, and only there. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  const sample = bytes.subarray(0, 1024);
  const zeros = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zeros(0), zeros(1)];
  if (Math.max(even, odd) <= sample.length / 4 || Math.min(even, odd) > sample.length / 50) return undefined;
  return odd > even ? "utf16le" : "utf16be";
}

/** The likeliest encoding that gives the same bytes back, so that a wrong guess still damages nothing. */
async function guess(bytes: Buffer): Promise<string> {
  const [{ analyse }, { default: iconv }] = await Promise.all([import("chardet"), import("iconv-lite")]);
  const from = Math.max(
    0,
    bytes.lastIndexOf(
      "\n",
      bytes.findIndex((byte) => byte > 0x7f),
    ),
  );
  const sample = bytes.subarray(from, from + SAMPLE_BYTES);
  const guesses = analyse(sample).filter(({ name }) => !name.startsWith("UTF"));
  const sure = guesses.filter(({ confidence }) => confidence >= 80);
  // The detector needs more text than a short file has. Paired high bytes are then most often Chinese.
  const pairs = sample.toString("latin1").match(/[\x80-\xff]./gs) ?? [];
  const common = pairs.filter((pair) => COMMON_CHINESE.test(pair));
  // GBK adds rarer characters, which names often have.
  const chinese = common.length > pairs.length * 0.7 ? ["gb18030"] : [];
  const names = [
    ...sure.map(({ name }) => name),
    ...chinese,
    ...guesses.filter(({ confidence }) => confidence >= 40).map(({ name }) => name),
    "windows-1252",
  ];
  const keepsBytes = (name: string) =>
    iconv.encodingExists(name) && iconv.encode(iconv.decode(bytes, name), name).equals(bytes);
  return names.find(keepsBytes) ?? "latin1";
}

function usualLineEnd(text: string): string {
  const crlf = text.split("\r\n").length - 1;
  const lf = text.split("\n").length - 1 - crlf;
  if (crlf > lf) return "\r\n";
  return lf === 0 && text.includes("\r") ? "\r" : "\n";
}
