// What front ends may ask for. Each checks its input against these, and the OpenAPI document is made from them.

import { z } from "zod";
import { Refusal } from "../core/errors.js";
import { MAX_INPUT_FILES, MAX_PLAN_STEPS, MAX_TEXT_CHARS } from "../core/limits.js";
import { APPROVAL_POLICIES, MODES, type NewTask } from "../core/task.js";
import { clip } from "../core/text.js";
import { allowedHost, budgetSchema, imageName } from "../settings/schema.js";

const MAX_LABELS = 50;
const MAX_SCHEMA_CHARS = 50_000;
const MAX_SCHEMA_DEPTH = 64;
const MAX_FAULT_CHARS = 2000;

const text = z.string().max(MAX_TEXT_CHARS).regex(/\S/, "must not be empty");
const withoutNul = z.string().refine((value) => !value.includes("\0"), "must not have a NUL character");

/** Takes line breaks, the URL-safe alphabet and missing padding, as encoders write them. */
const base64 = z.string().refine((value) => {
  const digits = value.replace(/[\r\n]/g, "").replace(/={1,2}$/, "");
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1;
}, "is not base64");

const labels = z
  .record(withoutNul.regex(/^[^:]{1,100}$/, "must have 1 to 100 characters and no colon"), withoutNul.max(500))
  .refine((all) => Object.keys(all).length <= MAX_LABELS, `must be at most ${MAX_LABELS}`);

const command = withoutNul.max(10_000).regex(/\S/, "must not be empty");

const outputSchema = z
  .record(z.string(), z.unknown(), { error: "must be a JSON Schema, as an object" })
  .superRefine((schema, context) => {
    const isTooDeep = (value: unknown, depth: number): boolean =>
      typeof value === "object" &&
      value !== null &&
      (depth > MAX_SCHEMA_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1)));
    if (isTooDeep(schema, 1) || JSON.stringify(schema).length > MAX_SCHEMA_CHARS)
      context.addIssue({
        code: "custom",
        message: `must have at most ${MAX_SCHEMA_CHARS} characters and ${MAX_SCHEMA_DEPTH} levels`,
      });
  });

const stepId = z.string().trim().min(1).max(64);
const step = z.strictObject({
  id: stepId.optional(),
  title: z.string().trim().min(1).max(2000),
  needs: z.array(stepId).max(MAX_PLAN_STEPS).optional(),
  agent: z.string().optional(),
  check: command.optional(),
  redo: z.boolean().optional(),
});

export const newTaskSchema = z
  .strictObject({
    prompt: text,
    agent: z.string().max(300).optional().describe('A profile. Default: "general"'),
    model: z.string().max(300).optional().describe("A configured model's name"),
    mode: z.enum(MODES).optional().describe("The model decides (default), plan first, or no plan"),
    approvals: z.enum(APPROVAL_POLICIES).optional().describe('"ask": before every call that changes something'),
    check: command.optional().describe("A command that must exit 0 before the task is completed"),
    network: z
      .union([z.enum(["none", "public"]), z.strictObject({ allow: z.array(allowedHost).max(100) })], {
        error: 'must be "none", "public" or {"allow": [private hosts]}',
      })
      .optional()
      .describe("What commands, web_fetch and the browser reach. Default: the public internet"),
    budget: budgetSchema.optional().describe("Steps included, waiting not"),
    files: z
      .array(z.strictObject({ path: z.string().min(1).max(4096), base64 }))
      .max(MAX_INPUT_FILES)
      .optional(),
    labels: labels.optional(),
    approvePlan: z.boolean().optional().describe("Plan first, and have each plan wait for a person, who may edit it"),
    outputSchema: outputSchema.optional().describe("The JSON Schema of the task's output"),
    repo: withoutNul
      .min(1)
      .max(4096)
      .optional()
      .describe("A git URL, or a folder on the server. A copy is the workspace"),
    image: imageName.optional().describe("The Docker image to work in"),
    setup: command.optional().describe("A command that runs once, before the first turn"),
    webhook: withoutNul
      .min(1)
      .max(2000)
      .optional()
      .describe("An address that is told when the task ends or needs a person"),
    chat: withoutNul
      .min(1)
      .max(300)
      .optional()
      .describe('A chat that is told its questions and its result, such as "slack:C0123"'),
  })
  .meta({ id: "NewTask" }) satisfies z.ZodType<NewTask>;

export const replanSchema = z.strictObject({ text: text.optional() });

export const messageSchema = z.strictObject({ text });

export const resolutionSchema = z.union(
  [
    z.strictObject({ answer: text }),
    z.strictObject({
      approve: z.boolean(),
      reason: z.string().max(10_000).optional(),
      always: z.boolean().optional().describe("Also allow the item's `always` rules for the rest of the task"),
      steps: z
        .array(step)
        .min(1)
        .max(MAX_PLAN_STEPS)
        .optional()
        .describe("For a plan: the steps to run in place of its own"),
    }),
    z.strictObject({ budget: budgetSchema }),
  ],
  { error: 'must be {"answer": text}, {"approve": true or false, "reason"?: text} or {"budget": new limits}' },
);

export const idempotencyKeySchema = withoutNul.min(1).max(255);

/** One line that names each field that is wrong. */
export function describeIssues({ issues }: z.ZodError): string {
  const lines = issues.slice(0, 10).map((issue) => {
    const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    return `${issue.path.map(String).join(".") || "the body"}: ${message}`;
  });
  return clip(lines.join("; "), MAX_FAULT_CHARS);
}

/** Refuses what does not fit. */
export function parseRequest<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given, { error: (issue) => (issue.input === undefined ? "required" : undefined) });
  if (!parsed.success) throw new Refusal("invalid", describeIssues(parsed.error));
  return parsed.data;
}
