import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { Refusal } from "../../core/errors.js";
import { decodeText } from "../text-file.js";

/** A data file as UTF-8 with no mark. It stays bytes, because a large file is never made into one string. */
export async function toUtf8(bytes: Buffer, given?: string): Promise<{ utf8: Buffer; notes: string[] }> {
  if (given) {
    if (iconv.encodingExists(given)) return { utf8: Buffer.from(iconv.decode(bytes, given)), notes: [] };
    throw new Refusal("invalid", `There is no encoding "${given}". Give one such as gbk, big5 or windows-1252.`);
  }
  const start = bytes.subarray(0, 1024);
  // Some exports leave a NUL here and there. UTF-16 has many.
  if (isUtf8(bytes) && start.filter((byte) => byte === 0).length <= start.length / 20)
    return { utf8: bytes.subarray(start.toString().startsWith("\ufeff") ? 3 : 0), notes: [] };
  const { text, encoding } = await decodeText("It", bytes);
  const isGuess = !encoding.startsWith("utf");
  const notes = isGuess ? [`Its encoding was taken to be ${encoding}; if the text looks wrong, set "encoding".`] : [];
  return { utf8: Buffer.from(text), notes };
}

/** With one kind of line end, and without the code fence that a copy from a chat has. Every line keeps its number. */
export function plainLines(utf8: Buffer): string {
  const text = utf8.toString().replace(/\r\n?/g, "\n");
  return /^\s*```/.test(text) ? text.replace(/^```.*$/gm, "") : text;
}
