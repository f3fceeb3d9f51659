// Documents as text. They are known by their content, because names and servers are often wrong.
import { Refusal } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { runIsolated } from "../isolated.js";
import { containerOf } from "./container.js";
import type { DocumentInput } from "./read.js";

export const MAX_DOCUMENT_BYTES = 50 * 1024 * 1024;
const SECONDS = 120;

/** Whether `documentText` reads these bytes, or can at least say what they are. */
export const isDocument = (bytes: Buffer) => containerOf(bytes) !== undefined;

/** The text of a document, in Markdown. `name` is only for messages. */
export async function documentText(name: string, bytes: Buffer, signal?: AbortSignal): Promise<string> {
  if (bytes.length > MAX_DOCUMENT_BYTES)
    throw new Refusal("too_large", `${name} is over the limit of ${formatBytes(MAX_DOCUMENT_BYTES)} for a document.`);
  const limits = { subject: `Reading ${name}`, seconds: SECONDS, signal };
  return runIsolated<DocumentInput, string>("documents/read.js", { name, bytes }, limits);
}
