// A case's pages, served on the loopback to one trial.
import { isUtf8 } from "node:buffer";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { unescape as decode } from "node:querystring";
import { getMimeType } from "hono/utils/mime";
import { LOOPBACK } from "../../computer/ports.js";
import { codeOf } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";

export const SITE_MARK = "{{site}}";

/** Below the ports that systems hand out by themselves, so that it is still free after a restart. */
const PORTS = [20_000, 32_000] as const;
const MAX_TRIES = 50;
const TEXT_TYPES = /^text\/|json|xml|javascript/;

export interface Site {
  port: number;
  close(): void;
}

export const plainPath = (path: string) =>
  path
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/");

export const withSite = (text: string, port: number | undefined) =>
  port === undefined ? text : text.replaceAll(SITE_MARK, `http://${LOOPBACK}:${port}`);

/** On `port`, or else on one that is free. */
export async function serveSite(files: NonNullable<EvalCase["site"]>, port?: number): Promise<Site> {
  const pages = new Map(files.map(({ path, base64 }) => [plainPath(path), Buffer.from(base64, "base64")]));
  for (let tries = 1; ; tries++) {
    const chosen = port ?? randomInt(...PORTS);
    const server = createServer((request, response) => answer(pages, request, response));
    try {
      await once(server.listen(chosen, LOOPBACK), "listening");
      return { port: chosen, close: () => server.close().closeAllConnections() };
    } catch (error) {
      if (port !== undefined || tries === MAX_TRIES || codeOf(error) !== "EADDRINUSE") throw error;
    }
  }
}

/** Whatever the method, so that a form can lead to a page. */
function answer(pages: Map<string, Buffer>, { url = "/" }: IncomingMessage, response: ServerResponse): void {
  const [asked = "/"] = url.split("?");
  const path = plainPath(decode(asked));
  const name = pages.has(path) ? path : plainPath(`${path}/index.html`);
  const page = pages.get(name);
  if (!page) return void response.writeHead(404, { "content-type": "text/plain; charset=utf-8" }).end("Not found.\n");
  // Links in a folder's page are relative to the folder.
  if (name !== path && !asked.endsWith("/"))
    return void response.writeHead(301, { location: `/${plainPath(asked)}/${url.slice(asked.length)}` }).end();
  response.writeHead(200, { "content-type": typeOf(name, page), "content-length": page.length }).end(page);
}

function typeOf(name: string, page: Buffer): string {
  const known = getMimeType(name.toLowerCase())?.split(";")[0];
  const type = known ?? (page.includes(0) ? "application/octet-stream" : "text/plain");
  return TEXT_TYPES.test(type) && isUtf8(page) ? `${type}; charset=utf-8` : type;
}
