/** Reads until the body ends or passes the limit, which may depend on how it begins. Then it hangs up. */
export async function readBody(
  body: AsyncIterable<Uint8Array> | Uint8Array[],
  limitFor: (start: Buffer) => number,
): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let start = Buffer.alloc(0);
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (start.length < 1024) start = Buffer.concat([start, chunk]);
    if (size > limitFor(start)) return { bytes: Buffer.concat(chunks), isWhole: false };
  }
  return { bytes: Buffer.concat(chunks), isWhole: true };
}
