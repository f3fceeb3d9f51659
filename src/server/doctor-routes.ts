import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { type Checkup, FINDING_LEVELS } from "../core/findings.js";
import type { Services } from "../tasks/services.js";
import { answer, refusals } from "./shapes.js";

export const findingSchema = z
  .object({ subject: z.string(), level: z.enum(FINDING_LEVELS), text: z.string() })
  .meta({ id: "Finding" });

const checkupSchema = z
  .object({
    isRunning: z.boolean(),
    startedAt: z.iso.datetime().optional().describe("Absent until the first run since the server started"),
    findings: z.array(findingSchema),
  })
  .meta({ id: "Checkup" }) satisfies z.ZodType<Checkup>;

const startRoute = createRoute({
  method: "post",
  path: "/v1/doctor",
  operationId: "startCheckup",
  summary: "Start the checks of `tenax doctor`, unless they are running. Each model is called. For admins",
  responses: { 202: answer("The run that is under way", checkupSchema), ...refusals },
});

const getRoute = createRoute({
  method: "get",
  path: "/v1/doctor",
  operationId: "getCheckup",
  summary: "Get what the latest checks have found so far. For admins",
  responses: { 200: answer("The latest run", checkupSchema), ...refusals },
});

export function addDoctorRoutes(app: OpenAPIHono, { administration }: Services): void {
  app.openapi(startRoute, async (c) => c.json((await administration()).startCheckup(), 202));
  app.openapi(getRoute, async (c) => c.json((await administration()).checkup(), 200));
}
