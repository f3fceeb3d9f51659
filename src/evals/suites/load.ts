// Reads a suite: a YAML file of cases, or a folder of such files. A broken case does not keep the others from loading.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isScalar, parseDocument } from "yaml";
import { isWithin } from "../../computer/environment.js";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";
import { type JsonObject, objectOf, objectsOf } from "../../core/json.js";
import { formatBytes, oneLine } from "../../core/text.js";
import { matchesWildcards } from "../../core/wildcards.js";
import { readText } from "../../settings/read-text.js";
import { YamlFile } from "../../settings/yaml.js";
import { caseSchema } from "../requests.js";
import { holdsTheCase, readFiles, sourcesOf } from "./files.js";
import { withTypes, writtenCaseSchema } from "./format.js";

const SHIPPED = fileURLToPath(new URL("../../../evals", import.meta.url));
const YAML_ENDING = /\.ya?ml$/i;
const MAX_YAML_BYTES = 8 * 1024 * 1024;
const MAX_SUITE_FILES = 2000;

export interface LoadedCase {
  case: EvalCase;
  /** file:line */
  place: string;
  /** The replies of an agent that gets it right. */
  solution?: (string | { tool: string; arguments: JsonObject })[];
}

export interface Suite {
  name: string;
  cases: LoadedCase[];
  /** Each begins with its file and line. */
  faults: string[];
}

/** One case's YAML, not checked yet. */
interface Draft {
  path: string;
  yaml: YamlFile;
  at: number[];
  value: unknown;
  /** What follows an unquoted prompt on its line, and YAML takes for a comment. */
  cutOff?: string;
}

/** Throws a `Refusal` only if there is no suite at all. */
export async function loadSuite(given: string): Promise<Suite> {
  const root = ["starter", "flink"].includes(given) && !existsSync(given) ? join(SHIPPED, given) : given;
  const files = [];
  for (const path of await yamlFilesAt(root)) files.push({ path, ...(await draftsIn(path)) });
  const inputs = files.flatMap(({ drafts }) => drafts.flatMap(inputsOf));

  const suite: Suite = { name: basename(resolve(root)).replace(YAML_ENDING, ""), cases: [], faults: [] };
  const places = new Map<string, string>();
  for (const { path, drafts, faults } of files) {
    if (inputs.some((input) => isWithin(input, resolve(path)))) continue;
    suite.faults.push(...faults);
    for (const [index, draft] of drafts.entries()) {
      try {
        const stem = basename(path).replace(YAML_ENDING, "");
        const loaded = await loadCase(draft, drafts.length > 1 ? `${stem}-${index + 1}` : stem);
        const { name } = loaded.case;
        if (places.has(name))
          throw new Refusal("invalid", `${loaded.place}: the name ${name} is taken by ${places.get(name)}.`);
        places.set(name, loaded.place);
        suite.cases.push(loaded);
      } catch (error) {
        suite.faults.push(faultOf(error, draft.yaml.placeOf(...draft.at)));
      }
    }
  }
  return suite;
}

/** Those whose name, or one of whose tags, fits a pattern. A pattern that fits nothing is a slip, and is refused. */
export function selectCases(cases: LoadedCase[], patterns: string[] = []): LoadedCase[] {
  const fits = (pattern: string, { case: { name, tags = [] } }: LoadedCase) =>
    [name, ...tags].some((word) => matchesWildcards(pattern, word));
  const idle = patterns.find((pattern) => !cases.some((each) => fits(pattern, each)));
  if (idle !== undefined) {
    const tags = [...new Set(cases.flatMap((each) => each.case.tags ?? []))].sort().join(", ");
    throw new Refusal("invalid", `No case has the name or tag "${idle}".${tags && ` The tags are: ${tags}.`}`);
  }
  return cases.filter((each) => patterns.length === 0 || patterns.some((pattern) => fits(pattern, each)));
}

async function yamlFilesAt(root: string): Promise<string[]> {
  const found: string[] = [];
  const folders = [root];
  const visited = new Set<string>();
  try {
    if (!(await stat(root)).isDirectory()) return [root];
    for (const folder of folders) {
      // Links may lead in a circle.
      if (visited.size === visited.add(await realpath(folder)).size) continue;
      for (const entry of await readdir(folder, { withFileTypes: true })) {
        if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
        const path = join(folder, entry.name);
        const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
        if (target.isDirectory()) folders.push(path);
        else if (YAML_ENDING.test(entry.name)) found.push(path);
      }
      if (found.length > MAX_SUITE_FILES) break;
    }
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such file or folder" : messageOf(error);
    throw new Refusal("invalid", `Cannot read the suite ${root} (${cause}).`);
  }
  if (found.length === 0) throw new Refusal("invalid", `There is no .yaml file in ${root}.`);
  if (found.length > MAX_SUITE_FILES)
    throw new Refusal("too_large", `${root} has over ${MAX_SUITE_FILES} YAML files, which is the limit of a suite.`);
  return found.sort();
}

async function draftsIn(path: string): Promise<{ drafts: Draft[]; faults: string[] }> {
  const drafts: Draft[] = [];
  const faults: string[] = [];
  let text = "";
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error("this is not a file.");
    if (stats.size > MAX_YAML_BYTES)
      throw new Error(
        `the file is over ${formatBytes(MAX_YAML_BYTES)}. Put large inputs beside it, with {from: path}.`,
      );
    text = readText(path, undefined) ?? "";
    if (text.includes("\ufffd") && !isSavedAsUnicode(path)) throw new Error("the file is not UTF-8. Save it as UTF-8.");
  } catch (error) {
    return { drafts, faults: [faultOf(error, `${path}:1`)] };
  }
  let linesBefore = 0;
  for (const document of text.split(/^(?=---(?:\s|$))/m)) {
    try {
      const yaml = new YamlFile(path, document, linesBefore);
      const typed = yaml.value;
      const nodes = parseDocument(document, { schema: "failsafe", merge: true, logLevel: "error" });
      const written: unknown = nodes.toJS();
      const draftOf = (at: number[], value: unknown): Draft => {
        const cutOff = commentAfter(nodes.getIn([...at, "prompt"], true), document);
        return { path, yaml, at, value, cutOff };
      };
      if (Array.isArray(written) && Array.isArray(typed))
        drafts.push(...written.map((each, index) => draftOf([index], withTypes(each, typed[index]))));
      else if (typed !== null) drafts.push(draftOf([], withTypes(written, typed)));
    } catch (error) {
      faults.push(faultOf(error, `${path}:${linesBefore + 1}`));
    }
    linesBefore += document.split("\n").length - 1;
  }
  if (drafts.length + faults.length === 0) faults.push(`${path}:1: there is no case in this file.`);
  return { drafts, faults };
}

function commentAfter(node: unknown, source: string): string | undefined {
  if (!isScalar(node) || node.type !== "PLAIN" || !node.range) return undefined;
  return /^[ \t]*(#.*)/.exec(source.slice(node.range[1]))?.[1];
}

/** A fact in another encoding would load as U+FFFD, and a `lacks` would then always hold. */
function isSavedAsUnicode(path: string): boolean {
  const bytes = readFileSync(path);
  return isUtf8(bytes) || ["fffe", "feff"].includes(bytes.toString("hex", 0, 2));
}

function inputsOf({ path, value }: Draft): string[] {
  const { files, site, repo, expect, recorded } = objectOf(value);
  const others = [objectOf(expect), ...objectsOf(recorded)].map((each) => each.files);
  return [files, site, repo, ...others].flatMap((given) => sourcesOf(given, path));
}

async function loadCase({ path, yaml, at, value, cutOff }: Draft, defaultName: string): Promise<LoadedCase> {
  if (cutOff) {
    const fault = `YAML takes "${oneLine(cutOff, 60)}" for a comment. Put the prompt in quotes, or the comment on its own line.`;
    throw new Refusal("invalid", `${yaml.placeOf(...at, "prompt")}: prompt: ${fault}`);
  }
  const given = yaml.read(writtenCaseSchema, value, at);
  const { name = defaultName, output_schema, files, site, repo, recorded, flink, expect, solution, ...task } = given;
  const place = yaml.placeOf(...at);
  const filesAt = (named: unknown, ...keys: PropertyKey[]) =>
    named === undefined ? undefined : readFiles(path, yaml, named, [...at, ...keys]);

  const calls = [];
  for (const [index, { is_error, ...call }] of (recorded ?? []).entries())
    calls.push({ ...call, isError: is_error, files: await filesAt(call.files, "recorded", index, "files") });
  // The server has another working folder. A URL has a colon before its first slash.
  const folder = repo === undefined || /^[^/]+:/.test(repo) ? undefined : resolve(dirname(path), repo);
  if (folder && isWithin(folder, resolve(path)))
    throw new Refusal("invalid", `${yaml.placeOf(...at, "repo")}: ${holdsTheCase(folder)}`);
  const [recording, another] = (await filesAt(flink, "flink")) ?? [];
  if (another) throw new Refusal("invalid", `${yaml.placeOf(...at, "flink")}: flink: must be one file, not a folder.`);
  const loaded: EvalCase = {
    name,
    ...task,
    outputSchema: output_schema,
    repo: folder ?? repo,
    files: await filesAt(files, "files"),
    site: await filesAt(site, "site"),
    recorded: recorded && calls,
    flink: recording?.base64,
    expect: {
      ...expect,
      files: await filesAt(expect.files, "expect", "files"),
      tools: expect.tools && { used: expect.tools.used, notUsed: expect.tools.not_used },
    },
  };
  // As it will be sent: without absent keys, and with no anchor that contains itself.
  const sent: LoadedCase = JSON.parse(JSON.stringify({ case: loaded, place, solution }));
  // What the server would refuse, while its line is still known.
  yaml.read(caseSchema, sent.case, at);
  return sent;
}

function faultOf(error: unknown, place: string): string {
  return error instanceof Refusal ? error.message : `${place}: ${messageOf(error).split("\n")[0]}`;
}
