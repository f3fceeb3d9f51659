import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import {
  MAX_MEMORY_CHARS,
  MAX_SUBJECT_CHARS,
  MAX_SUBJECTS,
  MEMORY_ORIGINS,
  type Memory,
  type MemoryEdit,
  type NewMemory,
} from "../core/memory.js";
import { memoriesOf } from "../tasks/memories.js";
import type { Services } from "../tasks/services.js";
import { answer, body, refusals, taskParams, taskSchema } from "./shapes.js";

const words = (max: number) => z.string().trim().min(1, "must not be empty").max(max);

const newMemorySchema = z
  .strictObject({
    text: words(MAX_MEMORY_CHARS),
    about: z.array(words(MAX_SUBJECT_CHARS)).max(MAX_SUBJECTS).optional().describe("Jobs, hosts and services"),
    always: z.boolean().optional().describe("Put it before every task, whatever the request"),
  })
  .meta({ id: "NewMemory" }) satisfies z.ZodType<NewMemory>;

const editSchema = z
  .strictObject({
    ...newMemorySchema.shape,
    accepted: z.boolean(),
    team: z.literal(true).describe("Make a user's memory the team's. For admins"),
  })
  .partial()
  .refine((edit) => Object.keys(edit).length > 0, "must have text, about, always, accepted or team")
  .meta({ id: "MemoryEdit" }) satisfies z.ZodType<MemoryEdit>;

const memorySchema = z
  .object({
    id: z.string(),
    text: z.string(),
    about: z.array(z.string()),
    origin: z.enum(MEMORY_ORIGINS),
    owner: z.string().optional().describe("Only this user's tasks are shown it. With none it is the team's"),
    sourceTask: z.string().optional().describe("It may have been deleted since"),
    accepted: z.boolean().describe("Until a person accepts it, it is never put before a task unasked"),
    always: z.boolean(),
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: "Memory" }) satisfies z.ZodType<Memory>;

const listQuery = z.object({
  q: z.string().max(MAX_MEMORY_CHARS).optional().describe("Words to search for. The best matches come first"),
  about: z.string().max(MAX_SUBJECT_CHARS).optional().describe("A job, host or service"),
  task: z.string().optional().describe("The source task"),
  accepted: z.stringbool().optional(),
  always: z.stringbool().optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default: 100"),
  next: z.string().regex(/^\d+$/, "must be the `next` of the page before").optional(),
});

const markSchema = z.strictObject({
  right: z.boolean(),
  note: z.string().trim().max(MAX_MEMORY_CHARS).optional().describe("With a mark of wrong, it proposes a lesson"),
});

const params = z.object({ id: z.string() });
const givesMemory = { 200: answer("The memory", memorySchema), ...refusals };

export function addMemoryRoutes(app: OpenAPIHono, { home, tasks }: Services): void {
  const memories = (c: Context) => memoriesOf(home.journal.access, c.var.caller);

  const list = createRoute({
    method: "get",
    path: "/v1/memories",
    operationId: "listMemories",
    summary: "List memories, newest first, or search them",
    request: { query: listQuery },
    responses: {
      200: answer("A page", z.object({ memories: z.array(memorySchema), next: z.string().optional() })),
      ...refusals,
    },
  });
  app.openapi(list, async (c) => c.json(await memories(c).list(c.req.valid("query")), 200));

  const create = createRoute({
    method: "post",
    path: "/v1/memories",
    operationId: "createMemory",
    summary: "Add a memory, which counts as accepted. A user's is their own, and an admin's the team's",
    request: { body: body("The memory", newMemorySchema) },
    responses: { 201: answer("The memory, or the one that had this text", memorySchema), ...refusals },
  });
  app.openapi(create, async (c) => {
    const memory = await memories(c).add(c.req.valid("json"));
    return c.json(memory, 201, { location: `/v1/memories/${memory.id}` });
  });

  const get = createRoute({
    method: "get",
    path: "/v1/memories/{id}",
    operationId: "getMemory",
    summary: "Get a memory",
    request: { params },
    responses: givesMemory,
  });
  app.openapi(get, async (c) => c.json(await memories(c).get(c.req.valid("param").id), 200));

  const edit = createRoute({
    method: "patch",
    path: "/v1/memories/{id}",
    operationId: "editMemory",
    summary: "Change a memory",
    request: { params, body: body("What is to change", editSchema) },
    responses: givesMemory,
  });
  app.openapi(edit, async (c) => c.json(await memories(c).edit(c.req.valid("param").id, c.req.valid("json")), 200));

  const accept = createRoute({
    method: "post",
    path: "/v1/memories/{id}/accept",
    operationId: "acceptMemory",
    summary: "Let a memory be put before the tasks that it matches",
    request: { params },
    responses: givesMemory,
  });
  app.openapi(accept, async (c) => c.json(await memories(c).edit(c.req.valid("param").id, { accepted: true }), 200));

  const remove = createRoute({
    method: "delete",
    path: "/v1/memories/{id}",
    operationId: "deleteMemory",
    summary: "Delete a memory",
    request: { params },
    responses: { 204: { description: "It is deleted" }, ...refusals },
  });
  app.openapi(remove, async (c) => {
    await memories(c).remove(c.req.valid("param").id);
    return c.body(null, 204);
  });

  const mark = createRoute({
    method: "post",
    path: "/v1/tasks/{id}/mark",
    operationId: "markTask",
    summary: "Say whether an ended task's result was right",
    request: { params: taskParams, body: body("The mark, which replaces an earlier one", markSchema) },
    responses: { 200: answer("The task", taskSchema), ...refusals },
  });
  app.openapi(mark, async (c) =>
    c.json(await tasks.as(c.var.caller).mark(c.req.valid("param").id, c.req.valid("json")), 200),
  );
}
