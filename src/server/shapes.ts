// What the API answers with, for the OpenAPI document.

import { z } from "zod";
import { ROLES } from "../core/roles.js";
import { PENDING_KINDS, STEP_STATUSES, TASK_STATUSES, type Task, VERIFIERS } from "../core/task.js";
import { budgetSchema } from "../settings/schema.js";

export const optionalText = z.string().optional();

export const fileSchema = z.object({ path: z.string(), size: z.int() }).meta({ id: "File" });

const stepSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    needs: z.array(z.string()),
    status: z.enum(STEP_STATUSES),
    reason: optionalText,
    verifiedBy: z.enum(["check", "judge"]).optional(),
    agent: optionalText.describe("Default: the task's"),
    causedBy: optionalText.describe("The earlier step whose wrong result it failed on"),
  })
  .meta({ id: "Step" });

const totalsSchema = z
  .object({
    modelCalls: z.int(),
    inputTokens: z.int().describe("Cached ones included"),
    outputTokens: z.int(),
    cachedTokens: z.int(),
    usd: z.number().optional().describe("Absent unless the price of every call is known"),
  })
  .meta({ id: "UsageTotals" });

export const taskSchema = z
  .object({
    id: z.string().describe("Also the Temporal workflow id"),
    prompt: z.string(),
    agent: z.string(),
    model: optionalText,
    owner: optionalText.describe("The user whose token started it"),
    labels: z.record(z.string(), z.string()),
    createdAt: z.iso.datetime(),
    endedAt: z.iso.datetime().optional(),
    status: z.enum(TASK_STATUSES),
    reason: optionalText.describe("Why it waits, is blocked or failed"),
    isPaused: z.boolean().optional(),
    answer: optionalText,
    output: z.unknown().optional().describe("It fits the task's outputSchema"),
    isOutputOfAgent: z
      .boolean()
      .optional()
      .describe("The schema is the profile's, and `answer` says the same in words"),
    checkFilesChanged: z
      .array(z.string())
      .optional()
      .describe("Files that the check runs or reads, and that the task changed"),
    repo: optionalText,
    forkedFrom: z.object({ task: z.string(), afterEvent: z.int() }).optional(),
    verifiedBy: z.enum(VERIFIERS).optional(),
    plan: z.object({ title: z.string(), rationale: optionalText, steps: z.array(stepSchema) }).optional(),
    used: z
      .array(
        z.object({
          kind: z.enum(["knowledge", "memory", "skill"]),
          id: z.string(),
          title: z.string(),
          source: optionalText,
        }),
      )
      .optional()
      .describe("What the team had stored, and the agent was shown"),
    mark: z.object({ right: z.boolean(), note: optionalText, at: z.iso.datetime() }).optional(),
    pending: z.array(
      z.object({
        id: z.string(),
        kind: z.enum(PENDING_KINDS),
        text: z.string(),
        step: optionalText,
        always: z.array(z.string()).optional(),
        callId: optionalText.describe("For the approval of a call: the id of its tool_call"),
        diff: optionalText.describe("For the approval of an edit: all that it would change, as a unified diff"),
        steps: z
          .array(stepSchema.pick({ id: true, title: true, needs: true }).extend({ check: optionalText }))
          .optional(),
      }),
    ),
    files: z.array(fileSchema).describe("Up to 200 that the task had made or changed when it ended"),
    usage: totalsSchema.extend({
      turns: z.int(),
      seconds: z.number(),
      byRole: z.partialRecord(z.enum(ROLES), totalsSchema),
      byStep: z.record(z.string(), totalsSchema),
    }),
    budget: budgetSchema.required(),
    temporalUrl: optionalText,
  })
  .meta({ id: "Task" }) satisfies z.ZodType<Task>;

const problemSchema = z
  .object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })
  .meta({ id: "Problem" });

export const taskParams = z.object({ id: z.string() });

export const body = <Schema extends z.ZodType>(description: string, schema: Schema) => ({
  description,
  required: true,
  content: { "application/json": { schema } },
});

export const answer = <Schema extends z.ZodType>(description: string, schema: Schema) => ({
  description,
  content: { "application/json": { schema } },
});

export const refusals = {
  "4XX": { description: "The cause", content: { "application/problem+json": { schema: problemSchema } } },
};
