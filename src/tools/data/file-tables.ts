// The workspace's files as tables. Only those that a query names are loaded, and then the engine is locked.
import { Workspace } from "../../computer/workspace.js";
import { messageOf, Refusal } from "../../core/errors.js";
import { clip, count, formatBytes } from "../../core/text.js";
import { Unreadable } from "../documents/unreadable.js";
import { Catalog, keyOf, type TableRef } from "./catalog.js";
import type { TypedColumn } from "./columns.js";
import { Engine } from "./engine.js";
import type { Part } from "./grid.js";
import { isParquet, type Loaded, loadGrid, loadParquet, mainPart, partsOf } from "./load.js";
import { asWritten, quoteName, type ReadOptions, type Result, type Source, type Tables } from "./source.js";
import { parseStatement, type Statement } from "./statement.js";

/** How much is opened to list the tables. The rest are only named. */
const LISTED = { tables: 40, bytes: 30 * 1024 * 1024, names: 200 };
const NO_TABLES = "The workspace has no CSV, TSV, xlsx, JSON or Parquet file.";

type IsNeeded = (column: string) => boolean;

interface Table extends Loaded {
  name: string;
  path: string;
  sql: string;
}

export class FileTables implements Tables {
  private readonly workspace: Workspace;
  private readonly catalog: Catalog;
  private readonly loaded = new Map<string, Table>();
  private readonly parts = new Map<string, Part[]>();
  private readonly copies: string[] = [];

  private constructor(
    private readonly engine: Engine,
    private readonly source: Source,
  ) {
    this.workspace = new Workspace(source.root);
    this.catalog = new Catalog(this.workspace);
  }

  static async open(source: Source): Promise<Tables> {
    const engine = await Engine.open();
    // Loading has a database of its own, where no name can clash with that of a file.
    await engine.run("ATTACH ':memory:' AS loading; USE loading");
    return new FileTables(engine, source);
  }

  async query(sql: string, maxRows: number, alsoUsed: string[] = []): Promise<Result> {
    const statement = await parseStatement(this.engine, sql);
    for (const name of alsoUsed) statement.columns.add(name.toLowerCase());
    const { reachesAll, readsCatalog, columns } = statement;
    const isNeeded = (column: string) => reachesAll || readsCatalog || columns.has(column.toLowerCase());
    for (const path of statement.tables) await this.load(path, await this.find(path), isNeeded);
    const tables = [...this.loaded.values()];
    const notes = tables.flatMap((table) => notesFor(table, statement));
    if (readsCatalog) notes.push(...(await this.loadAll()));
    await this.engine.run("USE memory; DETACH loading");
    await this.engine.lock(this.copies);
    const result = await this.engine.select(statement.sql, maxRows).catch(async (error) => {
      const lines = /^Binder Error/.test(messageOf(error))
        ? await Promise.all(tables.map((each) => this.describe(each)))
        : [];
      const message = messageOf(error).replace(/\n+LINE \d+:[\s\S]*/, "");
      throw new Error([clip(message, 1000), ...lines, ...notes].join("\n"));
    });
    return { ...result, notes, paths: tables.map(({ path }) => path) };
  }

  async overview(): Promise<string> {
    const others = await this.loadAll();
    const lines = await Promise.all([...this.loaded.values()].map((table) => this.describe(table)));
    return [...lines, ...others].join("\n") || NO_TABLES;
  }

  private async find(path: string[]): Promise<TableRef> {
    const name = path.filter((part, index) => index === path.length - 1 || part !== "main").join(".");
    const ref = await this.catalog.find(name);
    // Where the file cannot be read, the list says why.
    const parts = ref?.part ? await this.partsOf(ref.path, await this.optionsFor(ref)).catch(() => []) : [];
    if (ref && (!ref.part || parts.some((part) => keyOf(part.name) === ref.part))) return ref;
    throw new Refusal("not_found", `There is no table ${clip(name, 200)}. The tables are:\n${await this.overview()}`);
  }

  private async partsOf(path: string, options: ReadOptions): Promise<Part[]> {
    const parts = this.parts.get(path) ?? (await partsOf(this.workspace, path, options));
    this.parts.set(path, parts);
    return parts;
  }

  private async optionsFor(ref: TableRef): Promise<ReadOptions> {
    let found: ReadOptions = {};
    for (const [name, options] of Object.entries(this.source.read ?? {})) {
      const named = await this.catalog.find(name);
      if (!named) throw new Refusal("not_found", `read names ${JSON.stringify(name)}, which is no table.`);
      if (named.path === ref.path && named.part === ref.part) found = options;
    }
    return found;
  }

  private async load(parts: string[], ref: TableRef, isNeeded: IsNeeded = () => true): Promise<void> {
    const { engine, workspace, source } = this;
    const { path } = ref;
    const name = parts.join(".");
    const sql = ["memory", ...(parts.length > 1 ? parts.slice(-2) : ["main", name])].map(quoteName).join(".");
    if (this.loaded.has(sql.toLowerCase())) return;
    const options = await this.optionsFor(ref);
    if (parts.length > 1) await engine.run(`CREATE SCHEMA IF NOT EXISTS memory.${quoteName(parts.at(-2) ?? "")}`);
    try {
      if (isParquet(path)) this.copies.push(await loadParquet(engine, workspace, source.scratch, path, sql));
      const loaded = isParquet(path) ? { columns: [], notes: [] } : await this.loadPart(ref, sql, options, isNeeded);
      this.loaded.set(sql.toLowerCase(), { ...loaded, name, path, sql });
    } catch (error) {
      throw new Error(`${path} cannot be read. ${error instanceof Unreadable ? "It " : ""}${messageOf(error)}`);
    }
  }

  private async loadPart(
    { path, part }: TableRef,
    sql: string,
    options: ReadOptions,
    isNeeded: IsNeeded,
  ): Promise<Loaded> {
    const parts = await this.partsOf(path, options);
    const { name, grid } = await mainPart(parts.filter((each) => !part || keyOf(each.name) === part));
    const loaded = await loadGrid(this.engine, this.source.scratch, grid, sql, options, isNeeded);
    const file = await this.catalog.nameOf(path).catch(() => path);
    const others = parts.filter((each) => each.name !== name).map((each) => `${file}_${keyOf(each.name)}`);
    const isChosen = !part && (others.length > 0 || (name !== "" && grid.unit === "record"));
    const more = others.length > 0 ? ` Its other tables: ${clip(others.join(", "), 500)}.` : "";
    return isChosen ? { ...loaded, notes: [`This is its ${JSON.stringify(name)}.${more}`, ...loaded.notes] } : loaded;
  }

  /** Loads as many tables as is quick. Gives a line for those that it did not, or could not. */
  private async loadAll(): Promise<string[]> {
    const faults: string[] = [];
    const unopened: string[] = [];
    let bytes = 0;
    for (const path of (await this.catalog.paths()).slice(0, LISTED.names)) {
      const name = await this.catalog.nameOf(path);
      const size = (await this.workspace.stat(path))?.size ?? 0;
      // For its size, a workbook takes far longer.
      const cost = /\.xls[xm]$/i.test(path) ? size * 10 : size;
      if (this.loaded.size >= LISTED.tables || bytes + cost > LISTED.bytes) {
        unopened.push(`${asWritten(name)} (${formatBytes(size)})`);
        continue;
      }
      bytes += cost;
      const parts = isParquet(path)
        ? []
        : await this.optionsFor({ path })
            .then((options) => this.partsOf(path, options))
            .catch(() => []);
      for (const part of parts.length > 1
        ? parts.slice(0, LISTED.tables).map((each) => keyOf(each.name))
        : [undefined]) {
        const table = part ? `${name}_${part}` : name;
        await this.load([table], { path, part }).catch((error) => faults.push(`${table}: ${messageOf(error)}`));
      }
    }
    return unopened.length > 0 ? [...faults, `More tables, which DESCRIBE opens: ${unopened.join(", ")}`] : faults;
  }

  private async describe({ name, path, sql, columns }: Table): Promise<string> {
    const [[rows] = [0]] = await this.engine.all<[number]>(`SELECT count(*) FROM ${sql}`);
    const typed = (await this.engine.all<[string, string]>(`DESCRIBE ${sql}`)).map(
      ([column, type], index) =>
        asWritten(column) +
        (columns[index]?.isUnread ? "" : ` ${columns[index]?.doubt ? "(unclear)" : clip(type, 300)}`),
    );
    return `${asWritten(name)} (${path}, ${count(rows, "row")}): ${typed.join(", ")}`;
  }
}

/** What the reader must know of a table. Refuses a query that uses a column whose meaning is in doubt. */
function notesFor({ name, path, notes, columns }: Table, statement: Statement): string[] {
  const isNamed = (column: TypedColumn) => statement.columns.has(column.name.toLowerCase());
  const doubtsOf = (some: TypedColumn[]) =>
    some.flatMap(({ name: column, doubt }) => {
      if (!doubt) return [];
      const fixes = doubt.choices.map(
        ([as, meaning]) => `${JSON.stringify({ [name]: { columns: { [column]: as } } })} ${meaning}`,
      );
      return `column ${asWritten(column)}: ${doubt.text}. Set read to ${fixes.join(", or to ")}.`;
    });
  const doubts = doubtsOf(columns.filter(isNamed));
  if (doubts.length > 0) throw new Refusal("invalid", doubts.map((doubt) => `${path}, ${doubt}`).join("\n"));
  const shown = statement.reachesAll ? columns : columns.filter(isNamed);
  const readings = shown.flatMap((column) => column.notes.map((note) => `${asWritten(column.name)}: ${note}.`));
  const all = [...notes, ...doubtsOf(shown).map((doubt) => `Left as text, ${doubt}`), ...readings];
  return all.length > 0 ? [`${path}: ${all.join(" ")}`] : [];
}
