// `tenax knowledge`.
import { relative, resolve } from "node:path";
import type { KnowledgeClient } from "../client/knowledge.js";
import { DEFAULT_COLLECTION } from "../core/agents.js";
import { Refusal } from "../core/errors.js";
import {
  COLLECTION_NAME,
  COLLECTION_RULE,
  type DocumentInfo,
  type IndexStatus,
  type SearchResult,
  type SearchWay,
  trailOf,
} from "../core/knowledge.js";
import { clip, count, oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { EXIT } from "./exit.js";
import { isUnder, syncFiles } from "./knowledge-sync.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

const MAX_SKIPPED_SHOWN = 20;
const PASSAGE_CHARS = 700;

interface Options {
  json?: boolean;
  collection?: string;
}

const line = (text: string) => printable(text).replaceAll("\n", "\\n");
const shown = (path: string) => line((isUnder(process.cwd(), path) && relative(process.cwd(), path)) || path);

export async function add(
  settings: Settings,
  paths: string[],
  { json, collection = DEFAULT_COLLECTION, wait }: Options & { wait: boolean },
): Promise<number> {
  if (!COLLECTION_NAME.test(collection)) throw new Refusal("invalid", `A collection's name ${COLLECTION_RULE}.`);
  if (paths.includes("")) throw new Refusal("invalid", "A path is empty. Name a file or a folder.");
  let code: number = EXIT.ok;
  await withClient(settings, async ({ knowledge }) => {
    const report = await syncFiles(knowledge, paths, collection, (change, path) =>
      say(`${change.padEnd(8)}${shown(path)}`),
    );
    const { skipped, failed } = report;
    for (const path of skipped.slice(0, MAX_SKIPPED_SHOWN)) say(`skipped ${shown(path)}`);
    if (skipped.length > MAX_SKIPPED_SHOWN)
      say(`skipped ${skipped.length - MAX_SKIPPED_SHOWN} more; --json names them all`);
    if (skipped.length > 0)
      say("A folder gives its Markdown, text, PDF, Word and HTML files. Name another file to add it.");
    for (const { path, cause } of failed) say(`failed  ${shown(path)}: ${line(cause)}`);
    const index = wait ? await embedAll(knowledge) : await knowledge.status();
    const counts = Object.entries(report).flatMap(([what, { length }]) => (length > 0 ? `${length} ${what}` : []));
    if (json) printJson({ ...report, index });
    else print(`${counts.join(", ") || "There are no documents there"}.`);
    sayIfPending(index);
    if (failed.length > 0) code = EXIT.failed;
  });
  return code;
}

async function embedAll(knowledge: KnowledgeClient): Promise<IndexStatus> {
  let status = await knowledge.status();
  if (status.pending > 0) say(`Embedding ${count(status.pending, "passage")} with ${line(status.model ?? "")}.`);
  for (let lastSaid = Date.now(); status.pending > 0; ) {
    status = await knowledge.embed();
    if (status.problem) break;
    if (status.pending === 0 || Date.now() - lastSaid < 5000) continue;
    lastSaid = Date.now();
    say(`${status.pending} to go.`);
  }
  return status;
}

function sayIfPending({ pending, problem }: IndexStatus): void {
  if (problem) say(`Embedding is held up: ${line(problem)}`);
  if (pending > 0)
    say(
      `Only full text can find ${count(pending, "passage")}, until a server or the next \`add\` has done the embedding.`,
    );
}

export function search(
  settings: Settings,
  q: string,
  { json, collection, limit, by }: Options & { limit: string; by?: SearchWay },
): Promise<number> {
  return withClient(settings, async ({ knowledge }) => {
    const found = await knowledge.search({ q, collection, by, limit: Number(limit) });
    if (json) printJson(found);
    else if (found.results.length === 0) say("Nothing matches.");
    else print(found.results.map(describeResult).join("\n\n"));
    for (const notice of found.notices) say(line(notice));
  });
}

function describeResult({ title, headings, text, source, documentId }: SearchResult): string {
  return [
    colors.bold(line(trailOf(title, headings))),
    colors.dim([documentId, source ? shown(source) : []].flat().join("  ")),
    printable(clip(text, PASSAGE_CHARS)).replace(/^(?=.)/gm, "  "),
  ].join("\n");
}

export function list(settings: Settings, { json, collection }: Options): Promise<number> {
  return withClient(settings, async ({ knowledge }) => {
    const place = ({ collection, source, title }: DocumentInfo) => `${collection} ${source ?? title}`;
    const documents = (await knowledge.list(collection)).sort((a, b) => place(a).localeCompare(place(b)));
    const index = await knowledge.status();
    if (json) printJson({ documents, index });
    else if (documents.length === 0) say("No documents. Add some with `tenax knowledge add PATH`.");
    else print(documents.map(describeDocument).join("\n"));
    sayIfPending(index);
  });
}

function describeDocument({ id, collection, title, source, passages }: DocumentInfo): string {
  const facts = [count(passages, "passage"), source ? shown(source) : []].flat().join(", ");
  return `${id}  ${collection}  ${line(oneLine(title, 80))}  ${colors.dim(facts)}`;
}

export function remove(settings: Settings, names: string[], { json, collection }: Options): Promise<number> {
  return withClient(settings, async ({ knowledge }) => {
    const documents = await knowledge.list(collection);
    const removed = [...new Set(names.flatMap((name) => named(documents, name)))];
    for (const { id, title } of removed) {
      await knowledge.remove(id);
      say(`Removed ${id}  ${line(oneLine(title, 80))}`);
    }
    if (json) printJson({ removed });
  });
}

function named(documents: DocumentInfo[], name: string): DocumentInfo[] {
  const found = documents.filter(
    ({ id, source }) => id === name || source === name || (name && isUnder(resolve(name), source)),
  );
  if (found.length > 0) return found;
  const titled = documents.filter(({ title }) => title === name);
  if (titled.length === 1) return titled;
  const fault =
    titled.length > 1 ? `${titled.length} documents have the title` : "No document has the id, title or path";
  throw new Refusal("invalid", `${fault} ${JSON.stringify(name)}, so nothing was removed. See \`tenax knowledge ls\`.`);
}
