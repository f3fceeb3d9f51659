// One request through the proxy. Stand-ins in its URL and headers become secrets if they are bound to its host, and
// those secrets are masked in the response. A body is left alone: a host may publish what it is sent.
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { destinationOf } from "../core/hosts.js";
import { formsOf } from "../core/secrets.js";
import { unpackersOf } from "./download.js";
import type { Egress } from "./egress.js";
import { masking } from "./masking.js";
import { isBound, standInFor } from "./secrets.js";

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

export async function forward(
  egress: Egress,
  token: string,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const bound = egress.policy.secrets.filter((secret) => isBound(secret, destinationOf(url)));
  const masked = bound.flatMap(({ value }) => formsOf(value));
  const fill = (text: string, encode = (value: string) => value) =>
    bound.reduce((filled, { name, value }) => filled.replaceAll(standInFor(name, token), () => encode(value)), text);
  const fillHeader = (text: string) => {
    const pair = /^Basic /i.test(text) ? Buffer.from(text.slice(6), "base64").toString() : "";
    if (fill(pair) === pair) return fill(text);
    const encoded = Buffer.from(fill(pair)).toString("base64");
    masked.push(encoded);
    return `Basic ${encoded}`;
  };
  const headers = mapHeaders(request, fillHeader);
  if (bound.length > 0) {
    // Neither a part of an answer nor an unknown packing could be masked.
    delete headers.range;
    headers["accept-encoding"] = ["identity"];
  }

  const left = new AbortController();
  response.on("close", () => left.abort());
  const target = new URL(url.origin + fill(url.pathname + url.search, encodeURIComponent));
  const sent = await egress.request(target, request.method ?? "GET", headers, left.signal);
  request.pipe(sent.on("error", () => {}));
  const [answer] = (await once(sent, "response")) as [IncomingMessage];

  const mask = (text: string) =>
    masked.reduce((left, secret) => left.replaceAll(secret, "*".repeat(secret.length)), text);
  const { "transfer-encoding": _, ...received } = mapHeaders(answer, mask);
  const unpackers = bound.length > 0 && request.method !== "HEAD" ? unpackersOf(answer) : [];
  if (unpackers.length > 0) for (const name of ["content-encoding", "content-length"]) delete received[name];
  response.writeHead(answer.statusCode ?? 502, received).flushHeaders();
  await pipeline([answer, ...unpackers, ...(bound.length > 0 ? [masking(masked)] : []), response]);
}

function mapHeaders({ headersDistinct }: IncomingMessage, change: (value: string) => string): Record<string, string[]> {
  const kept = Object.entries(headersDistinct).filter(([name]) => !HOP_BY_HOP.test(name));
  return Object.fromEntries(kept.map(([name, values = []]) => [name, values.map(change)]));
}
