// One SKILL.md. Such files are written for many clients, so all that has a clear meaning loads, with a warning at most.
import { basename, dirname } from "node:path";
import { z } from "zod";
import { Refusal } from "../core/errors.js";
import { oneLine, sliceText } from "../core/text.js";
import { splitFrontMatter, YamlFile } from "./yaml.js";

export interface Skill {
  /** Also the name of its folder in a workspace. */
  name: string;
  description: string;
  body: string;
  /** Its SKILL.md. */
  path: string;
  /** The model is not to choose it by itself. */
  isOnRequest: boolean;
  warnings: string[];
}

const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 2000;
const MAX_HEAD_CHARS = 64_000;
/** A key whose value is bare text, with the lines that go on with it. `argument-hint: [a] [b]` is meant as text too. */
const BARE_VALUE = /^((?:description: *\n|[\w-]+:) +(?=[^\s"'[{|>#&])|argument-hint: +)(.+(?:\n+ +\S.*)*)/gm;

const WHAT_FOR = "say what the skill does and when to use it";
const schema = z.object(
  {
    name: z.union([z.string(), z.number()], "must be text").nullish(),
    description: z.string(`required, as text: ${WHAT_FOR}`).trim().min(1, `is empty: ${WHAT_FOR}`),
    "disable-model-invocation": z.stringbool().or(z.boolean()).catch(false),
  },
  "the front matter must be lines of key: value",
);

/** Throws a `Refusal` with the file and line. */
export function parseSkill(path: string, text: string): Skill {
  const { head, linesBefore, body } = splitFrontMatter(path, text);
  if (head.length > MAX_HEAD_CHARS)
    throw new Refusal("too_large", `${path}:1: the front matter has more than ${MAX_HEAD_CHARS} characters.`);
  const warnings: string[] = [];
  const garbled = text.split("\n").findIndex((line) => line.includes("\ufffd"));
  if (garbled >= 0) warnings.push(`${path}:${garbled + 1}: some characters cannot be read. Save the file as UTF-8.`);
  let file: YamlFile;
  try {
    file = new YamlFile(path, head, linesBefore);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    file = new YamlFile(path, withQuotes(head), linesBefore);
    warnings.push(`${error.message.replace(/\.?$/, ".")} It was read as text.`);
  }
  const given = file.read(schema, file.value ?? {});

  const folder = basename(dirname(path));
  const written = String(given.name ?? "").trim();
  const name = plainName(written) || plainName(folder);
  const warn = (key: string, warning: string) => warnings.push(`${file.placeOf(key)}: ${key}: ${warning}`);
  if (!name) throw new Refusal("invalid", `${file.placeOf("name")}: name: use letters, digits and -.`);
  if (name !== written) warn("name", `${written ? "is no plain name" : "is missing"}, so the skill is called ${name}.`);
  else if (name !== folder) warn("name", `differs from the folder's. The skill is called ${name}.`);
  if (given.description.length > MAX_DESCRIPTION_CHARS)
    warn("description", `only its first ${MAX_DESCRIPTION_CHARS} characters are offered.`);
  const description = oneLine(given.description, MAX_DESCRIPTION_CHARS);
  return { name, description, body, path, isOnRequest: given["disable-model-invocation"], warnings };
}

/** Every line keeps its number. */
const withQuotes = (head: string) =>
  head
    .replaceAll("\u00a0", " ")
    .replace(BARE_VALUE, (_, key: string, value: string) => `${key}'${value.replaceAll("'", "''")}'`);

function plainName(text: string): string {
  const joined = text.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "-");
  return sliceText(joined.replace(/^[.-]+/, ""), 0, MAX_NAME_CHARS).replace(/[.-]+$/, "");
}
