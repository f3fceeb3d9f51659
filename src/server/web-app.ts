// The built web app. It holds no data, so it is served to anyone.
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import { ignoring } from "../core/errors.js";
import { PAGES } from "../core/pages.js";
import type { Services } from "../tasks/services.js";
import { faultOfHost } from "./access/origins.js";
import { problem } from "./problems.js";

const BUILT = new URL("../../dist/web/", import.meta.url);
const COMPRESSIBLE = /\.(html|m?js|css|svg|wasm)$/;

/** Nothing leaves for another host, and only the app's own files run. The component library writes style tags. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  "media-src 'self'",
  "connect-src 'self'",
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const GUARDS = {
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
  vary: "accept-encoding",
};

export function addWebApp(app: OpenAPIHono, { home: { settings } }: Services): void {
  const compressed = new Map<string, Buffer>();

  async function send(c: Context, name: string): Promise<Response> {
    const fault = faultOfHost(settings.server, new URL(c.req.url));
    if (fault) return problem(403, fault);
    const bytes = await readFile(new URL(name, BUILT)).catch(ignoring("ENOENT", "EISDIR", "ENOTDIR", "ENAMETOOLONG"));
    if (!bytes) return problem(404, `The web app has no file ${name}. Reload the page, or run: npm run build`);
    // An asset's name has a hash of its content.
    const isAsset = name.startsWith("assets/");
    const headers = {
      ...GUARDS,
      "content-type": getMimeType(name) ?? "application/octet-stream",
      "cache-control": isAsset ? "public, max-age=31536000, immutable" : "no-cache",
    };
    if (!isAsset || !COMPRESSIBLE.test(name) || !c.req.header("accept-encoding")?.includes("gzip"))
      return new Response(bytes, { headers });
    const small = compressed.get(name) ?? (await promisify(gzip)(bytes));
    compressed.set(name, small);
    return new Response(small, { headers: { ...headers, "content-encoding": "gzip" } });
  }

  for (const path of ["/", ...PAGES.map((page) => `/${page}/*`)]) app.get(path, (c) => send(c, "index.html"));
  // The address has been through URL, so it has no `..`, and this leaves out what could decode to one.
  app.get("/assets/:name{[\\w./-]+}", (c) => send(c, `assets/${c.req.param("name")}`));
}
