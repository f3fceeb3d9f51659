const SAMPLE_BYTES = 1024;

/** The label for a `TextDecoder` that reads these bytes, which may end in mid-character. `undefined` if they are no text. */
export function encodingOf(bytes: Uint8Array): string | undefined {
  const wide = utf16Of(bytes);
  if (wide) return wide;
  // Text may have a stray NUL.
  if (bytes.subarray(0, 8 * SAMPLE_BYTES).filter((byte) => byte === 0).length > 2) return undefined;
  // A log that was cut or joined has a few broken characters. Text in another encoding has little else.
  if (shareOf(/\ufffd/g, bytes, "utf-8") <= 0.1) return "utf-8";
  // An accented letter and the letter after it also make a Chinese character, but one that stands alone in a word.
  const isChinese =
    shareOf(/\ufffd/g, bytes, "gb18030") <= 0.02 &&
    shareOf(/(?<=[a-z])\P{ASCII}(?!\P{ASCII})|(?<!\P{ASCII})\P{ASCII}(?=[a-z])/giu, bytes, "gb18030") < 0.5;
  return isChinese ? "gb18030" : "windows-1252";
}

export function decodedText(bytes: Uint8Array): string | undefined {
  const encoding = encodingOf(bytes);
  return encoding && new TextDecoder(encoding).decode(bytes);
}

/** By its mark, or else by the zero in every second byte that mostly Latin text has. */
function utf16Of(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zeros = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zeros(0), zeros(1)];
  if (Math.max(even, odd) <= sample.length / 4 || Math.min(even, odd) > sample.length / 50) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}

/** How much of what is beyond ASCII matches, in the first stretch that has any. */
function shareOf(pattern: RegExp, bytes: Uint8Array, encoding: string): number {
  const first = bytes.findIndex((byte) => byte > 0x7f);
  if (first < 0) return 0;
  const sample = bytes.subarray(Math.max(0, first - 1), first + 32 * SAMPLE_BYTES);
  const text = new TextDecoder(encoding).decode(sample, { stream: true });
  const beyondAscii = text.match(/\P{ASCII}/gu);
  return beyondAscii ? (text.match(pattern)?.length ?? 0) / beyondAscii.length : 1;
}
