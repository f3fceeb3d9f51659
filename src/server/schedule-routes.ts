import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import type { NewSchedule, Schedule } from "../core/schedule.js";
import { TASK_STATUSES } from "../core/task.js";
import { newTaskSchema } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import { answer, body, refusals } from "./shapes.js";

const newScheduleSchema = z
  .strictObject({
    cron: z.string().max(500).optional().describe("Five fields: minute, hour, day of month, month, day of week"),
    every: z.string().max(50).optional().describe('In place of cron: such as "30s" or "15m", counted from now'),
    timezone: z.string().max(100).optional().describe('Such as "Europe/Berlin". Default: "UTC"'),
    task: newTaskSchema,
    keepWorkspace: z.boolean().optional().describe("Each run begins with the files that the last one left"),
  })
  .meta({ id: "NewSchedule" }) satisfies z.ZodType<NewSchedule>;

const time = z.iso.datetime();
const lapse = z.object({ count: z.int(), lastAt: time, reason: z.string() }).optional();

const scheduleSchema = z
  .object({
    ...newScheduleSchema.required({ timezone: true, keepWorkspace: true }).shape,
    id: z.string().describe("Its runs have the label schedule:ID"),
    task: z.object(newTaskSchema.shape).omit({ files: true }),
    owner: z.string().optional().describe("The user whose token made it, and whose tasks its runs are"),
    createdAt: time,
    paused: z.boolean(),
    nextRunAt: time.optional().describe("In the past where a run is still to catch up"),
    heldUp: z.string().optional().describe("Why a run that is due has not started"),
    runs: z.int(),
    lastRun: z
      .object({
        taskId: z.string(),
        scheduledAt: time,
        status: z.enum([...TASK_STATUSES, "deleted"]),
        reason: z.string().optional(),
      })
      .optional(),
    skipped: lapse.describe("Times that brought no run"),
    superseded: lapse.describe("Runs that still waited for a person when the next was due, and were cancelled"),
  })
  .meta({ id: "Schedule" }) satisfies z.ZodType<Schedule>;

const request = { params: z.object({ id: z.string() }) };

const VERBS = [
  ["get", "Get a schedule"],
  ["pause", "Start no runs until the schedule is resumed"],
  ["resume", "Go on with a paused schedule, from its next time"],
  ["trigger", "Start a run now, which is then the schedule's lastRun"],
] as const;

export function addScheduleRoutes(app: OpenAPIHono, { schedules }: Services): void {
  const create = createRoute({
    method: "post",
    path: "/v1/schedules",
    operationId: "createSchedule",
    summary: "Run a task on a schedule",
    request: { body: body("The schedule", newScheduleSchema) },
    responses: { 201: answer("The schedule", scheduleSchema), ...refusals },
  });
  app.openapi(create, async (c) => {
    const schedule = await schedules.as(c.var.caller).create(c.req.valid("json"));
    return c.json(schedule, 201, { location: `/v1/schedules/${schedule.id}` });
  });

  const list = createRoute({
    method: "get",
    path: "/v1/schedules",
    operationId: "listSchedules",
    summary: "List schedules, oldest first",
    responses: { 200: answer("All of them", z.object({ schedules: z.array(scheduleSchema) })), ...refusals },
  });
  app.openapi(list, async (c) => c.json({ schedules: await schedules.as(c.var.caller).list() }, 200));

  for (const [verb, summary] of VERBS) {
    const route = createRoute({
      method: verb === "get" ? "get" : "post",
      path: verb === "get" ? "/v1/schedules/{id}" : `/v1/schedules/{id}/${verb}`,
      operationId: `${verb}Schedule`,
      summary,
      request,
      responses: { 200: answer("The schedule", scheduleSchema), ...refusals },
    });
    app.openapi(route, async (c) => c.json(await schedules.as(c.var.caller)[verb](c.req.valid("param").id), 200));
  }

  const remove = createRoute({
    method: "delete",
    path: "/v1/schedules/{id}",
    operationId: "deleteSchedule",
    summary: "Remove a schedule and the files that it keeps. Its runs stay",
    request,
    responses: { 204: { description: "It is removed" }, ...refusals },
  });
  app.openapi(remove, async (c) => {
    await schedules.as(c.var.caller).remove(c.req.valid("param").id);
    return c.body(null, 204);
  });
}
