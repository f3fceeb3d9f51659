// What a system service needs to run Tenax as this shell would.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { sha256 } from "../computer/hash.js";
import { SetupError } from "../core/errors.js";
import type { Home } from "../settings/home.js";
import { type Environment, loadSettings } from "../settings/settings.js";
import { launchd, type Service, type ServiceManager, systemd } from "./service-units.js";

const PROGRAM = fileURLToPath(new URL("../../bin/tenax.js", import.meta.url));
/** What libraries and programs read for themselves. */
const ALWAYS =
  /^((TENAX|TEMPORAL|AWS|OPENAI|ANTHROPIC|DOCKER|LC|PIP|UV)_\w+|PATH|LANG(UAGE)?|TZ|JAVA_HOME|PYENV_VERSION|NODE_EXTRA_CA_CERTS|(https?|no|all)_proxy)$/i;
/** What belongs to one login or one command, or the manager sets itself. */
const NEVER = /^(TENAX_(HOME|URL|JOB)|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|PWD|(WAYLAND_)?DISPLAY)$/;
const PATHS = /^(TENAX_(CONFIG|MCP_CONFIG|CACHE)|\w+_(FILE|PATH|BUNDLE|CERTS))$/;

export function managerOf(environment: Environment, platform = process.platform): ServiceManager {
  if (platform === "linux") return systemd(environment);
  if (platform === "darwin") return launchd();
  throw new SetupError("A service needs systemd or launchd. Have this system's own manager run `tenax serve`.");
}

export function serviceOf(home: Home, environment: Environment): Service {
  const command = [lastingNode(environment), PROGRAM, "serve"];
  const odd = [home.path, ...command].find((path) => /\p{Cc}/u.test(path));
  if (odd)
    throw new SetupError(`A service cannot name ${JSON.stringify(odd)}, which has a control character. Move it.`);
  return { command, home: home.path, environmentFile: home.file("service.env"), logFile: home.file("service.log") };
}

/** The first home has the plain name, and any other one of its own. */
export function nameOf(manager: ServiceManager, { home, environmentFile }: Service): string {
  const own = `tenax-${sha256(home).slice(0, 8)}`;
  if (existsSync(manager.pathOf(own))) return own;
  const plain = manager.pathOf("tenax");
  return !existsSync(plain) || readFileSync(plain, "utf8").includes(manager.markOf(environmentFile)) ? "tenax" : own;
}

/** Those that the settings read, which may name any, and none of the shell's other secrets. */
export function variablesOf(environment: Environment): Record<string, string> {
  const read = new Set<string | symbol>();
  loadSettings(new Proxy(environment, { get: (all, name) => read.add(name) && Reflect.get(all, name) }));
  const kept = Object.entries(environment).flatMap(([name, value]): [string, string][] => {
    if (!value || !/^[A-Za-z_]\w*$/.test(name) || NEVER.test(name) || !(read.has(name) || ALWAYS.test(name))) return [];
    // The service has another working folder.
    const isPath = name === "TENAX_CACHE" || ((PATHS.test(name) || /^\.\.?\//.test(value)) && existsSync(value));
    return [[name, isPath ? resolve(value) : value]];
  });
  return Object.fromEntries(kept.sort());
}

/** A package manager's link outlives an upgrade, and the versioned folder that it leads to does not. */
function lastingNode({ PATH = "" }: Environment): string {
  const links = PATH.split(delimiter)
    .filter((folder) => isAbsolute(folder) && /^\/(usr|opt|bin|snap|home\/linuxbrew)\b/.test(folder))
    .map((folder) => join(folder, "node"));
  return links.find((link) => existsSync(link) && realpathSync(link) === process.execPath) ?? process.execPath;
}
