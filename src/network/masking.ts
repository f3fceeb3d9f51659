import { Transform } from "node:stream";

/** Overwrites these texts with as many stars, also across chunks, so that a stated length stays true. */
export function masking(texts: string[]): Transform {
  const needles = [...new Set(texts)].map((text) => Buffer.from(text));
  let held = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const bytes = Buffer.concat([held, chunk]);
      for (const needle of needles) {
        for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + needle.length))
          bytes.fill("*", at, at + needle.length);
      }
      const ready = bytes.length - Math.max(0, ...needles.map((needle) => overlap(bytes, needle)));
      held = bytes.subarray(ready);
      done(null, bytes.subarray(0, ready));
    },
    flush: (done) => done(null, held),
  });
}

/** The length of the longest end of `bytes` with which `needle` begins. Only that must wait for the next chunk. */
function overlap(bytes: Buffer, needle: Buffer): number {
  for (let length = Math.min(bytes.length, needle.length - 1); length > 0; length--) {
    if (needle.compare(bytes, bytes.length - length, bytes.length, 0, length) === 0) return length;
  }
  return 0;
}
