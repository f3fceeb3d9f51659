// What `tenax run` takes from the user's machine.

import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { ANY_TOKEN } from "../core/access-tokens.js";
import { BUDGET_KINDS, type Budget } from "../core/budget.js";
import { codeOf, SetupError } from "../core/errors.js";
import { MAX_BODY_BYTES } from "../core/limits.js";
import type { NewTask } from "../core/task.js";
import { formatBytes } from "../core/text.js";

/** Base64 takes four bytes for three. */
const MAX_INPUT_BYTES = (MAX_BODY_BYTES / 4) * 3 - 1024 * 1024;

/** The text itself or, for "-", standard input. */
export function textOrStdin(given: string): Promise<string> | string {
  return given === "-" ? text(process.stdin) : given;
}

/** Each file under its own name, and each folder with what is in it. */
export async function readInputs(paths: string[]): Promise<NonNullable<NewTask["files"]>> {
  const files: NonNullable<NewTask["files"]> = [];
  const queue = paths.map((source) => ({ source, path: basename(resolve(source)) }));
  let total = 0;
  for (const { source, path } of queue) {
    try {
      const stats = await stat(source);
      total += stats.size;
      if (total > MAX_INPUT_BYTES) {
        throw new SetupError(`With ${source}, the files are over the limit of ${formatBytes(MAX_INPUT_BYTES)}.`);
      }
      if (!stats.isDirectory()) files.push({ path, base64: await readFile(source, "base64") });
      for (const entry of stats.isDirectory() ? await readdir(source, { withFileTypes: true }) : []) {
        const isWanted = !entry.name.startsWith(".") && (entry.isFile() || entry.isDirectory());
        if (isWanted) queue.push({ source: join(source, entry.name), path: join(path, entry.name) });
      }
    } catch (error) {
      if (error instanceof SetupError) throw error;
      throw new SetupError(`Cannot read ${source} (${codeOf(error) === "ENOENT" ? "no such file" : codeOf(error)}).`);
    }
  }
  if (paths.length > 0 && files.length === 0) throw new SetupError(`There are no files in ${paths.join(", ")}.`);
  return files;
}

export function parseLabels(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^([^:]+):(.*)$/s.exec(pair) ?? [];
      if (name === undefined || value === undefined) throw new SetupError(`The label "${pair}" is not name:value.`);
      return [name, value];
    }),
  );
}

/** From "turns=50,usd=2". */
export function parseBudget(text: string): Partial<Budget> {
  const limits = text.split(",").map((pair) => {
    const [, kind = "", amount] = /^\s*(\w+)\s*[=:]\s*([\d._]+)\s*$/.exec(pair) ?? [];
    if (BUDGET_KINDS.some((each) => each === kind)) return [kind, Number(amount?.replaceAll("_", ""))];
    throw new SetupError(`--budget takes limits such as turns=50,usd=2, of: ${BUDGET_KINDS.join(", ")}.`);
  });
  return Object.fromEntries(limits);
}

/** The server's refusal would repeat the secret, and not say what is wrong. */
export function checkIsTokenName(name: string): void {
  if (name.match(ANY_TOKEN))
    throw new SetupError("Give the token's name, and not its secret. `tenax token ls` has the names.");
}
