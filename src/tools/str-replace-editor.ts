import { z } from "zod";
import { sha256 } from "../computer/hash.js";
import type { Workspace } from "../computer/workspace.js";
import { Refusal } from "../core/errors.js";
import { MAX_IMAGE_BYTES, mediaTypeOf, TOO_LARGE_TO_SHOW } from "../core/images.js";
import { clip, count, formatBytes } from "../core/text.js";
import { documentText, isDocument, MAX_DOCUMENT_BYTES } from "./documents/index.js";
import { type Edit, EditLog, MAX_FILE_BYTES } from "./edit-log.js";
import { keepText, keptText, splitText } from "./long-text.js";
import { type Edited, insertAfter, linesOf, replaceAll, replaceOnce } from "./text-edits.js";
import { decodeText, type TextFile } from "./text-file.js";
import { defineTool, type Observation, type ToolContext } from "./tool.js";

const CONTEXT_LINES = 3;
const SNIPPET_CHARS = 3000;
const MAX_LINE_CHARS = 2000;
/** A document's paragraphs are wrapped, so that none is cut even in the smallest result. */
const DOCUMENT_LINE_CHARS = 700;
const MAX_LISTED = 300;
const ONLY_VIEWED = "[view changed nothing. To write, use the command create or str_replace.]";

const schema = z.object({
  command: z.enum(["view", "create", "str_replace", "insert", "undo_edit"]),
  path: z.string().min(1),
  file_text: z.string().optional().describe("create: the whole file"),
  old_str: z.string().min(1).optional().describe("str_replace: text that occurs exactly once"),
  new_str: z.string().optional().describe("str_replace, insert: the new text"),
  replace_all: z.boolean().optional().describe("str_replace: wherever old_str occurs"),
  insert_line: z.int().nonnegative().optional().describe("insert: after this line; 0 is the top"),
  view_range: z.array(z.int()).length(2).optional().describe("view: [first, last] line; -1 is the end"),
});
type Args = z.output<typeof schema>;

export const strReplaceEditor = defineTool({
  name: "str_replace_editor",
  description:
    "View a text file, a PDF, docx, xlsx or pptx, an image or a folder, or create and edit text files in the workspace.",
  schema,
  replay: "attach",
  effect: ({ command }) => (command === "view" ? "read" : "edit"),
  headline: ({ command, path }) => `${command} ${path}`,
  subject: ({ path }) => path,
  // Models fill the arguments that a command does not use with empty values.
  normalize: (args) => ({
    ...args,
    old_str: args.old_str || undefined,
    view_range: String(args.view_range ?? "") ? args.view_range : undefined,
  }),
  async preview(args, context) {
    if (args.command === "view") return {};
    const log = new EditLog(context);
    // An edit that would fail says why only once it is approved, because its error may quote the file.
    return { diff: await log.preview(args.path, (current) => edit(log, args, current)).catch(() => undefined) };
  },
  async run(args, context) {
    if (args.command === "view") {
      const seen = await view(context, args);
      return args.new_str || args.file_text ? { ...seen, text: `${seen.text}\n${ONLY_VIEWED}` } : seen;
    }
    const log = new EditLog(context);
    return log.apply(args.path, (current) => edit(log, args, current));
  },
});

async function edit(log: EditLog, args: Args, current: Buffer | undefined): Promise<Edit> {
  const { command, path } = args;
  if (command === "undo_edit") return log.undo(path, current);
  const needed = <K extends keyof Args>(name: K): NonNullable<Args[K]> => {
    const value = args[name];
    if (value === undefined) throw new Refusal("invalid", `${command} needs ${name}.`);
    return value;
  };
  if (current ? isDocument(current) : /\.(docx|xlsx|pptx)$/i.test(path))
    throw new Refusal(
      "invalid",
      `${path} is a document or an archive, and cannot be written as text. Use python_execute.`,
    );
  if (command === "create") {
    const content = Buffer.from(needed("file_text"));
    return { content, report: `${current ? "Replaced" : "Created"} ${path} (${formatBytes(content.length)}).` };
  }
  if (!current)
    throw new Refusal(
      "not_found",
      `There is no file ${JSON.stringify(path)} in the workspace. To make it, use create, with file_text.`,
    );
  const file = await decodeText(path, current);
  if (command === "str_replace" && args.replace_all) {
    const { places, ...edited } = replaceAll(file, needed("old_str"), args.new_str ?? "");
    const report = `Edited ${path} in ${count(places, "place")}. The first:\n${snippet(file, edited)}`;
    return { content: file.encode(edited.text), report };
  }
  const edited =
    command === "insert"
      ? insertAfter(file, needed("insert_line"), needed("new_str"))
      : replaceOnce(file, needed("old_str"), args.new_str ?? "");
  return { content: file.encode(edited.text), report: `Edited ${path}:\n${snippet(file, edited)}` };
}

function snippet({ eol }: TextFile, { text, lines: [first, last] }: Edited): string {
  return numbered(linesOf({ text, eol }), Math.max(1, first - CONTEXT_LINES), last + CONTEXT_LINES, SNIPPET_CHARS);
}

async function view(context: ToolContext, args: Args): Promise<Observation> {
  const { machine, maxChars } = context;
  const { path } = args;
  const { isFolder, size = 0 } = (await machine.workspace.stat(path)) ?? {};
  if (isFolder) return { text: await listFolder(machine.workspace, path) };
  const tooLarge = new Refusal(
    "too_large",
    `${path} has ${formatBytes(size)}, over the limit of ${formatBytes(MAX_FILE_BYTES)} for text and ${formatBytes(MAX_DOCUMENT_BYTES)} for a document. Use bash or python_execute to read a part.`,
  );
  if (size > MAX_DOCUMENT_BYTES) throw tooLarge;
  const bytes = await machine.workspace.read(path, MAX_DOCUMENT_BYTES);
  if (isDocument(bytes)) return { text: await viewDocument(context, args, bytes) };
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge;
  const mediaType = mediaTypeOf(bytes);
  if (!mediaType) return { text: viewLines(linesOf(await decodeText(path, bytes)), args, maxChars) };
  if (bytes.length > MAX_IMAGE_BYTES) throw new Refusal("too_large", `The image ${path} ${TOO_LARGE_TO_SHOW}.`);
  return { text: `${path} is an image (${formatBytes(bytes.length)}).`, images: [{ name: path, mediaType, bytes }] };
}

/** A long document's text is kept under the hash of its bytes, so that it is parsed once and can be searched. */
async function viewDocument({ machine: { workspace }, maxChars, signal }: ToolContext, args: Args, bytes: Buffer) {
  const copy = `.tenax/documents/${sha256(bytes).slice(0, 16)}.md`;
  const kept = await keptText(workspace, copy);
  const text = kept ?? wrapped(await documentText(args.path, bytes, signal));
  const isKept = kept !== undefined || (text.length > maxChars / 2 && (await keepText(workspace, copy, text)));
  const note = isKept ? `[To search this text, use grep -n on ${copy}]\n` : "";
  return note + viewLines(linesOf({ text, eol: "\n" }), args, maxChars - note.length);
}

const wrapped = (text: string) =>
  text
    .split("\n")
    .flatMap((line) => splitText(line, DOCUMENT_LINE_CHARS))
    .join("\n");

function viewLines(lines: string[], { path, view_range }: Args, maxChars: number): string {
  if (lines.length === 0) return `${path} is empty.`;
  const [first = 1, given = -1] = view_range ?? [];
  // [0, 0] is what models send for a range that they do not mean to give.
  const last = given === 0 && first <= 0 ? -1 : given;
  if (first > lines.length || (last !== -1 && last < Math.max(first, 1))) {
    throw new Refusal(
      "invalid",
      `view_range [${first}, ${last}] holds no line: ${path} has ${count(lines.length, "line")}.`,
    );
  }
  return numbered(lines, Math.max(first, 1), last === -1 ? lines.length : last, maxChars);
}

/** As many of the lines as fit in a result, and where to go on. */
function numbered(lines: string[], first: number, last: number, maxChars: number): string {
  const shown: string[] = [];
  let size = 0;
  for (let number = first; number <= Math.min(last, lines.length); number++) {
    const room = first === last ? maxChars - 300 : Math.min(MAX_LINE_CHARS, maxChars / 2);
    const line = `${number}\t${clip(lines[number - 1] ?? "", room)}`;
    size += line.length + 1;
    if (size > maxChars - 200)
      return `${shown.join("\n")}\n[The file has ${lines.length} lines. Go on with view_range [${number}, ${last}].]`;
    shown.push(line);
  }
  return shown.join("\n");
}

async function listFolder(workspace: Workspace, path: string): Promise<string> {
  const lines: string[] = [];
  for await (const entry of workspace.walk(path, 2)) {
    if (lines.length === MAX_LISTED) return `${lines.sort().join("\n")}\n[More are not shown.]`;
    lines.push(entry.isFolder ? `${entry.path}/` : `${entry.path} (${formatBytes(entry.size)})`);
  }
  return lines.sort().join("\n") || "The folder is empty.";
}
