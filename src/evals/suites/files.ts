// The files that a case brings: written in its YAML, or lying beside it.
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, join, posix, resolve } from "node:path";
import { isWithin } from "../../computer/environment.js";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";
import { isObject } from "../../core/json.js";
import { formatBytes } from "../../core/text.js";
import type { YamlFile } from "../../settings/yaml.js";
import { contentsSchema, folderSchema, pathsSchema } from "./format.js";

export const FILE_LIMITS = { files: 1000, bytes: 32 * 1024 ** 2 };
const LITTER = [".git", ".DS_Store", "__pycache__"];

type Files = NonNullable<EvalCase["files"]>;

export const holdsTheCase = (folder: string) =>
  `${folder} holds the case itself, whose expectations the agent must not see.`;

/** What `files` or `site` names on disk, even where the case is broken. */
export function sourcesOf(given: unknown, casePath: string): string[] {
  const named = isObject(given) ? Object.values(given).map((each) => isObject(each) && each.from) : [given].flat();
  return named
    .flatMap((each) => (typeof each === "string" ? [resolve(dirname(casePath), each)] : []))
    .filter((source) => !isWithin(source, resolve(casePath)));
}

/** `given` stands at `at` in the YAML file. Throws a `Refusal` with the line. */
export async function readFiles(casePath: string, yaml: YamlFile, given: unknown, at: PropertyKey[]): Promise<Files> {
  const files = new Map<string, string>();
  let bytes = 0;

  const reserve = (size: number) => {
    bytes += size;
    if (bytes > FILE_LIMITS.bytes || files.size >= FILE_LIMITS.files)
      throw new Error(
        `the files are over the limit of ${FILE_LIMITS.files} files and ${formatBytes(FILE_LIMITS.bytes)}.`,
      );
  };
  const put = (name: string, content: Buffer) => {
    const path = posix.normalize(name.replaceAll("\\", "/"));
    if (/^(\/|\.\.?(\/|$))|\/$|\0/.test(path)) throw new Error(`"${name}" is not a file's path inside the workspace.`);
    if (files.has(path)) throw new Error(`${path} is given twice.`);
    files.set(path, content.toString("base64"));
  };
  const copy = async (source: string, name: string): Promise<void> => {
    const stats = await stat(source);
    if (stats.isDirectory()) {
      const entries = (await readdir(source)).filter((entry) => !LITTER.includes(entry)).sort();
      for (const entry of entries) await copy(join(source, entry), posix.join(name, entry));
    } else if (stats.isFile()) {
      reserve(stats.size);
      put(name || basename(source), await readFile(source));
    } else throw new Error(`${source} is neither a file nor a folder.`);
  };

  for (const { key, name, from, text, base64 } of entriesOf(yaml, given, at)) {
    try {
      if (from === undefined) {
        const content = text === undefined ? Buffer.from(base64 ?? "", "base64") : Buffer.from(text);
        reserve(content.length);
        put(name, content);
        continue;
      }
      const source = resolve(dirname(casePath), from);
      if (isWithin(source, resolve(casePath))) throw new Error(holdsTheCase(from));
      const before = files.size;
      await copy(source, name);
      if (files.size === before) throw new Error(`there are no files in ${from}.`);
    } catch (error) {
      const code = codeOf(error);
      const fault = code ? `cannot read ${from} (${code === "ENOENT" ? "no such file" : code}).` : messageOf(error);
      throw new Refusal("invalid", `${yaml.placeOf(...at, ...key)}: ${fault}`);
    }
  }
  return [...files].map(([path, base64]) => ({ path, base64 }));
}

interface Entry {
  key: PropertyKey[];
  name: string;
  from?: string;
  text?: string;
  base64?: string;
}

function entriesOf(yaml: YamlFile, given: unknown, at: PropertyKey[]): Entry[] {
  if (Array.isArray(given))
    return yaml.read(pathsSchema, given, at).map((from, index) => ({ key: [index], name: basename(from), from }));
  if (!isObject(given)) return [{ key: [], name: "", from: yaml.read(folderSchema, given, at) }];
  return Object.entries(yaml.read(contentsSchema, given, at)).map(([name, each]) => ({ key: [name], name, ...each }));
}
