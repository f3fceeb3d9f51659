// What front ends may ask for. Each checks its input against these, and the OpenAPI document is made from them.

import { z } from "zod";
import { unknownAgent } from "../core/agents.js";
import { MAX_TEXT_CHARS } from "../core/limits.js";
import { APPROVAL_POLICIES, MODES, type NewTask } from "../core/task.js";
import { allowedHost, budgetSchema } from "../settings/schema.js";

const MAX_FILES = 1000;
const MAX_LABELS = 50;

const text = z.string().max(MAX_TEXT_CHARS).regex(/\S/, "must not be empty");
const withoutNul = z.string().refine((value) => !value.includes("\0"), "must not have a NUL character");

/** Takes line breaks, the URL-safe alphabet and missing padding, as encoders write them. */
const base64 = z.string().refine((value) => {
  const digits = value.replace(/[\r\n]/g, "").replace(/={1,2}$/, "");
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1;
}, "is not base64");

const agent = z.string().superRefine((name, context) => {
  const message = unknownAgent(name);
  if (message) context.addIssue({ code: "custom", message });
});

const labels = z
  .record(withoutNul.regex(/^[^:]{1,100}$/, "must have 1 to 100 characters and no colon"), withoutNul.max(500))
  .refine((all) => Object.keys(all).length <= MAX_LABELS, `must be at most ${MAX_LABELS}`);

export const newTaskSchema = z
  .strictObject({
    prompt: text,
    agent: agent.optional().describe('A profile. Default: "general"'),
    model: z.string().max(300).optional().describe("A configured model's name"),
    mode: z.enum(MODES).optional().describe("The model decides (default), plan first, or no plan"),
    approvals: z.enum(APPROVAL_POLICIES).optional().describe('"ask": before every call that changes something'),
    check: withoutNul
      .max(10_000)
      .regex(/\S/, "must not be empty")
      .optional()
      .describe("A command that must exit 0 before the task is completed"),
    network: z
      .union([z.enum(["none", "public"]), z.strictObject({ allow: z.array(allowedHost).max(100) })], {
        error: 'must be "none", "public" or {"allow": [private hosts]}',
      })
      .optional()
      .describe("What commands, web_fetch and the browser reach. Default: the public internet"),
    budget: budgetSchema.optional().describe("Steps included, waiting not"),
    files: z
      .array(z.strictObject({ path: z.string().min(1).max(4096), base64 }))
      .max(MAX_FILES)
      .optional(),
    labels: labels.optional(),
  })
  .meta({ id: "NewTask" }) satisfies z.ZodType<NewTask>;

export const messageSchema = z.strictObject({ text });

export const resolutionSchema = z.union(
  [
    z.strictObject({ answer: text }),
    z.strictObject({
      approve: z.boolean(),
      reason: z.string().max(10_000).optional(),
      always: z.boolean().optional().describe("Also allow the item's `always` rules for the rest of the task"),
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
  return lines.join("; ");
}
