import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { checkMayDelegate } from "../core/callers.js";
import { Refusal } from "../core/errors.js";
import type { Evaluation } from "../core/evals.js";
import { clip } from "../core/text.js";
import { describeFaults, newEvaluationSchema, variantSchema } from "../evals/requests.js";
import { checkMayRequest } from "../tasks/permissions.js";
import type { Services } from "../tasks/services.js";
import { answer, body, refusals } from "./shapes.js";

const trialSchema = z
  .object({
    case: z.string(),
    variant: z.string(),
    repeat: z.int().describe("From 1"),
    state: z
      .enum(["not_started", "running", "passed", "failed", "error", "cancelled"])
      .describe("error: it could not be run or graded, through no fault of the agent's"),
    taskId: z.string().optional(),
    status: z.enum(["completed", "blocked", "failed", "cancelled"]).optional().describe("How its task ended"),
    faults: z.array(z.string()).describe("Each expectation that did not hold, or the error"),
    usage: z
      .object({
        turns: z.int(),
        inputTokens: z.int(),
        outputTokens: z.int(),
        usd: z.number().optional(),
        seconds: z.number(),
      })
      .optional()
      .describe("The task's, without the grading"),
  })
  .meta({ id: "Trial" });

const evaluationSchema = z
  .object({
    id: z.string().describe("Its tasks have the label evaluation:ID"),
    name: z.string(),
    status: z.enum(["running", "completed", "cancelled"]),
    createdAt: z.iso.datetime(),
    endedAt: z.iso.datetime().optional(),
    cases: z.array(z.object({ name: z.string(), tags: z.array(z.string()).optional() })),
    variants: z.array(variantSchema),
    repeats: z.int(),
    faults: newEvaluationSchema.shape.faults,
    trials: z.array(trialSchema),
  })
  .meta({ id: "Evaluation" }) satisfies z.ZodType<Evaluation>;

const request = { params: z.object({ id: z.string() }) };

const VERBS = [
  ["get", "Get an evaluation with its trials"],
  ["cancel", "Stop an evaluation's tasks. The trials that have ended stay"],
] as const;

export function addEvaluationRoutes(app: OpenAPIHono, { evaluations, home }: Services): void {
  const create = createRoute({
    method: "post",
    path: "/v1/evaluations",
    operationId: "createEvaluation",
    summary: "Run cases as tasks, and grade them",
    request: { body: body("The evaluation", newEvaluationSchema) },
    responses: { 201: answer("The evaluation", evaluationSchema), ...refusals },
  });
  app.openapi(
    create,
    async (c) => {
      checkMayDelegate(c.var.caller, "run an evaluation, whose commands run unasked");
      for (const each of c.req.valid("json").cases) checkMayRequest(home, c.var.caller, each);
      const evaluation = await evaluations.create(c.req.valid("json"));
      return c.json(evaluation, 201, { location: `/v1/evaluations/${evaluation.id}` });
    },
    (result, c) => (result.success ? undefined : refuse(result.error, c.req.json())),
  );

  const list = createRoute({
    method: "get",
    path: "/v1/evaluations",
    operationId: "listEvaluations",
    summary: "List evaluations, newest first",
    responses: { 200: answer("All of them", z.object({ evaluations: z.array(evaluationSchema) })), ...refusals },
  });
  app.openapi(list, async (c) => c.json({ evaluations: await evaluations.list() }, 200));

  for (const [verb, summary] of VERBS) {
    const route = createRoute({
      method: verb === "get" ? "get" : "post",
      path: verb === "get" ? "/v1/evaluations/{id}" : `/v1/evaluations/{id}/${verb}`,
      operationId: `${verb}Evaluation`,
      summary,
      request,
      responses: { 200: answer("The evaluation", evaluationSchema), ...refusals },
    });
    app.openapi(route, async (c) => c.json(await evaluations[verb](c.req.valid("param").id), 200));
  }

  const remove = createRoute({
    method: "delete",
    path: "/v1/evaluations/{id}",
    operationId: "deleteEvaluation",
    summary: "Remove an evaluation and its tasks",
    request,
    responses: { 204: { description: "It is removed" }, ...refusals },
  });
  app.openapi(remove, async (c) => {
    await evaluations.remove(c.req.valid("param").id);
    return c.body(null, 204);
  });
}

async function refuse(error: z.ZodError, given: Promise<unknown>): Promise<never> {
  throw new Refusal("invalid", clip(describeFaults(error, await given), 2000));
}
