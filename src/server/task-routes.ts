import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { TASK_STATUSES } from "../core/task.js";
import { MAX_SEARCH_CHARS, wordsIn } from "../core/task-search.js";
import {
  idempotencyKeySchema,
  messageSchema,
  newTaskSchema,
  replanSchema,
  resolutionSchema,
} from "../tasks/requests.js";
import type { TaskService } from "../tasks/service.js";
import { answer, body, refusals, taskParams, taskSchema } from "./shapes.js";

const keyHeader = z.object({ "idempotency-key": idempotencyKeySchema.optional() });
const givesTask = { 200: answer("The task", taskSchema), ...refusals };

/** A parameter may be given more than once, and an empty one counts as not given. */
const several = <Item extends z.ZodType>(item: Item, separator?: string) =>
  z.preprocess((given) => {
    const values = [given ?? []].flat().map(String);
    return values.flatMap((value) => (separator ? value.split(separator) : value)).filter(Boolean);
  }, z.array(item));

const labelsQuery = several(z.string().regex(/:/, "must be name:value"));

const pairsOf = (labels: string[]) =>
  labels.map((pair): [string, string] => [pair.slice(0, pair.indexOf(":")), pair.slice(pair.indexOf(":") + 1)]);

const listQuery = z.object({
  status: several(z.enum(TASK_STATUSES), ",").optional().describe("Any of these"),
  label: labelsQuery.optional().describe("All of these, each as name:value"),
  q: z.string().max(MAX_SEARCH_CHARS).optional().describe("Words that are all in the prompt or the id, in any case"),
  pending: z.enum(["true", "false"]).optional().describe("true: only tasks that wait with a pending item"),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  next: z.string().optional().describe("The `next` of the page before"),
});

export function addTaskRoutes(app: OpenAPIHono, tasks: TaskService): void {
  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks",
      operationId: "createTask",
      summary: "Start a task",
      request: {
        headers: keyHeader,
        body: body("The task", newTaskSchema),
      },
      responses: { 201: answer("The task, or the one that this key made before", taskSchema), ...refusals },
    }),
    async (c) => {
      const task = await tasks.as(c.var.caller).create(c.req.valid("json"), c.req.valid("header")["idempotency-key"]);
      return c.json(task, 201, { location: `/v1/tasks/${task.id}` });
    },
  );

  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks",
      operationId: "listTasks",
      summary: "List tasks, newest first",
      request: { query: listQuery },
      responses: {
        200: answer("A page", z.object({ tasks: z.array(taskSchema), next: z.string().optional() })),
        ...refusals,
      },
    }),
    async (c) => {
      const { status, label = [], q = "", pending, limit, next } = c.req.valid("query");
      const page = await tasks.as(c.var.caller).list({
        statuses: status?.length ? status : undefined,
        labels: pairsOf(label),
        words: wordsIn(q),
        isPending: pending === "true",
        limit,
        before: next,
      });
      return c.json(page, 200);
    },
  );

  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}",
      operationId: "getTask",
      summary: "Get a task",
      request: { params: taskParams },
      responses: givesTask,
    }),
    async (c) => c.json(await tasks.as(c.var.caller).get(c.req.valid("param").id), 200),
  );

  app.openapi(
    createRoute({
      method: "delete",
      path: "/v1/tasks/{id}",
      operationId: "deleteTask",
      summary: "Stop a task, and remove it with its files",
      request: { params: taskParams },
      responses: { 204: { description: "It is removed" }, ...refusals },
    }),
    async (c) => {
      await tasks.as(c.var.caller).remove(c.req.valid("param").id);
      return c.body(null, 204);
    },
  );

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/{id}/messages",
      operationId: "sendMessage",
      summary: "Steer a running task, or reopen an ended one",
      request: { params: taskParams, headers: keyHeader, body: body("The message", messageSchema) },
      responses: givesTask,
    }),
    async (c) =>
      c.json(
        await tasks
          .as(c.var.caller)
          .send(c.req.valid("param").id, c.req.valid("json").text, c.req.valid("header")["idempotency-key"]),
        200,
      ),
  );

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/{id}/pending/{pendingId}",
      operationId: "resolvePending",
      summary: "Answer a question, approve or deny a call, or allow more budget",
      request: {
        params: taskParams.extend({ pendingId: z.string() }),
        headers: keyHeader,
        body: body("The response", resolutionSchema),
      },
      responses: givesTask,
    }),
    async (c) => {
      const { id, pendingId } = c.req.valid("param");
      return c.json(
        await tasks
          .as(c.var.caller)
          .resolve(id, pendingId, c.req.valid("json"), c.req.valid("header")["idempotency-key"]),
        200,
      );
    },
  );

  const verbs = {
    cancel: "Stop a task and all that it runs",
    pause: "Let nothing new start until the task is resumed",
    resume: "Go on with a paused, blocked, failed or cancelled task",
  };
  for (const verb of ["cancel", "pause", "resume"] as const) {
    app.openapi(
      createRoute({
        method: "post",
        path: `/v1/tasks/{id}/${verb}`,
        operationId: `${verb}Task`,
        summary: verbs[verb],
        request: { params: taskParams },
        responses: givesTask,
      }),
      async (c) => c.json(await tasks.as(c.var.caller)[verb](c.req.valid("param").id), 200),
    );
  }

  for (const verb of ["retry", "skip"] as const) {
    app.openapi(
      createRoute({
        method: "post",
        path: `/v1/tasks/{id}/steps/{stepId}/${verb}`,
        operationId: `${verb}Step`,
        summary: verb === "retry" ? "Run a step again that did not complete" : "Skip a step, stopping it if it runs",
        request: { params: taskParams.extend({ stepId: z.string() }) },
        responses: givesTask,
      }),
      async (c) => {
        const { id, stepId } = c.req.valid("param");
        return c.json(await tasks.as(c.var.caller).steer(id, verb, stepId), 200);
      },
    );
  }

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/{id}/replan",
      operationId: "replanTask",
      summary: "Ask for a new plan",
      request: { params: taskParams, body: body("What to change, if anything", replanSchema) },
      responses: givesTask,
    }),
    async (c) => c.json(await tasks.as(c.var.caller).replan(c.req.valid("param").id, c.req.valid("json").text), 200),
  );

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/tasks/cancel",
      operationId: "cancelTasks",
      summary: "Cancel every task that has these labels and has not ended",
      request: { query: z.object({ label: labelsQuery.refine(({ length }) => length > 0, "must be given") }) },
      responses: { 200: answer("Their ids", z.object({ cancelled: z.array(z.string()) })), ...refusals },
    }),
    async (c) =>
      c.json({ cancelled: await tasks.as(c.var.caller).cancelAll(pairsOf(c.req.valid("query").label)) }, 200),
  );
}
