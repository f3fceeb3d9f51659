// `tenax service`.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf, SetupError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import { Home } from "../settings/home.js";
import { type Environment, loadSettings, noModelAdvice } from "../settings/settings.js";
import { managerOf, nameOf, serviceOf, variablesOf } from "../setup/service.js";
import { environmentFileOf } from "../setup/service-units.js";
import { loadWebhookKey } from "../tasks/webhooks.js";
import { EXIT } from "./exit.js";
import { print, say } from "./terminal.js";

const COMMAND_MS = 30_000;

export function install(environment: Environment, options: { print?: boolean }): number {
  const settings = loadSettings(environment);
  const { home } = settings;
  const { manager, service, name, path } = locate(home, environment);
  const unit = manager.unit(name, service);
  const variables = variablesOf(environment);
  const names = Object.keys(variables).join(", ");
  if (options.print) {
    print(unit.trimEnd());
    say(`Without --print, this goes to ${path}, and these to ${service.environmentFile}: ${names}.`);
    return EXIT.ok;
  }
  home.create();
  // What would stop each start is refused now, while somebody is looking.
  loadWebhookKey(settings);
  const wasInstalled = existsSync(path);
  const running = home.readNote("server");
  writeWhole(service.environmentFile, environmentFileOf(variables), 0o600);
  writeWhole(path, unit, 0o644);
  print(`Wrote ${path}.\nWrote ${service.environmentFile}, which only you can read, with ${names}.`);

  for (const command of manager.beforeStart(name)) faultOf(command);
  const start = manager.start(name);
  const linger = manager.linger ? [manager.linger] : [];
  const fault = firstFault(start);
  if (fault) print(`The service is not started (${fault}). Start it with:\n${listed([...start, ...linger])}`);
  else print(`The service is enabled and started. Its log: ${manager.whereLogs(name, service)}`);
  if (!fault && firstFault(linger))
    print(`It runs only while you are logged in. To have it start with the machine:\n${listed(linger, "sudo ")}`);
  if (!wasInstalled && running && !running.isTemporary)
    print(`If Tenax still runs in this home, as process ${running.pid}, the service takes over once you stop that.`);
  if (settings.models.length === 0) say(`${noModelAdvice(settings)} Then install the service again.`);
  return EXIT.ok;
}

/** It reads no settings, so that broken ones cannot keep a service in place. */
export function uninstall(environment: Environment): number {
  const home = new Home(environment.TENAX_HOME?.trim());
  const { manager, service, name, path } = locate(home, environment);
  if (!existsSync(path)) {
    say(`No service is installed for ${home.path}.`);
    return EXIT.ok;
  }
  const fault = firstFault(manager.stop(name));
  for (const file of [path, service.environmentFile]) rmSync(file, { force: true });
  firstFault(manager.afterRemoval);
  print(`Removed ${path} and ${service.environmentFile}.`);
  if (fault) print(`The service was not stopped (${fault}). If it runs, stop it with:\n${listed(manager.stop(name))}`);
  return EXIT.ok;
}

function locate(home: Home, environment: Environment) {
  const manager = managerOf(environment);
  const service = serviceOf(home, environment);
  const name = nameOf(manager, service);
  return { manager, service, name, path: manager.pathOf(name) };
}

function writeWhole(path: string, text: string, mode: number): void {
  const draft = `${path}.${process.pid}`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, text, { mode, flush: true });
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new SetupError(`Cannot write ${path} (${codeOf(error) ?? messageOf(error)}).`);
  }
}

/** Runs the commands until one fails. */
function firstFault(commands: string[][]): string | undefined {
  return commands.reduce<string | undefined>((fault, command) => fault ?? faultOf(command), undefined);
}

function faultOf([program = "", ...args]: string[]): string | undefined {
  const { status, stderr, error } = spawnSync(program, args, { encoding: "utf8", timeout: COMMAND_MS });
  if (status === 0) return undefined;
  if (codeOf(error) === "ENOENT") return `there is no ${program}`;
  return `${program}: ${oneLine(stderr || (error ? messageOf(error) : `exit code ${status}`), 200)}`;
}

function listed(commands: string[][], prefix = ""): string {
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const shown = (command: string[]) => command.filter((word) => word !== "--no-ask-password").map(quoted);
  return commands.map((command) => `  ${prefix}${shown(command).join(" ")}`).join("\n");
}
