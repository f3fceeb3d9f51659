// What an edit changes, for people. It is made on the event loop, so its size and its time are bounded.
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { count, formatBytes } from "../core/text.js";
import { decodeText } from "./text-file.js";

const MAX_COMPARED_BYTES = 1024 * 1024;
const MAX_DIFF_CHARS = 64_000;
const MAX_SEARCH_MS = 200;

export interface EditDiff {
  /** Where it is not whole, its last line starts with a backslash and says so. */
  text: string;
  isWhole: boolean;
}

/** A missing content stands for a file that does not exist. */
export async function diffOf(path: string, before?: Buffer, after?: Buffer): Promise<EditDiff> {
  const names = { oldFileName: before ? `a/${path}` : "/dev/null", newFileName: after ? `b/${path}` : "/dev/null" };
  const format = (hunks: StructuredPatchHunk[]) =>
    formatPatch({ ...names, oldHeader: undefined, newHeader: undefined, hunks }, FILE_HEADERS_ONLY);
  const partial = (start: string, why: string) => ({ text: `${start}\\ ${why}\n`, isWhole: false });
  const head = `--- ${quoted(names.oldFileName)}\n+++ ${quoted(names.newFileName)}\n`;

  if (Math.max(before?.length ?? 0, after?.length ?? 0) > MAX_COMPARED_BYTES)
    return partial(head, `The change is not shown: the file has more than ${formatBytes(MAX_COMPARED_BYTES)}.`);
  const [from, to] = await Promise.all([textIn(path, before), textIn(path, after)]);
  if (from === undefined || to === undefined) return partial(head, "The change is not shown: the file is not text.");

  const found = from && to && structuredPatch("", "", from, to, "", "", { context: 3, timeout: MAX_SEARCH_MS });
  const hunks = found ? found.hunks : replacingAll(from, to);
  const text = hunks.length > 0 ? format(hunks) : head;
  if (text.length <= MAX_DIFF_CHARS) return { text, isWhole: true };
  // Between lines, because half of a key could no longer be masked.
  const end = text.lastIndexOf("\n", MAX_DIFF_CHARS) + 1;
  const left = text.slice(end).split("\n").length - 1;
  return partial(text.slice(0, end), `The diff is cut here, with ${count(left, "line")} left out.`);
}

const quoted = (name: string) => (/["\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);

const textIn = async (path: string, content?: Buffer) =>
  content ? (await decodeText(path, content).catch(() => undefined))?.text : "";

/** True of any two texts, though not always the shortest. */
function replacingAll(from: string, to: string): StructuredPatchHunk[] {
  const [removed = [], added = []] = [from, to].map((text) => (text ? text.replace(/\n$/, "").split("\n") : []));
  const signed = (sign: string, lines: string[], text: string) =>
    lines.map((line) => sign + line).concat(text && !text.endsWith("\n") ? "\\ No newline at end of file" : []);
  const lines = signed("-", removed, from).concat(signed("+", added, to));
  if (lines.length === 0) return [];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }];
}
