// One server's entry in mcp.json.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { SetupError } from "../core/errors.js";
import { destinationOf } from "../core/hosts.js";
import { isObject } from "../core/json.js";
import { nearest } from "./file.js";
import { expand, expandArgument, looksSecret, mask, type Scope } from "./mcp-variables.js";
import { readText } from "./read-text.js";

interface Common {
  name: string;
  /** How long a call may stay silent. */
  timeoutMs: number;
  /** One session serves all tasks. */
  isShared: boolean;
  disabledTools: string[];
}

export interface LocalServer extends Common {
  transport: "stdio";
  command: string;
  args: string[];
  /** The whole of its environment. */
  env: Record<string, string>;
  cwd: string;
}

export interface RemoteServer extends Common {
  /** `http` is Streamable HTTP, or else SSE. */
  transport: "http" | "streamable-http" | "sse";
  url: string;
  headers: Record<string, string>;
  oauth: { clientId?: string; clientSecret?: string; scope?: string; callbackPort?: number };
}

export type McpServer = LocalServer | RemoteServer;

/** What a program needs in order to start. */
export const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "LANG", "LC_ALL", "TZ"];
const TRANSPORTS = new Map<string, McpServer["transport"]>([
  ["stdio", "stdio"],
  ["http", "http"],
  ["streamablehttp", "streamable-http"],
  ["sse", "sse"],
]);
const SCRIPT_RUNNER = /(^|\/)((ba|da|z)?sh|node)$/;
const DEFAULT_SECONDS = 300;
/** Some clients count `timeout` in seconds, up to an hour, and others in milliseconds. */
const MAX_SECONDS = 3600;
/** Other clients' keys, which are no misspelling of one of these. */
const FOREIGN = ["dev", "name", "note", "icon", "tools", "trust", "tags", "id", "key", "port", "path", "host", "mode"];

const text = z.string("must be a text");
const flag = z.boolean("must be true or false");
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be a text").transform(String);
const texts = z.array(scalar, "must be a list of texts");
const pairs = z.record(z.string(), scalar.nullable(), "must be an object of texts");
const oauth = z.object({ clientId: text, clientSecret: text, scopes: texts, callbackPort: z.int().min(1).max(65_535) });
const entrySchema = z
  .object({
    ...{ type: text, transport: text, command: text, args: texts, env: pairs, envFile: text, cwd: text },
    ...{ url: text, serverUrl: text, httpUrl: text, headers: pairs, oauth: oauth.partial() },
    auth: z.object({ CLIENT_ID: text, CLIENT_SECRET: text, scopes: texts }).partial(),
    timeout: z
      .number("must be a number of seconds")
      .positive()
      .max(2 ** 31 - 1),
    ...{ disabled: flag, enabled: flag, shared: flag, disabledTools: texts, description: text },
  })
  .partial();
type Entry = z.output<typeof entrySchema>;
const KEYS = Object.keys(entrySchema.shape);

/** No server for an entry that is disabled. `ignored` are its keys that mean nothing to Tenax. */
export function readServer(name: string, given: unknown, scope: Scope): { server?: McpServer; ignored: string[] } {
  if (!isObject(given)) throw new SetupError('a server must be an object, with "command" or "url".');
  if (given.disabled === true || given.enabled === false) return { ignored: [] };
  const ignored = Object.keys(given).filter((key) => !KEYS.includes(key) && !/^(\/\/|[_$#])/.test(key));
  for (const key of ignored) {
    const meant = FOREIGN.includes(key) ? undefined : nearest(key, KEYS);
    if (meant) throw new SetupError(`there is no setting "${key}". Did you mean "${meant}"?`);
  }
  const parsed = entrySchema.safeParse(Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)));
  if (!parsed.success)
    throw new SetupError(
      `${parsed.error.issues.map(({ path, message }) => `${path.join(".")} ${message}`).join("; ")}.`,
    );
  const entry = parsed.data;
  const { timeout = DEFAULT_SECONDS, shared = false, disabledTools = [] } = entry;
  const common = { name, timeoutMs: timeout > MAX_SECONDS ? timeout : timeout * 1000, isShared: shared, disabledTools };
  const url = entry.url || entry.serverUrl || entry.httpUrl;
  const transport = transportOf(entry, url);
  const server: McpServer =
    transport === "stdio"
      ? { ...common, transport, ...readLocal(entry, scope) }
      : { ...common, transport, ...readRemote(url ?? "", entry, scope) };
  const unused = transport === "stdio" ? ["url", "headers", "oauth"] : ["command", "args", "env", "envFile", "cwd"];
  return { server, ignored: [...ignored, ...unused.filter((key) => Object.keys(given[key] ?? {}).length > 0)] };
}

function transportOf({ type, transport, command }: Entry, url: string | undefined): McpServer["transport"] {
  const named = type ?? transport;
  if (named === undefined) {
    if (Boolean(command) === Boolean(url)) throw new SetupError('a server needs either "command" or "url".');
    return command ? "stdio" : "http";
  }
  const known = TRANSPORTS.get(named.toLowerCase().replace(/[-_ ]/g, ""));
  if (!known) throw new SetupError(`the type "${named}" is none of stdio, http, streamable-http and sse.`);
  if (known === "stdio" ? command : url) return known;
  throw new SetupError(`a server of the type ${known} needs "${known === "stdio" ? "command" : "url"}".`);
}

function readLocal(entry: Entry, scope: Scope) {
  const fromHome = (given: string) => given.replace(/^~(?=\/|$)/, homedir());
  const path = (given: string) => expand(fromHome(given), scope);
  const envFile = entry.envFile && resolve(scope.folder, path(entry.envFile));
  const given = Object.entries({
    ...Object.fromEntries(INHERITED.map((name) => [name, scope.environment[name]])),
    ...(envFile ? parseEnv(readText(envFile, "envFile") ?? "") : {}),
    ...Object.fromEntries(
      Object.entries(entry.env ?? {}).map(([name, value]) => [name, value && expand(value, scope)]),
    ),
  }).filter((pair): pair is [string, string] => typeof pair[1] === "string");
  const env = Object.fromEntries(given);
  for (const [name, value] of given) noteSecrets(name, value, scope);
  const args = (entry.args ?? []).map((template, index, all) => {
    const option = /^-.*/.exec(all[index - 1] ?? "")?.[0] ?? "";
    const isScript = SCRIPT_RUNNER.test(entry.command ?? "") && /^-l?[ce]$/.test(option);
    const arg = expandArgument(fromHome(template), scope, env, isScript);
    const [, name = option, value = arg] = /^([\w-]+)[=:](?!\/\/) ?(.*)/s.exec(arg) ?? [];
    noteSecrets(name, value, scope);
    return arg;
  });
  if ([...args, ...given.flat()].some((each) => each.includes("\0")))
    throw new SetupError("args or env has a NUL character, which no program can be given.");
  return { command: path(entry.command?.trim() ?? ""), args, env, cwd: resolve(scope.folder, path(entry.cwd ?? ".")) };
}

function readRemote(address: string, { headers: given = {}, oauth = {}, auth = {} }: Entry, scope: Scope) {
  const url = URL.parse(expand(address.trim(), scope));
  if (!url || !/^https?:$/.test(url.protocol)) throw new SetupError("url must begin with http:// or https://.");
  noteSecrets("url", url.href, scope);
  const headers: Record<string, string> = {};
  // `fetch` refuses a password in the URL.
  if (url.username) {
    headers.authorization = `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`;
    Object.assign(url, { username: "", password: "" });
  }
  for (const [name, template] of Object.entries(given)) {
    if (template === null) continue;
    const value = expand(template, scope, destinationOf(url)).trim();
    if (!/^[\w-]+$/.test(name) || !/^[ -~]*$/.test(value))
      throw new SetupError(`the header ${JSON.stringify(name)} must be printable ASCII, on one line.`);
    headers[name.toLowerCase()] = value;
  }
  for (const [name, value] of Object.entries(headers)) noteSecrets(name, value, scope);
  const [clientId, clientSecret] = [oauth.clientId ?? auth.CLIENT_ID, oauth.clientSecret ?? auth.CLIENT_SECRET].map(
    (value) => value && expand(value, scope),
  );
  if (clientSecret) scope.masked.push(clientSecret);
  const { scopes = auth.scopes, callbackPort } = oauth;
  return { url: url.href, headers, oauth: { clientId, clientSecret, scope: scopes?.join(" "), callbackPort } };
}

function noteSecrets(name: string, value: string, scope: Scope): void {
  const url = value.includes("://") ? URL.parse(value) : null;
  if (url) {
    const inQuery = [...url.searchParams].flatMap(([key, each]) => (looksSecret(key) ? each : []));
    for (const each of [url.password, ...inQuery]) mask(scope, each);
  } else if (looksSecret(name)) mask(scope, value.replace(/^(Bearer|Basic|Token) +/i, ""));
}
