import { Readable } from "node:stream";
import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { getMimeType } from "hono/utils/mime";
import { z } from "zod";
import type { FileInfo } from "../core/task.js";
import type { TaskService } from "../tasks/service.js";
import { answer, fileSchema, refusals, taskParams } from "./shapes.js";

const MAX_LISTED = 10_000;
const bytes = { "application/octet-stream": { schema: z.string().meta({ format: "binary" }) } };
/** A workspace's files are a model's work, so a browser must never run one as a page of this server. */
const INERT = {
  "content-disposition": "attachment",
  "content-security-policy": "sandbox; default-src 'none'",
  "x-content-type-options": "nosniff",
};

export function addFileRoutes(app: OpenAPIHono, tasks: TaskService): void {
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/files",
      operationId: "listFiles",
      summary: `List up to ${MAX_LISTED} files of the workspace, without hidden ones and installed packages`,
      request: { params: taskParams },
      responses: { 200: answer("The files", z.object({ files: z.array(fileSchema) })), ...refusals },
    }),
    async (c) => {
      const files: FileInfo[] = [];
      for await (const { path, size, isFolder } of (await tasks.workspace(c.req.valid("param").id)).walk()) {
        if (!isFolder && files.push({ path, size }) === MAX_LISTED) break;
      }
      return c.json({ files }, 200);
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
    responses: { 200: { description: "Its bytes", content: bytes }, ...refusals },
  });
  app.get(route, async (c) => {
    const { id, path: name } = c.req.param();
    const { file, size } = await (await tasks.workspace(id)).open(name);
    const type = getMimeType(name)?.split(";")[0] ?? "application/octet-stream";
    const headers = { ...INERT, "content-type": type, "content-length": String(size) };
    if (size > 0 && c.req.method !== "HEAD") {
      return new Response(Readable.toWeb(file.createReadStream({ end: size - 1 })) as ReadableStream, { headers });
    }
    await file.close();
    return new Response(null, { headers });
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
    return c.json(await tasks.writeFile(id, name, Buffer.from(await c.req.arrayBuffer())));
  });
}
