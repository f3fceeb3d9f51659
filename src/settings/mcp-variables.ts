// `${...}` in a server's entry, in every client's spelling.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, sep } from "node:path";
import { SetupError } from "../core/errors.js";
import { type Destination, describeHost, includes } from "../core/hosts.js";
import type { JsonObject } from "../core/json.js";
import type { Secret } from "./network.js";

export interface Scope {
  folder: string;
  environment: Record<string, string | undefined>;
  secrets: Secret[];
  /** VS Code's `inputs`. */
  inputs: JsonObject[];
  /** Collects the values that are to be masked. */
  masked: string[];
}

const REFERENCE = /\$\{([^{}]+)\}/g;
const SECRET_WORDS =
  /(key|token|secret|pass(word|wd|phrase)?|credentials?|auth(orization)?|cookie|(\b|_)pat)(s?$|[-_])/i;
const NOT_THE_SECRET = /[-_](path|file|dir|ur[il]|host|endpoint|type|mode|method|name|id|provider)$/i;

export const looksSecret = (name: string) => SECRET_WORDS.test(name) && !NOT_THE_SECRET.test(name);

/** A word or a path is spared: masked, a password such as "postgres" would also spoil the names of tools and tables. */
export function mask({ masked }: Scope, value: string): void {
  if (!/^(--.*|[a-z_-]{0,15})$/i.test(value) && !(isAbsolute(value) && existsSync(value))) masked.push(value);
}

/** `destination` is where the text is sent, if it is a header. Only then may it hold a secret. */
export function expand(text: string, scope: Scope, destination?: Destination): string {
  return text.replace(REFERENCE, (reference, inner: string) => {
    const [, kind, name = "", fallback] = /^(?:(env|input|secret):(?!-))?(.*?)(?::-(.*))?$/s.exec(inner) ?? [];
    if (kind === "secret") return secretFor(name, scope, destination);
    if (kind === "input") return inputFor(name, scope);
    const known = kind === undefined ? editorVariable(name, scope) : undefined;
    if (known !== undefined) return known;
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new SetupError(`Tenax cannot fill in ${reference}. Write its value there.`);
    const value = fallback === undefined ? scope.environment[name] : scope.environment[name] || fallback;
    if (value === undefined)
      throw new SetupError(`${reference} needs the variable ${name}. Export it, and start Tenax again.`);
    if (looksSecret(name)) mask(scope, value);
    return value;
  });
}

/**
 * Claude Desktop fills in nothing, so an argument may be meant for the program itself: a variable of the entry's own
 * `env`, or whatever a script after `-c` or `-e` has that Tenax does not know.
 */
export function expandArgument(text: string, scope: Scope, env: Record<string, string>, isScript: boolean): string {
  return text.replace(REFERENCE, (reference, inner: string) => {
    if (Object.hasOwn(env, inner) && env[inner] !== scope.environment[inner]) return reference;
    const isKnown = /^(env|input|secret):\w/.test(inner) || (editorVariable(inner, scope) ?? scope.environment[inner]);
    return isScript && !isKnown ? reference : expand(reference, scope);
  });
}

function editorVariable(name: string, { folder }: Scope): string | undefined {
  if (name === "userHome") return homedir();
  if (name === "workspaceFolder" || name === "workspaceRoot") return folder;
  if (name === "workspaceFolderBasename") return basename(folder);
  return name === "pathSeparator" || name === "/" ? sep : undefined;
}

/** Nobody is there to be prompted when a server starts, so an input comes from the environment. */
function inputFor(id: string, { environment, inputs, masked }: Scope): string {
  const variable = `TENAX_INPUT_${id.toUpperCase().replace(/\W/g, "_")}`;
  const input = inputs.find((each) => each.id === id);
  const value = environment[variable] ?? input?.default;
  if (typeof value !== "string")
    throw new SetupError(`\${input:${id}} needs the variable ${variable}. Export it, and start Tenax again.`);
  if (input?.password || looksSecret(id)) masked.push(value);
  return value;
}

function secretFor(name: string, { secrets }: Scope, destination: Destination | undefined): string {
  const reference = `\${secret:${name}}`;
  const secret = secrets.find((each) => each.name === name);
  if (!secret) throw new SetupError(`there is no ${reference}. Add [secrets.${name}] to tenax.toml.`);
  if (!destination)
    throw new SetupError(`${reference} is filled in only on the way to its hosts, in headers. Use \${env:NAME} here.`);
  if (secret.hosts.some((rule) => includes(rule, destination))) return secret.value;
  throw new SetupError(
    `${reference} is not bound to ${describeHost(destination)}. Add that to secrets.${name}.hosts if it may go there.`,
  );
}
