// The isolated process that reads one document. Only the reader of its format is loaded.
import { messageOf } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { serveIsolated } from "../serve-isolated.js";
import { containerOf } from "./container.js";
import { OfficeFile } from "./office-file.js";
import { ENCRYPTED, Unreadable } from "./unreadable.js";

export interface DocumentInput {
  name: string;
  bytes: Buffer;
}

const MAX_CHARS = 10_000_000;

/** By the name of the main part's root element. */
const OFFICE_READERS: Record<string, (file: OfficeFile) => Promise<string>> = {
  document: async (file) => (await import("./docx.js")).docxText(file),
  presentation: async (file) => (await import("./pptx.js")).pptxText(file),
  workbook: async (file) => (await import("./xlsx.js")).xlsxText(file),
};

/** By a stream that only such a file has. */
const OLD_FORMATS = { "PowerPoint Document": "ppt", WordDocument: "doc", Workbook: "xls" };

const convertTo = (format: string) => `Convert it first, such as with \`soffice --headless --convert-to ${format}\`.`;

async function textOf(bytes: Buffer): Promise<string> {
  const container = containerOf(bytes);
  if (container === "pdf") return (await import("./pdf.js")).pdfText(bytes);
  if (container === "compound") throw new Unreadable(describeCompound(bytes));
  if (!container) throw new Unreadable("is not a PDF or an Office file.");
  const file = await OfficeFile.open(bytes);
  const reader = OFFICE_READERS[file.main.root.name];
  if (!reader) throw new Unreadable(`is a kind of Office file that cannot be read. ${convertTo("pdf")}`);
  return reader(file);
}

function describeCompound(bytes: Buffer): string {
  // Given the text and its encoding instead, Node 20 can search for ever in bytes that came from another process.
  const has = (stream: string) => bytes.includes(Buffer.from(`${stream}\0`, "utf16le"));
  if (has("EncryptedPackage")) return ENCRYPTED;
  const format = Object.entries(OLD_FORMATS).find(([stream]) => has(stream))?.[1];
  return format
    ? `is in the old .${format} format, which cannot be read. ${convertTo(`${format}x`)}`
    : "is in an old binary format of Microsoft's. Use bash or python_execute to read it.";
}

serveIsolated(async ({ name, bytes }: DocumentInput) => {
  const text = await textOf(bytes).catch((error) => {
    const cause =
      error instanceof Unreadable ? error.message : `is damaged or incomplete (${oneLine(messageOf(error), 200)}).`;
    throw new Error(`${name} ${cause}`);
  });
  if (text.length <= MAX_CHARS) return text;
  throw new Error(`${name} has over ${MAX_CHARS} characters of text. Use python_execute to read a part.`);
});
