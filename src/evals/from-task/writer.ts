// A case as a YAML file for people, which ../suites/load.ts reads.
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Document } from "yaml";
import { isWithin } from "../../computer/environment.js";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,79}$/u;
const MAX_INLINE_BYTES = 4096;
const MAX_LISTED_FILES = 20;
/** What a block of YAML would not show, or an editor not keep. */
const UNSEEN = /[^\P{C}\n\t]|[\u2028\u2029\ufffd]/u;

/** Writes FOLDER/NAME.yaml, and large or binary files in FOLDER/NAME.files. It replaces nothing, and gives the path. */
export async function writeCase(folder: string, given: EvalCase, comments: string[]): Promise<string> {
  const { name } = given;
  if (!NAME.test(name))
    throw new Refusal("invalid", "--name: it is the file's name too, so use up to 80 letters, digits, - and _.");
  const [path, aside] = [join(folder, `${name}.yaml`), join(folder, `${name}.files`)];
  const taken = [path, join(folder, `${name}.yml`), aside].find((each) => existsSync(each));
  if (taken) throw new Refusal("conflict", `${taken} is there already. Choose another name with --name.`);

  const beside = new Map<string, Buffer>();
  const document = new Document(yamlOf(given, beside), { aliasDuplicateObjects: false });
  document.commentBefore = comments.map((line) => ` ${line.replace(/[\p{C}\u2028\u2029]/gu, " ")}`).join("\n");
  let ownsAside = false;
  try {
    await mkdir(folder, { recursive: true });
    if (beside.size > 0) await mkdir(aside);
    ownsAside = beside.size > 0;
    for (const [relative, bytes] of beside) {
      const file = join(folder, relative);
      if (!isWithin(aside, file)) throw new Error(`${relative} is outside it`);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, bytes, { flag: "wx" });
    }
    await writeFile(path, document.toString({ lineWidth: 0, blockQuote: "literal" }), { flag: "wx" });
    return path;
  } catch (error) {
    if (ownsAside) await rm(aside, { recursive: true, force: true });
    throw new Refusal("invalid", `Cannot write the case in ${folder} (${codeOf(error) ?? messageOf(error)}).`);
  }
}

/** What is too large or odd for it goes to `beside`. */
function yamlOf(
  { outputSchema, files, site, answers, expect, recorded, ...task }: EvalCase,
  beside: Map<string, Buffer>,
) {
  const filesOf = (list: EvalCase["files"], place: string) => {
    const folder = `${task.name}.files/${place}`;
    const areMany = list && list.length > MAX_LISTED_FILES;
    const entries = list?.map(({ path, base64 }): [string, string | { from: string }] => {
      const bytes = Buffer.from(base64, "base64");
      const isPlain = bytes.length <= MAX_INLINE_BYTES && isUtf8(bytes) && !UNSEEN.test(String(bytes));
      if (isPlain && !areMany) return [path, String(bytes)];
      beside.set(`${folder}/${path}`, bytes);
      return [path, { from: `${folder}/${path}` }];
    });
    return areMany ? folder : entries && new Map(entries);
  };
  const { tools } = expect;
  return {
    ...task,
    output_schema: outputSchema,
    files: filesOf(files, "inputs"),
    site: filesOf(site, "site"),
    answers,
    expect: {
      ...expect,
      files: filesOf(expect.files, "expect"),
      tools: tools && { used: tools.used, not_used: tools.notUsed },
    },
    recorded: recorded?.map(({ isError, files: written, ...call }, index) => ({
      ...call,
      is_error: isError,
      files: filesOf(written, `recorded-${index + 1}`),
    })),
  };
}
