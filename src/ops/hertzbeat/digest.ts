// Rows go to a CSV file for `sql` and `chart`, and the model reads a little of them.
import { sha256 } from "../../computer/hash.js";
import { count, oneLine, sliceText } from "../../core/text.js";
import { keyOf } from "../../tools/data/catalog.js";
import { toCsv } from "../../tools/data/output.js";
import type { Observation, ToolContext } from "../../tools/tool.js";
import type { Api } from "./api.js";

const MAX_LINES = 30;

export type Row = Record<string, string | number | null | undefined>;

export const timeOf = (ms: number | null | undefined) =>
  ms ? new Date(ms).toISOString().replace(/\.\d+Z$/, "Z") : undefined;

export const numberOf = (text: string) => (text.trim() && Number.isFinite(Number(text)) ? Number(text) : undefined);

/** Each stays one line, so that a server's text cannot pass for another entry. */
export function bullets(lines: string[], max = MAX_LINES): string {
  const more = lines.length > max ? [`and ${lines.length - max} more, in the file`] : [];
  return [...lines.slice(0, max), ...more].map((line) => `- ${oneLine(line, 700)}`).join("\n");
}

/**
 * Calls that differ in `about` have files of their own. Rows have the keys of the first. With none, an earlier call's
 * file goes, or `sql` would show it as today's.
 */
export async function withTable(
  { machine }: ToolContext,
  { connection, isOneOfSeveral }: Api,
  about: (string | undefined)[],
  rows: Row[],
  describe: (table: string) => (string | false | undefined)[],
): Promise<Observation> {
  const words = [...about, isOneOfSeveral && connection.server.name].filter(Boolean).join(" ");
  const key = keyOf(words);
  const table = key.length > 60 ? `${sliceText(key, 0, 52)}_${sha256(words).slice(0, 6)}` : key;
  const lines = describe(table).filter(Boolean);
  if (rows.length === 0) {
    const isOutdated = (await machine.workspace.stat(`${table}.csv`))?.isFolder === false;
    if (!isOutdated) return { text: lines.join("\n") };
    await machine.workspace.remove(`${table}.csv`);
    return { text: [...lines, `${table}.csv was out of date, and is removed.`].join("\n"), wroteFiles: true };
  }
  const names = Object.keys(rows[0] ?? {});
  const csv = toCsv({
    ...{ isCut: false, notes: [], paths: [] },
    columns: names.map((name) => ({ name, kind: "text" })),
    rows: rows.map((row) => names.map((name) => String(row[name] ?? ""))),
  });
  await machine.workspace.write(`${table}.csv`, csv);
  const saved = `${count(rows.length, "row")} in ${table}.csv, the table ${table} for sql: ${names.join(", ")}.`;
  return { text: [...lines, saved].join("\n"), wroteFiles: true };
}
