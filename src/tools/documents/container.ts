/** `compound` is the container of Office before 2007, and of today's files once they have a password. */
export type Container = "pdf" | "zip" | "compound";

export function containerOf(bytes: Buffer): Container | undefined {
  const start = bytes.toString("latin1", 0, 1024);
  if (start.startsWith("PK\x03\x04")) return "zip";
  if (start.startsWith("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")) return "compound";
  // Readers take a PDF with something before its header, but a text that only mentions the header is none.
  const endsAsPdf = /startxref\s+\d+\s+%%EOF\s*$/.test(bytes.subarray(-64).toString("latin1"));
  return /^\s*%PDF-\d/.test(start) || (start.includes("%PDF-") && endsAsPdf) ? "pdf" : undefined;
}
