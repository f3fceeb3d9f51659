import { Readable } from "node:stream";
import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, MAX_LISTED_FILES } from "../core/files.js";
import type { FileInfo } from "../core/task.js";
import { formatBytes } from "../core/text.js";
import type { TaskService } from "../tasks/service.js";
import { filesToArchive, zipOf } from "./archive.js";
import { ANY_BYTES, fileResponse, typeOfName } from "./file-response.js";
import { answer, fileSchema, refusals, taskParams } from "./shapes.js";

const binary = { schema: z.string().meta({ format: "binary" }) };
const bytes = { "application/octet-stream": binary };
const listSchema = z.object({ files: z.array(fileSchema), isCut: z.boolean().describe("There are more files") });
/** A workspace's files are a model's work, so a browser must never run one as a page of this server. */
const INERT = {
  "content-disposition": "attachment",
  "content-security-policy": "sandbox; default-src 'none'",
  // Over plain HTTP a browser does not say which page asks, and one on another port would be given a script or an image.
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

export function addFileRoutes(app: OpenAPIHono, tasks: TaskService): void {
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/files",
      operationId: "listFiles",
      summary: `List up to ${MAX_LISTED_FILES} files of the workspace, without hidden ones and installed packages`,
      request: { params: taskParams },
      responses: { 200: answer("The files", listSchema), ...refusals },
    }),
    async (c) => {
      const files: FileInfo[] = [];
      const workspace = await tasks.as(c.var.caller).workspace(c.req.valid("param").id);
      for await (const { path, size, isFolder } of workspace.walk()) {
        if (isFolder) continue;
        if (files.length === MAX_LISTED_FILES) return c.json({ files, isCut: true }, 200);
        files.push({ path, size });
      }
      return c.json({ files, isCut: false }, 200);
    },
  );

  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/archive",
      operationId: "getArchive",
      summary: "The workspace as a zip, without links, installed packages, .git and .tenax",
      description: `More than ${MAX_ARCHIVE_FILES} files or ${formatBytes(MAX_ARCHIVE_BYTES)} are refused with 413.`,
      request: { params: taskParams },
      responses: { 200: { description: "The zip", content: { "application/zip": binary } }, ...refusals },
    }),
    async (c) => {
      const { id } = c.req.valid("param");
      const workspace = await tasks.as(c.var.caller).workspace(id);
      const files = await filesToArchive(workspace);
      const headers = {
        ...INERT,
        "content-type": "application/zip",
        "content-disposition": `attachment; filename="${encodeURIComponent(id)}.zip"`,
      };
      if (c.req.method === "HEAD") return new Response(null, { headers });
      const zip = Readable.from(zipOf(workspace, files), { objectMode: false });
      return new Response(Readable.toWeb(zip) as ReadableStream, { headers });
    },
  );

  // OpenAPI has no way to say that a parameter holds slashes, so these two are described apart from their routes.
  const path = "/v1/tasks/{id}/files/{path}";
  const route = "/v1/tasks/:id/files/:path{.+}";
  const params = taskParams.extend({ path: z.string().describe("Relative to the workspace") });

  app.openAPIRegistry.registerPath({
    method: "get",
    path,
    operationId: "getFile",
    summary: "Read a file of the workspace",
    request: { params },
    responses: {
      200: {
        description: "Its bytes, with the type that its name suggests. The ETag changes when it is written",
        content: { "*/*": binary },
      },
      ...refusals,
    },
  });
  app.get(route, async (c) => {
    const { id, path: name } = c.req.param();
    const type = typeOfName(name) ?? ANY_BYTES;
    const workspace = await tasks.as(c.var.caller).workspace(id);
    return fileResponse(c, await workspace.open(name), { ...INERT, "content-type": type });
  });

  app.openAPIRegistry.registerPath({
    method: "put",
    path,
    operationId: "putFile",
    summary: "Write a file of the workspace",
    request: { params, body: { content: bytes } },
    responses: { 200: answer("The file", fileSchema), ...refusals },
  });
  app.put(route, async (c) => {
    const { id, path: name } = c.req.param();
    return c.json(await tasks.as(c.var.caller).writeFile(id, name, Buffer.from(await c.req.arrayBuffer())));
  });
}
