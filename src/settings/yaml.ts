// YAML that people write: profiles, skills and cases. Every fault names its file and line.
import { type Document, isMap, isNode, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { messageOf, Refusal } from "../core/errors.js";
import { nearest } from "./file.js";

const MAX_NAMED_FAULTS = 5;

export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;
  readonly value: unknown;

  /** `linesBefore` are those of the file that come before `text`. Throws a `Refusal`. */
  constructor(
    private readonly path: string,
    text: string,
    private readonly linesBefore = 0,
  ) {
    this.document = parseDocument(text, { lineCounter: this.lines, prettyErrors: false, merge: true });
    const [error] = this.document.errors;
    if (error) throw new Refusal("invalid", `${this.placeAt(error.pos[0])}: ${error.message}${hintFor(error.code)}`);
    try {
      this.value = this.document.toJS();
    } catch (cause) {
      throw new Refusal("invalid", `${this.placeAt(0)}: ${messageOf(cause)}`);
    }
  }

  /** The file and line of a key or, where that is missing, of the nearest thing around it. */
  placeOf(...path: PropertyKey[]): string {
    if (path.length === 0) return this.placeAt(this.document.contents?.range?.[0] ?? 0);
    const parent = path.length > 1 ? this.document.getIn(path.slice(0, -1), true) : this.document.contents;
    const node = isMap(parent)
      ? parent.items.find(({ key }) => String(key) === String(path.at(-1)))?.key
      : this.document.getIn(path, true);
    return isNode(node) && node.range ? this.placeAt(node.range[0]) : this.placeOf(...path.slice(0, -1));
  }

  /** `value`, which stands at `at` in the file, as the schema reads it. Throws a `Refusal`. */
  read<T>(schema: z.ZodType<T>, value = this.value, at: PropertyKey[] = []): T {
    const parsed = schema.safeParse(value, {
      error(issue) {
        if (issue.code !== "unrecognized_keys") return issue.input === undefined ? "required" : undefined;
        const known = Object.keys((issue.inst as z.ZodObject).shape);
        const meant = nearest(issue.keys[0] ?? "", known);
        return `there is no such key. ${meant ? `Did you mean ${meant}?` : `There are: ${known.join(", ")}`}`;
      },
    });
    if (parsed.success) return parsed.data;
    const faults = parsed.error.issues.slice(0, MAX_NAMED_FAULTS).map((issue) => {
      const path = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
      return [this.placeOf(...at, ...path), path.join("."), issue.message].filter(Boolean).join(": ");
    });
    throw new Refusal("invalid", faults.join("; "));
  }

  private placeAt(offset: number): string {
    return `${this.path}:${this.linesBefore + Math.max(this.lines.linePos(offset).line, 1)}`;
  }
}

const hintFor = (code: string) => (code === "BLOCK_AS_IMPLICIT_KEY" ? ". Put a value that has a colon in quotes." : "");

/** A Markdown file's front matter, with the number of lines before it, and its body. */
export function splitFrontMatter(path: string, text: string): { head: string; linesBefore: number; body: string } {
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (!opening)
    throw new Refusal("invalid", `${path}:1: the file must begin with front matter, between two lines of ---.`);
  const linesBefore = opening.split("\n").length - 1;
  const rest = text.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new Refusal("invalid", `${path}:${linesBefore}: the front matter has no closing line of ---.`);
  return {
    head: rest.slice(0, closing.index),
    linesBefore,
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}
