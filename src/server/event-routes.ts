import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { STORED_EVENT_TYPES } from "../core/events.js";
import type { TaskService } from "../tasks/service.js";
import { streamAlive } from "./event-source.js";
import { problem } from "./problems.js";
import { answer, refusals, taskParams } from "./shapes.js";
import type { Connection } from "./sockets.js";
import { feedSocket } from "./task-socket.js";

const eventId = z.coerce.number().int().min(0);
const storedEventSchema = z.object({
  id: z.int(),
  event: z.object({ type: z.string(), at: z.iso.datetime(), step: z.string().optional(), data: z.unknown() }),
});

const streamRoute = createRoute({
  method: "get",
  path: "/v1/tasks/{id}/events",
  operationId: "streamEvents",
  summary: "Follow a task's events until it has ended",
  request: {
    params: taskParams,
    headers: z.object({
      "last-event-id": z
        .string()
        .regex(/^\d{0,15}$/, "must be the id of an event")
        .optional(),
    }),
  },
  responses: {
    200: {
      description: "Server-sent events. Each one's data is {type, at, step?, data}",
      content: { "text/event-stream": { schema: z.object({ id: z.string().optional(), data: z.string() }) } },
    },
    ...refusals,
  },
});

const historyRoute = createRoute({
  method: "get",
  path: "/v1/tasks/{id}/history",
  operationId: "listEvents",
  summary: "Get a page of a task's stored events: the first after an id, or else the last",
  request: {
    params: taskParams,
    query: z.object({
      after: eventId.optional(),
      before: eventId.optional(),
      type: z.enum(STORED_EVENT_TYPES).optional(),
      limit: z.coerce.number().int().min(1).max(1000).default(100),
    }),
  },
  responses: { 200: answer("Oldest first", z.object({ events: z.array(storedEventSchema) })), ...refusals },
});

const socketRoute = createRoute({
  method: "get",
  path: "/v1/tasks/{id}/socket",
  operationId: "openSocket",
  summary: "Follow a task over a WebSocket, which stays open when it ends. Each message is {events, task?}",
  request: { params: taskParams, query: z.object({ after: eventId.default(0) }) },
  responses: { 101: { description: "The WebSocket" }, ...refusals },
});

export function addEventRoutes(app: OpenAPIHono, tasks: TaskService): void {
  app.openapi(historyRoute, async (c) =>
    c.json({ events: await tasks.as(c.var.caller).history(c.req.valid("param").id, c.req.valid("query")) }, 200),
  );

  app.openapi(socketRoute, async (c) => {
    const { id } = await tasks.as(c.var.caller).get(c.req.valid("param").id);
    const { accept } = c.env as Connection;
    if (!accept) return problem(426, "Open this route as a WebSocket, or use /events.", { upgrade: "websocket" });
    await accept((socket) => void feedSocket(socket, tasks.as(c.var.caller), id, c.req.valid("query").after));
    return c.body(null);
  });

  app.openapi(streamRoute, async (c) => {
    const { id } = await tasks.as(c.var.caller).get(c.req.valid("param").id);
    const after = Number(c.req.valid("header")["last-event-id"] ?? 0);
    return streamAlive(c, async (stream) => {
      const left = new AbortController();
      stream.onAbort(() => left.abort());
      for await (const batch of tasks.as(c.var.caller).events(id, { after, signal: left.signal }))
        for (const each of batch) await stream.writeSSE({ id: each.id?.toString(), data: JSON.stringify(each.event) });
    });
  });
}
