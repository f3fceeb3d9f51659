// `tenax knowledge`.
import { relative, resolve } from "node:path";
import type { KnowledgeClient } from "../client/knowledge.js";
import type { TenaxClient } from "../client.js";
import { quote } from "../computer/shell.js";
import { DEFAULT_COLLECTION, isAmong } from "../core/agents.js";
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
import { isUnder, syncFiles, type Vanished, vanishedAmong } from "./knowledge-sync.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

const MAX_SKIPPED_SHOWN = 20;
const MAX_VANISHED_SHOWN = 10;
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
  await withClient(settings, async (client) => {
    const { knowledge } = client;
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
    const warnings = await warningsOn(client, await knowledge.list(), collection);
    if (json) printJson({ ...report, ...warnings, index });
    else print(`${counts.join(", ") || "There are no documents there"}.`);
    sayIfPending(index);
    sayWarnings(warnings);
    if (failed.length > 0) code = EXIT.failed;
  });
  return code;
}

interface Warnings {
  vanished: Vanished[];
  /** Collections that no profile sees. */
  unseen: string[];
}

/** `only`: the one collection to ask the profiles about. */
async function warningsOn(client: TenaxClient, documents: DocumentInfo[], only?: string): Promise<Warnings> {
  const patterns = (await client.listAgents()).agents.flatMap(({ knowledge }) => knowledge);
  const names = [...new Set(documents.map(({ collection }) => collection))];
  const unseen = names.filter((name) => name === (only ?? name) && !isAmong(patterns, name));
  return { vanished: await vanishedAmong(documents), unseen };
}

function sayWarnings({ vanished, unseen }: Warnings): void {
  if (vanished.length > 0)
    say("Tasks still get documents whose files are not on this machine. If those were moved or deleted, run:");
  for (const { path, documents } of vanished.slice(0, MAX_VANISHED_SHOWN))
    say(`  tenax knowledge rm ${line(quote(path))}  # ${count(documents, "document")}`);
  if (vanished.length > MAX_VANISHED_SHOWN)
    say(`  and ${vanished.length - MAX_VANISHED_SHOWN} more; --json names them all`);
  for (const name of unseen.map(line))
    say(
      `No profile sees the collection ${name}, so no task gets it. Put \`knowledge: [${DEFAULT_COLLECTION}, ${name}]\` in a profile's front matter; \`tenax agents\` lists the profiles.`,
    );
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

function describeResult({ title, headings, text, source, collection, documentId }: SearchResult): string {
  return [
    colors.bold(line(trailOf(title, headings))),
    colors.dim([documentId, line(collection), source ? shown(source) : []].flat().join("  ")),
    printable(clip(text, PASSAGE_CHARS)).replace(/^(?=.)/gm, "  "),
  ].join("\n");
}

export function list(settings: Settings, { json, collection }: Options): Promise<number> {
  return withClient(settings, async (client) => {
    const { knowledge } = client;
    const place = ({ collection, source, title }: DocumentInfo) => `${collection} ${source ?? title}`;
    const documents = (await knowledge.list(collection)).sort((a, b) => place(a).localeCompare(place(b)));
    const index = await knowledge.status();
    const warnings = await warningsOn(client, documents);
    const where = collection ? ` in the collection ${line(collection)}` : "";
    if (json) printJson({ documents, ...warnings, index });
    else if (documents.length === 0) say(`No documents${where}. Add some with \`tenax knowledge add PATH\`.`);
    else print(documents.map(describeDocument).join("\n"));
    sayIfPending(index);
    sayWarnings(warnings);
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
