// The tools that the settings name: modules of the user's, which run in this process.
import { existsSync } from "node:fs";
import modules, { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { codeOf, messageOf, SetupError } from "../../core/errors.js";
import { isObject, objectOf } from "../../core/json.js";
import { createRedactor } from "../../core/secrets.js";
import { oneLine } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import type { Tool } from "../tool.js";
import { adapt } from "./adapt.js";
import { resolve, SPECIFIER } from "./resolve-hook.js";

const LOAD_SECONDS = 30;

/** Throws a `SetupError` for the first fault. */
export async function loadOwnTools({ tools, secrets }: Pick<Settings, "tools" | "secrets">): Promise<Tool[]> {
  const loaded = new Map<string, { tool: Tool; place: string; given: unknown }>();
  const refusal = (place: string, error: unknown) =>
    new SetupError(oneLine(createRedactor(secrets)(`${place}: ${messageOf(error).replace(/\.?$/, ".")}`), 1000));
  for (const source of tools) {
    const place = typeof source === "string" ? source : "settings.tools";
    const exported =
      typeof source === "string"
        ? await exportsOf(source).catch((error) => Promise.reject(refusal(place, error)))
        : [source];
    for (const given of exported) {
      try {
        const tool = adapt(given);
        const first = loaded.get(tool.name);
        if (first && first.given !== given) throw new Error(`name is taken by a tool in ${first.place}`);
        loaded.set(tool.name, { tool, place, given });
      } catch (error) {
        const { name } = objectOf(given);
        throw refusal(typeof name === "string" ? `${place}: the tool ${JSON.stringify(name)}` : place, error);
      }
    }
  }
  return [...loaded.values()].map(({ tool }) => tool);
}

/** The default export, which may be a list, and the named exports that look like tools. */
async function exportsOf(path: string): Promise<unknown[]> {
  if (!existsSync(path)) throw new Error("there is no such file. Correct tools.modules in the settings");
  lendPackageTo(path);
  const waiting = new AbortController();
  const tooLate = sleep(LOAD_SECONDS * 1000, undefined, waiting).then(() => {
    throw new Error(`it has not finished in ${LOAD_SECONDS} s`);
  });
  const { default: main = [], ...named } = await Promise.race([import(pathToFileURL(path).href), tooLate])
    .catch((error) => Promise.reject(new Error(describeFailure(path, error))))
    .finally(() => waiting.abort());
  const others = Object.values(named).filter((each) => isObject(each) && "schema" in each && "run" in each);
  const all = [main, ...others].flat();
  if (all.length === 0) throw new Error("it exports no tool. Write: export default defineTool({...})");
  return all;
}

function describeFailure(path: string, error: unknown): string {
  if (codeOf(error) === "ERR_UNKNOWN_FILE_EXTENSION" && /\.[cm]?ts$/.test(path))
    return `Node ${process.versions.node} does not run TypeScript. Compile it to JavaScript, or use Node 22.18 or later`;
  const line = error instanceof Error && error.stack?.split(`${pathToFileURL(path).href}:`)[1]?.match(/^\d+/)?.[0];
  const hint = error instanceof SyntaxError && !line ? `. \`node --check ${path}\` may show where` : "";
  return `it cannot be loaded${line ? `, at line ${line}` : ""}: ${messageOf(error)}${hint}`;
}

let isLent = false;

/** Lets a module with no node_modules above it import "tenax/tool". A hook slows every import, so only then. */
function lendPackageTo(path: string): void {
  if (isLent) return;
  try {
    createRequire(path).resolve(SPECIFIER);
  } catch {
    isLent = true;
    // Node 22.15 has hooks that need no thread, and later versions warn of the older kind.
    if ("registerHooks" in modules && typeof modules.registerHooks === "function") modules.registerHooks({ resolve });
    else modules.register("./resolve-hook.js", import.meta.url);
  }
}
