// Finds the server that runs. It uses Node's HTTP client, because the first `fetch` takes longer than Node's own start.
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import type { Whereabouts } from "../settings/whereabouts.js";

/** For a server that is starting. */
export const PATIENCE_MS = 60_000;
const ANSWER_MS = 5000;

export interface Address {
  url: string;
  token: string;
}

export async function findAddress({ server, home }: Whereabouts): Promise<Address | undefined> {
  if (server.url && !/^https?:\/\//i.test(server.url))
    throw new SetupError(`TENAX_URL must begin with http:// or https://, as in http://127.0.0.1:7380.`);
  const note = home.readNote("server");
  const candidates = server.url
    ? [server.url]
    : [server.port && `http://127.0.0.1:${server.port}`, note && isAlive(note.pid) && note.url];
  for (const url of candidates) {
    if (!url || !(await isTenax(url))) continue;
    const address = { url, token: server.token ?? home.read("token") ?? "" };
    if (server.url && !address.token)
      throw new SetupError(`Set TENAX_TOKEN to a token for ${url}. Its admin makes one with \`tenax token add NAME\`.`);
    return address;
  }
  if (!server.url) return undefined;
  const [route] = /\/(mcp|a2a|v1)(\?.*)?$/.exec(server.url) ?? [];
  const fix = route ? `Leave ${route} out of TENAX_URL.` : "Start it, or correct TENAX_URL.";
  throw new SetupError(`No Tenax answers at ${server.url}. ${fix}`);
}

/** Waits for one that is starting. */
export async function isTenax(url: string, pid?: number): Promise<boolean> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const body = await getJson(`${url}/healthz`).catch(() => undefined);
    if (!isObject(body) || body.detail !== "Tenax is starting.") {
      return isObject(body) && body.service === "tenax" && (pid === undefined || body.pid === pid);
    }
  }
  return false;
}

/** The body, whatever the status. */
export async function getJson(url: string, headers: Record<string, string> = {}): Promise<unknown> {
  const options = { headers, signal: AbortSignal.timeout(ANSWER_MS) };
  // A server elsewhere may be behind TLS or a redirect.
  if (!url.startsWith("http://127.0.0.1:")) return (await fetch(url, options)).json();
  // An `import` would read every export of the module, and one of them loads `fetch`'s code.
  const { get } = process.getBuiltinModule("node:http");
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { ...options, agent: false }, resolve).on("error", reject);
  });
  return JSON.parse((await response.setEncoding("utf8").toArray()).join(""));
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
