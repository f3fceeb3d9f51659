// Programs that Tenax itself runs.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { describeHost } from "../core/hosts.js";
import { oneLine } from "../core/text.js";
import type { NetworkSettings } from "../settings/network.js";
import { trustVariables, writeTrust } from "./trust.js";

export const INSTALL_MS = 15 * 60_000;

export function onPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findConda(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(onPath).find(Boolean);
}

export async function installFromCondaForge(conda: string, prefix: string, spec: string): Promise<void> {
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--override-channels",
    "--channel",
    "conda-forge",
    spec,
  ];
  await promisify(execFile)(conda, args, { timeout: INSTALL_MS });
}

/** The user's own variables, which may name a mirror, with the settings' proxy and authorities. `folder` is scratch. */
export async function installerVariables(
  { proxies, certificates }: NetworkSettings,
  folder: string,
): Promise<NodeJS.ProcessEnv> {
  await writeTrust(folder, certificates);
  return {
    ...process.env,
    http_proxy: proxies.http,
    https_proxy: proxies.https,
    no_proxy: proxies.except.map(describeHost).join(),
    ...trustVariables(folder),
  };
}

/** Runs a program to its end and passes on its output. If it fails, its last line is the error. */
export async function runInstaller(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  onOutput: (text: string) => void,
): Promise<void> {
  const child = spawn(program, args, { env, cwd: "/", stdio: ["ignore", "pipe", "pipe"], timeout: INSTALL_MS });
  let tail = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      tail = `${tail}${text}`.slice(-4000);
      onOutput(text);
    });
  }
  const [code] = await once(child, "close");
  const lines = tail.split("\n").filter((line) => /^\S/.test(line));
  if (code !== 0)
    throw new Error(oneLine(lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1) ?? `exit code ${code}`, 300));
}
