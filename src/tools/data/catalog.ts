// Which file a table's name stands for.
import { basename, extname } from "node:path";
import type { Workspace } from "../../computer/workspace.js";
import { Refusal } from "../../core/errors.js";
import { quoteText } from "./source.js";

const DATA_FILE = /(?<!\.vl)\.(csv|tsv|xlsx|xlsm|json|jsonl|ndjson|parquet)$/i;
const NOT_DATA = /(^|\/)(~\$[^/]*|package(-lock)?\.json|tsconfig[^/]*\.json)$/;
const MAX_WALKED = 20_000;

export interface TableRef {
  path: string;
  /** The key of a sheet's name, or of a list's place in JSON. */
  part?: string;
}

/** Names match whatever their case and punctuation: "Q1 Sales-2024" is q1_sales_2024. */
export const keyOf = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");

const stemOf = (path: string) => path.slice(0, path.length - extname(path).length);

/** A file's names, of which an earlier one beats another file's later one. */
function namesOf(path: string): string[] {
  const names = knownNames.get(path) ?? [path, stemOf(path), basename(path), stemOf(basename(path))].map(keyOf);
  knownNames.set(path, names);
  return names;
}
const knownNames = new Map<string, string[]>();

export class Catalog {
  private listed?: Promise<string[]>;

  constructor(private readonly workspace: Workspace) {}

  paths(): Promise<string[]> {
    this.listed ??= this.list();
    return this.listed;
  }

  /** The shortest name that means this file and no other. */
  async nameOf(path: string): Promise<string> {
    const paths = await this.paths();
    const meansIt = (name: string) => name !== "" && String(named(paths, name)) === path;
    return [stemOf(basename(path)), stemOf(path), path].map(keyOf).find(meansIt) ?? path;
  }

  async find(name: string): Promise<TableRef | undefined> {
    const entry = /[./]/.test(name) ? await this.workspace.stat(name) : undefined;
    if (entry && !entry.isFolder) return { path: entry.path };
    if (name.includes("*")) throw new Refusal("invalid", "Name each file, and join them with UNION ALL BY NAME.");
    const paths = await this.paths();
    const words = keyOf(name).split("_");
    for (let length = words.length; length > 0; length--) {
      const part = words.slice(length).join("_") || undefined;
      const files = part ? paths.filter((path) => /\.(xls[xm]|json)$/i.test(path)) : paths;
      const [path, ...others] = named(files, words.slice(0, length).join("_"));
      if (path && others.length === 0) return { path, part };
      if (!path) continue;
      const choices = [path, ...others].slice(0, 10).map((each) => quoteText(part ? `${each}/${part}` : each));
      throw new Refusal("conflict", `The table ${name} could be several files. Write FROM ${choices.join(" or ")}.`);
    }
    return undefined;
  }

  private async list(): Promise<string[]> {
    const paths: string[] = [];
    let walked = 0;
    for await (const { path, isFolder } of this.workspace.walk()) {
      if (!isFolder && DATA_FILE.test(path) && !NOT_DATA.test(path)) paths.push(path);
      if (++walked === MAX_WALKED) break;
    }
    return paths;
  }
}

function named(paths: string[], key: string): string[] {
  const ranks = paths.map((path) => namesOf(path).indexOf(key));
  const best = Math.min(...ranks.filter((rank) => rank >= 0));
  return paths.filter((_, index) => ranks[index] === best);
}
