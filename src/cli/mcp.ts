// `tenax mcp`. A running server follows the file, so none of these needs a restart.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { createInterface } from "node:readline";
import { SetupError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { ServerReport } from "../core/mcp-servers.js";
import { count, oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { inspectServers } from "../setup/check-mcp.js";
import { addServers, findEntry, isServerName, loginOf, NAME_RULE, removeServer } from "../setup/mcp-entries.js";
import { EXIT } from "./exit.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";

interface AddOptions {
  env?: string[];
  header?: string[];
  transport?: string;
  timeout?: string;
  shared?: boolean;
  check: boolean;
}

const PAINT = { ok: colors.green, problem: colors.red, disabled: colors.dim };

export async function add(settings: Settings, name: string, words: string[], options: AddOptions): Promise<number> {
  if (!isServerName(name)) throw new SetupError(`A server's name comes first, and ${NAME_RULE}`);
  addServers(settings, [[name, entryFor(words, options)]]);
  say(`Added ${name} to ${settings.mcp.path}.`);
  if (options.check) for (const report of await inspectServers(settings, [findEntry(settings, name)])) show(report);
  return EXIT.ok;
}

function entryFor([first = "", ...args]: string[], options: AddOptions): JsonObject {
  const { env, header, transport: type, timeout, shared } = options;
  const common = { timeout: timeout && Number(timeout), shared };
  if (/^https?:\/\//i.test(first) || (type && type !== "stdio")) {
    if (env || args.length > 0) throw new SetupError("A server at a URL takes --header, and no --env or arguments.");
    return {
      type: type ?? "http",
      url: first,
      headers: header && pairsOf(header, ":", '--header "Name: value"'),
      ...common,
    };
  }
  if (header) throw new SetupError("A program takes --env, and no --header.");
  if (env && args.length > 0 && !process.argv.includes("--"))
    throw new SetupError("Put -- before the command, so that it is clear whose option -e is.");
  // What the person typed is relative to where they stand.
  const cwd = [first, ...args].some((word) => !isAbsolute(word) && existsSync(word)) ? process.cwd() : undefined;
  return { type: "stdio", command: first, args, env: env && pairsOf(env, "=", "--env NAME=value"), cwd, ...common };
}

function pairsOf(texts: string[], separator: string, form: string): JsonObject {
  const pairs = texts.map((text) => {
    const [name = "", ...rest] = text.split(separator);
    if (!/^[\w.-]+$/.test(name) || rest.length === 0) throw new SetupError(`Write it as ${form}.`);
    return [name, rest.join(separator).trimStart()];
  });
  return Object.fromEntries(pairs);
}

export async function list(
  settings: Settings,
  name: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  for (const notice of settings.notices.filter((each) => each.startsWith(settings.mcp.path))) say(printable(notice));
  const servers = await inspectServers(settings, name === undefined ? undefined : [findEntry(settings, name)]);
  if (json) printJson({ servers });
  else if (servers.length === 0) say(`There are no servers in ${settings.mcp.path}. Add one with \`tenax mcp add\`.`);
  else for (const report of servers) show(report);
  return servers.some(({ status }) => status === "problem") ? EXIT.failed : EXIT.ok;
}

function show({ name, status, target = "", fault, warnings, tools }: ServerReport): void {
  const state = status === "ok" ? count(tools.length, "tool") : status;
  print(`${colors.bold(printable(name))}  ${PAINT[status](state)}  ${colors.dim(printable(target))}`);
  for (const text of [fault ?? [], warnings].flat()) print(`  ${printable(text)}`);
  const width = Math.max(0, ...tools.map((tool) => tool.name.length));
  for (const tool of tools)
    print(`  ${tool.name.padEnd(width)}  ${tool.access.padEnd(11)}  ${printable(oneLine(tool.description, 70))}`);
}

export async function remove(settings: Settings, name: string): Promise<number> {
  await removeServer(settings, name);
  say(`Removed ${printable(name)} from ${settings.mcp.path}.`);
  return EXIT.ok;
}

export async function logIn(settings: Settings, name: string): Promise<number> {
  const login = await loginOf(settings, name);
  if (login.server.headers.authorization)
    throw new SetupError(`${name} has an Authorization header, which is sent in place of a login. Remove it first.`);
  const { signIn } = await import("../tools/mcp/sign-in.js");
  const { Session } = await import("../tools/mcp/session.js");
  // The server's refusal says where to log in, and for what.
  const session = new Session(login.server, login, settings.secrets);
  await session
    .open()
    .then(() => session.request("tools/list", {}))
    .catch(() => {});
  await session.close();
  await signIn(login, (page, paste) => {
    say(`Log in at this address:\n\n${page.href}\n`);
    say("If your browser is on another machine, paste here the address at which it ends.");
    createInterface(process.stdin).on("line", (line) => paste(line) || say("That is not this login's address."));
    const opener = process.platform === "darwin" ? "open" : process.env.DISPLAY && "xdg-open";
    if (opener && process.stderr.isTTY)
      spawn(opener, [page.href], { stdio: "ignore", detached: true }).on("error", () => {});
  });
  say(`Logged in to ${printable(name)}.`);
  return list(settings, name, {});
}

export async function logOut(settings: Settings, name: string): Promise<number> {
  (await loginOf(settings, name)).forget();
  say(`Tenax no longer has tokens for ${printable(name)}.`);
  return EXIT.ok;
}
