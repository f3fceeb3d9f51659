import { Readable } from "node:stream";
import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { publicTask } from "../core/task-record.js";
import { EXPORT_FORMATS, exportTask } from "../tasks/export.js";
import { messageSchema } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import { answer, body, refusals, taskParams, taskSchema } from "./shapes.js";

const MEDIA_TYPES = { markdown: "text/markdown", jsonl: "application/jsonl" };

const forkSchema = z
  .strictObject({
    afterEvent: z
      .int("must be the id of an event: a whole number from 1")
      .optional()
      .describe("Default: the last event"),
    prompt: messageSchema.shape.text.optional().describe("A message that only the fork gets"),
  })
  .meta({ id: "Fork" });

export function addHistoryRoutes(app: OpenAPIHono, { tasks, home: { journal } }: Services): void {
  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/{id}/fork",
      operationId: "forkTask",
      summary: "Start a task from the conversation, plan and files that this one had at an event",
      request: { params: taskParams, body: body("Where to fork", forkSchema) },
      responses: { 201: answer("The new task", taskSchema), ...refusals },
    }),
    async (c) => {
      const fork = await tasks.as(c.var.caller).fork(c.req.valid("param").id, c.req.valid("json"));
      return c.json(fork, 201, { location: `/v1/tasks/${fork.id}` });
    },
  );

  const content = Object.fromEntries(Object.values(MEDIA_TYPES).map((type) => [type, { schema: z.string() }]));
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/export",
      operationId: "exportTask",
      summary: "Get a task and its events so far, as one document",
      request: { params: taskParams, query: z.object({ format: z.enum(EXPORT_FORMATS).default("markdown") }) },
      responses: { 200: { description: "The document", content }, ...refusals },
    }),
    async (c) => {
      const { format } = c.req.valid("query");
      const task = await tasks.as(c.var.caller).load(c.req.valid("param").id);
      const parts = Readable.from(exportTask(journal, publicTask(task), task.lastEvent, format), { objectMode: false });
      const headers = { "content-type": `${MEDIA_TYPES[format]}; charset=utf-8`, "x-content-type-options": "nosniff" };
      return new Response(Readable.toWeb(parts) as ReadableStream, { headers });
    },
  );
}
