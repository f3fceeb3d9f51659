// Pages that the agent made, for a frame of the web app. They have no origin, and reach only their own task's files.
import { isAscii } from "node:buffer";
import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { getMimeType } from "hono/utils/mime";
import { z } from "zod";
import { encodingOf } from "../core/encoding.js";
import { Refusal } from "../core/errors.js";
import type { Preview } from "../core/files.js";
import { TokenStore } from "../store/tokens.js";
import type { Services } from "../tasks/services.js";
import { faultOfHost } from "./access/origins.js";
import { readTicket, writeTicket } from "./access/tickets.js";
import { fileResponse, type OpenFile } from "./file-response.js";
import { answer, body, refusals, taskParams } from "./shapes.js";

const LIFE_MS = 3600_000;
const SAMPLE_BYTES = 256 * 1024;
const DECLARES_CHARSET = /<meta[^>]{0,200}charset|^@charset|^<\?xml[^>]{0,100}encoding/i;

const requestSchema = z.strictObject({ scripts: z.boolean().default(false).describe("Pages may run their scripts") });
const previewSchema = z
  .object({ url: z.string().describe("On this server. A file's path goes after it"), expiresAt: z.iso.datetime() })
  .meta({ id: "Preview" }) satisfies z.ZodType<Preview>;

export function addPreviewRoutes(app: OpenAPIHono, { tasks, home }: Services): void {
  const tokens = new TokenStore(home.journal.access);

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/{id}/previews",
      operationId: "createPreview",
      summary: "An address that serves the workspace for an hour, with no token, to a sandboxed frame",
      request: { params: taskParams, body: body("What the pages may do", requestSchema) },
      responses: { 201: answer("The address", previewSchema), ...refusals },
    }),
    async (c) => {
      const { id: taskId } = await tasks.as(c.var.caller).get(c.req.valid("param").id);
      const expiresAt = Date.now() + LIFE_MS;
      const runsScripts = c.req.valid("json").scripts;
      const ticket = writeTicket(home.token, { taskId, runsScripts, tokenId: c.var.caller.tokenId, expiresAt });
      return c.json({ url: `/previews/${ticket}/`, expiresAt: new Date(expiresAt).toISOString() }, 201);
    },
  );

  app.get("/previews/:ticket/:path{.+}", async (c) => {
    const { ticket: text, path } = c.req.param();
    const url = new URL(c.req.url);
    const { server } = home.settings;
    const fault = faultOfHost(server, url);
    if (fault) throw new Refusal("forbidden", fault);
    const ticket = readTicket(home.token, text);
    if (!ticket || (await tokens.hasEnded(ticket.tokenId)))
      throw new Refusal("forbidden", "This preview has expired. Open the file again.");
    // Only the policy of the page around a frame keeps it from going to another address.
    if (c.req.header("sec-fetch-dest") === "document")
      throw new Refusal("forbidden", "A preview is shown only inside Tenax's page. Open the file there.");
    const name = path.endsWith("/") ? `${path}index.html` : path;
    const opened = await (await tasks.workspace(ticket.taskId)).open(name);
    const sources = [url.origin, server.publicUrl ?? []].flat().map((origin) => `${origin}/previews/${text}/`);
    const guards = guardsOf(sources.join(" "), ticket.runsScripts);
    return fileResponse(c, opened, { ...guards, "content-type": await typeOf(name, opened) });
  });
}

function guardsOf(own: string, runsScripts: boolean): Record<string, string> {
  const policy = [
    runsScripts ? "sandbox allow-scripts" : "sandbox",
    "default-src 'none'",
    `script-src ${runsScripts ? `${own} 'unsafe-inline' 'unsafe-eval'` : "'none'"}`,
    `style-src ${own} 'unsafe-inline'`,
    ...["img", "font", "media", "connect"].map((kind) => `${kind}-src ${own} data: blob:`),
    `base-uri ${own}`,
    "form-action 'none'",
    "frame-ancestors 'self'",
  ];
  return {
    "content-security-policy": policy.join("; "),
    // Where a browser knows it, this also stops what the policy cannot: early connections, look-ups and WebRTC.
    "connection-allowlist": "(response-origin)",
    // To a page with no origin, its own modules, fonts and data are another's.
    "access-control-allow-origin": "*",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
  };
}

/** A browser would read text that names no charset as Latin-1. */
async function typeOf(name: string, { file }: OpenFile): Promise<string> {
  const [type = "application/octet-stream", isText] = getMimeType(name)?.split(";") ?? [];
  if (!isText) return type;
  const { buffer, bytesRead } = await file.read(Buffer.alloc(SAMPLE_BYTES), { position: 0 });
  const start = buffer.subarray(0, bytesRead);
  const encoding = encodingOf(start) ?? "utf-8";
  const isSurelyUtf8 = encoding === "utf-8" && !isAscii(start);
  return !isSurelyUtf8 && DECLARES_CHARSET.test(start.toString("latin1", 0, 1024))
    ? type
    : `${type}; charset=${encoding}`;
}
