// Text that a model reads in parts. Its copy is in the workspace, where it outlives the worker and commands can search it.
import type { Workspace } from "../computer/workspace.js";

const MAX_COPY_BYTES = 48 * 1024 * 1024;
const BREAKS = ["\n", "。", ". ", " "];

export const keptText = (workspace: Workspace, path: string) =>
  workspace.read(path, MAX_COPY_BYTES).then(String, () => undefined);

/** Whether it worked. Without the copy, the text is only made again. */
export const keepText = (workspace: Workspace, path: string, text: string) =>
  workspace.write(path, text).then(
    () => true,
    () => false,
  );

/** Parts of at most `size` characters that join to the whole. They end at a line, a sentence or a word where they can. */
export function splitText(text: string, size: number): string[] {
  const parts: string[] = [];
  let at = 0;
  while (text.length - at > size) {
    const most = text.slice(at, at + size);
    const end = BREAKS.map((mark) => most.lastIndexOf(mark) + mark.length).find((each) => each > size / 2);
    const length = end ?? (/[\ud800-\udbff]$/.test(most) ? size - 1 : size);
    parts.push(most.slice(0, length));
    at += length;
  }
  return [...parts, text.slice(at)];
}
