import { Workspace } from "../../computer/workspace.js";
import { Refusal } from "../../core/errors.js";
import { showResult, toCsv, toJson } from "./output.js";
import type { Source, Tables } from "./source.js";

export interface QueryJob {
  job: "query";
  /** Without one, the tables are listed. */
  query?: string;
  saveAs?: string;
  maxChars: number;
}

/** Rows past those shown are only counted. */
const MAX_COUNTED_ROWS = 10_000;
const MAX_SAVED_ROWS = 1_000_000;
const LIST_TABLES = /^\s*(show\s+(all\s+)?tables|\.tables|\.schema|\\dt?)?[\s;]*$/i;

export async function runQuery(tables: Tables, { root }: Source, { query = "", saveAs, maxChars }: QueryJob) {
  if (LIST_TABLES.test(query)) return tables.overview();
  const result = await tables.query(query, saveAs ? MAX_SAVED_ROWS : MAX_COUNTED_ROWS);
  if (!saveAs) return showResult(result, maxChars);
  if (result.isCut)
    throw new Refusal("too_large", `The result has more than ${MAX_SAVED_ROWS} rows, so nothing was saved. Filter it.`);
  const workspace = new Workspace(root);
  // Run again after a crash, the query would also read its own result.
  if (result.paths.includes(await workspace.resolve(saveAs)))
    throw new Refusal("conflict", `The query reads ${saveAs}, so it may not replace it. Give saveAs another name.`);
  await workspace.write(saveAs, /\.json$/i.test(saveAs) ? toJson(result) : toCsv(result));
  return showResult(result, maxChars, saveAs);
}
