// What a query on files refers to, by DuckDB's own parser.
import { Refusal } from "../../core/errors.js";
import { isObject, objectOf, objectsOf, textOf } from "../../core/json.js";
import type { Engine } from "./engine.js";
import { quoteText } from "./source.js";

export interface Statement {
  sql: string;
  /** Each as its parts: `book.sheet` has two. */
  tables: string[][];
  /** In lower case. */
  columns: Set<string>;
  /** It may reach columns that it does not name, as `*` does. */
  reachesAll: boolean;
  /** The columns that are written with no table before them. */
  bareNames: Set<string>;
  /** The names that, written as a column, stand for a whole row. */
  rowNames: string[];
  /** It asks which tables or columns there are. */
  readsCatalog: boolean;
}

const HARMLESS_FUNCTIONS = ["range", "generate_series", "unnest", "json_each", "json_tree"];
const UNNAMED_COLUMNS = ["STAR", "PIVOT", "POSITIONAL_REFERENCE"];
const CATALOG = /^(information_schema|pg_catalog|sqlite_(master|schema)|duckdb_(tables|columns))$/i;
const PLAIN_READ = /\bread_(?:csv|json|ndjson|parquet|xlsx)(?:_auto)?\s*\(\s*('(?:[^']|'')*')\s*\)/gi;
const TABLE_INFO = /^\s*(?:pragma\s+table_info\s*\((.+)\)|show\s+columns\s+from\s+([^;]+))[\s;]*$/i;

export async function parseStatement(engine: Engine, given: string): Promise<Statement> {
  const sql = given.replace(PLAIN_READ, "$1").replace(TABLE_INFO, "DESCRIBE $1$2");
  const [[json] = ["{}"]] = await engine.all<[string]>(`SELECT json_serialize_sql(${quoteText(sql)})`);
  const tree = objectOf(JSON.parse(json));
  if (tree.error_type === "parser") throw new Refusal("invalid", `The SQL (DuckDB's) is wrong: ${tree.error_message}`);
  if (tree.error) {
    const fix = /\bpivot\b/i.test(sql)
      ? "PIVOT needs its values listed, as in ON year IN (2023, 2024)."
      : "To keep a result, give saveAs.";
    throw new Refusal("invalid", `sql is read-only: it runs SELECT, DESCRIBE and SUMMARIZE. ${fix}`);
  }
  if (objectsOf(tree.statements).length !== 1) throw new Refusal("invalid", "Give exactly one statement a call.");
  const statement: Statement = {
    sql,
    tables: [],
    columns: new Set(),
    bareNames: new Set(),
    rowNames: [],
    reachesAll: false,
    readsCatalog: false,
  };
  collect(tree.statements, [], statement);
  statement.reachesAll ||= statement.rowNames.some((name) => statement.bareNames.has(name.toLowerCase()));
  return statement;
}

/** `defined` are the names that WITH has given at this point. */
function collect(node: unknown, defined: string[], into: Statement): void {
  if (Array.isArray(node)) for (const each of node) collect(each, defined, into);
  if (!isObject(node)) return;
  const { cte_map, ...rest } = node;
  const names = node.type === "RECURSIVE_CTE_NODE" ? [...defined, textOf(node.cte_name).toLowerCase()] : [...defined];
  for (const { key, value } of objectsOf(objectOf(cte_map).map)) {
    collect(value, names, into);
    names.push(textOf(key).toLowerCase());
  }
  const parts = [node.column_names ?? []].flat();
  for (const name of [parts, node.using_columns].flat()) into.columns.add(textOf(name).toLowerCase());
  if (parts.length === 1) into.bareNames.add(textOf(parts[0]).toLowerCase());
  const renames = [node.column_name_alias].flat().some(Boolean);
  into.reachesAll ||= renames || node.ref_type === "NATURAL" || UNNAMED_COLUMNS.includes(textOf(node.type));
  if (node.type === "BASE_TABLE") into.rowNames.push(textOf(node.alias) || textOf(node.table_name));
  into.readsCatalog ||= node.type === "SHOW_REF" && !node.query;
  if (node.type === "BASE_TABLE") {
    const path = [objectOf(node.qualified_name).path].flat().map(textOf);
    if (path.some((part) => CATALOG.test(part))) into.readsCatalog = true;
    else if (!names.includes(path.join(".").toLowerCase())) into.tables.push(path);
  }
  // In price.round(1), the column stands where a schema would.
  if (node.type === "FUNCTION")
    for (const name of [objectOf(node.qualified_name).path].flat().slice(0, -1))
      into.columns.add(textOf(name).toLowerCase());
  if (node.type === "TABLE_FUNCTION") {
    const name = textOf(objectOf(node.function).function_name).toLowerCase();
    if (CATALOG.test(name)) into.readsCatalog = true;
    else if (!HARMLESS_FUNCTIONS.includes(name))
      throw new Refusal("invalid", `${name}() cannot be used. Name a workspace file, as in FROM 'data/sales.csv'.`);
  }
  collect(Object.values(rest), names, into);
}
