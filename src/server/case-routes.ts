import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import type { EvalCase } from "../core/evals.js";
import { caseSchema } from "../evals/requests.js";
import type { Services } from "../tasks/services.js";
import { answer, refusals, taskParams } from "./shapes.js";

const madeSchema = z.object({
  case: caseSchema as z.ZodType<EvalCase>,
  notes: z.array(z.string()).describe("What a person should check or add"),
});

export function addCaseRoutes(app: OpenAPIHono, { tasks, home }: Services): void {
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/case",
      operationId: "getTaskCase",
      summary: "Get a task that has ended as an evaluation's case, with the results of its outside calls recorded",
      request: { params: taskParams },
      responses: { 200: answer("The case", madeSchema), ...refusals },
    }),
    async (c) => {
      const { id } = await tasks.as(c.var.caller).get(c.req.valid("param").id);
      const { caseOfTask } = await import("../evals/from-task/case.js");
      return c.json(await caseOfTask(home, id), 200);
    },
  );
}
