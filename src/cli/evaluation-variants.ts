// The variants that the flags of `tenax eval` describe: every combination of their values.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { Refusal } from "../core/errors.js";
import type { Variant } from "../core/evals.js";
import { readText } from "../settings/read-text.js";
import { splitFrontMatter } from "../settings/yaml.js";
import { printable, say } from "./terminal.js";

export interface VariantOptions {
  model?: string[];
  agent?: string[];
  prompt?: string[];
  verify?: string[];
}

export function variantsOf({ model = [], agent = [], prompt = [], verify = [] }: VariantOptions): Variant[] {
  const flags = [
    choices("--model", model, (name) => ({ name, model: name })),
    choices("--agent", agent, (name) => ({ name, agent: name })),
    choices("--prompt", prompt, (path) => withPrompt(path, prompt)),
    choices("--verify", verify, withVerification),
  ].filter((values) => values.length > 0);
  // Where something is compared, the names say only what differs.
  const isCompared = flags.some((values) => values.length > 1);
  let variants: Variant[] = [{ name: "" }];
  for (const values of flags) {
    variants = variants.flatMap((variant) =>
      values.map((value) => {
        const names = [variant.name, (values.length > 1 || !isCompared) && value.name];
        return { ...variant, ...value, name: names.filter(Boolean).join(", ") };
      }),
    );
  }
  return flags.length > 0 ? variants : [{ name: "default" }];
}

function choices(flag: string, values: string[], read: (value: string) => Variant): Variant[] {
  if (values.some((value) => value.trim() === "")) throw new Refusal("invalid", `${flag} is empty.`);
  const twice = values.find((value, index) => values.indexOf(value) < index);
  if (twice) throw new Refusal("invalid", `${flag} ${twice} is given twice. To run cases again, use --repeat.`);
  return values.map(read);
}

function withPrompt(path: string, all: string[]): Variant {
  if (path === "default" && !existsSync(path)) return { name: "default prompt" };
  const prompt = promptIn(path);
  if (!prompt) throw new Refusal("invalid", `The prompt in ${path} is empty.`);
  const hasNamesake = all.some((other) => other !== path && basename(other) === basename(path));
  return { name: hasNamesake ? path : basename(path), prompt };
}

/** The file may be a copy of a profile. */
function promptIn(path: string): string {
  const text = readText(path, "--prompt") ?? "";
  if (!/^\s*---[ \t]*\n/.test(text)) return text.trim();
  const { body } = splitFrontMatter(path, text);
  say(
    `The front matter of ${printable(path)} is not used, only the prompt after it. For a whole profile, use --agent.`,
  );
  return body;
}

function withVerification(given: string): Variant {
  if (given !== "on" && given !== "off") throw new Refusal("invalid", `--verify takes on or off, not "${given}".`);
  return { name: `verify ${given}`, verify: given === "on" };
}
