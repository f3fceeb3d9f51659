// Makes the knowledge agree with files and folders.
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import type { KnowledgeClient } from "../client/knowledge.js";
import { ApiError } from "../client.js";
import { sha256 } from "../computer/hash.js";
import { codeOf, messageOf, Refusal } from "../core/errors.js";
import type { DocumentInfo } from "../core/knowledge.js";
import { formatBytes } from "../core/text.js";
import { MAX_DOCUMENT_BYTES } from "../tools/documents/index.js";

/** An old Word file is sent too, to be told how to convert it. */
const DOCUMENT = /\.(md|markdown|mdx|txt|text|rst|adoc|pdf|docx?|pptx|x?html?)$|^readme$/i;
/** Hidden files, packages, and the locks that Office leaves beside an open file. */
const NOT_A_PERSONS = /^(\.|~\$|node_modules$|__MACOSX$)/;
const CAUSES: Record<string, string> = {
  ENOENT: "There is no such file or folder.",
  EACCES: "You may not read it.",
  ELOOP: "It is a link that leads to itself.",
};

export interface SyncReport {
  added: string[];
  updated: string[];
  unchanged: string[];
  removed: string[];
  /** Files in a folder that are of another kind. */
  skipped: string[];
  failed: { path: string; cause: string }[];
}

export const isUnder = (path: string, source = "") => source === path || source.startsWith(join(path, sep));

export async function syncFiles(
  client: KnowledgeClient,
  given: string[],
  collection: string,
  onChange: (change: string, path: string) => void,
): Promise<SyncReport> {
  const report: SyncReport = { added: [], updated: [], unchanged: [], removed: [], skipped: [], failed: [] };
  const fail = (path: string, error: unknown) =>
    void report.failed.push({ path, cause: CAUSES[codeOf(error) ?? ""] ?? messageOf(error) });
  const stored = new Map((await client.list(collection)).map((document) => [document.source, document]));
  const visited = new Set<string>();

  async function visit(path: string, isNamed: boolean): Promise<void> {
    const [facts, real] = [await stat(path), await realpath(path)];
    // Links may lead in a circle, or to what is there already.
    if (visited.size === visited.add(facts.isDirectory() ? real : path).size) return;
    if (facts.isDirectory()) {
      for (const name of (await readdir(path)).filter((each) => !NOT_A_PERSONS.test(each)).sort())
        await attempt(join(path, name), false);
      return;
    }
    if (!isNamed && !stored.has(path) && !DOCUMENT.test(basename(path))) return void report.skipped.push(path);
    if (!facts.isFile()) throw new Refusal("invalid", "It is not an ordinary file.");
    if (facts.size > MAX_DOCUMENT_BYTES)
      throw new Refusal("too_large", `It is over the limit of ${formatBytes(MAX_DOCUMENT_BYTES)} for a document.`);
    const bytes = await readFile(path);
    const isSame = stored.get(path)?.hash === sha256(bytes);
    const change = isSame ? "unchanged" : (await client.addFile({ source: path, collection }, bytes)).change;
    report[change].push(path);
    if (change !== "unchanged") onChange(change, path);
  }

  /** A fault of the file's is noted. One of the server's, or of the way to it, ends the run. */
  const attempt = (path: string, isNamed: boolean) =>
    visit(path, isNamed).catch((error) => {
      const isFiles =
        error instanceof ApiError ? [400, 413].includes(error.status) : error instanceof Refusal || codeOf(error);
      if (!isFiles) throw error;
      fail(path, error);
    });

  const roots = given.map((path) => resolve(path));
  for (const root of roots) await attempt(root, true);

  // What could not be read may only be out of reach, as on a disk that is not mounted.
  for (const { id, source } of stored.values()) {
    if (!source || visited.has(source) || !roots.some((root) => isUnder(root, source))) continue;
    if (report.failed.some(({ path }) => isUnder(path, source)) || !(await isGone(source))) continue;
    await client.remove(id);
    report.removed.push(source);
    onChange("removed", source);
  }
  return report;
}

export interface Vanished {
  /** A file, or the highest folder that is gone with it. */
  path: string;
  documents: number;
}

/** The sources that this machine does not have. Another may have them. */
export async function vanishedAmong(documents: DocumentInfo[]): Promise<Vanished[]> {
  const isMissing = (path: string) => stat(path).then(() => false, saysMissing);
  const counts = new Map<string, number>();
  for (const { source } of documents) {
    if (!source || !isAbsolute(source) || !(await isMissing(source))) continue;
    let path = source;
    while (dirname(path) !== path && (await isMissing(dirname(path)))) path = dirname(path);
    counts.set(path, (counts.get(path) ?? 0) + 1);
  }
  return Array.from(counts, ([path, documents]) => ({ path, documents }));
}

const saysMissing = (error: unknown) => ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "");

const isGone = (path: string) => stat(path).then((facts) => facts.isDirectory(), saysMissing);
