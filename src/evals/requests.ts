// What an evaluation may ask for.
import { z } from "zod";
import { Refusal } from "../core/errors.js";
import type { EvalCase, NewEvaluation, Variant } from "../core/evals.js";
import { objectOf, objectsOf } from "../core/json.js";
import { MAX_TEXT_CHARS } from "../core/limits.js";
import type { NewTask } from "../core/task.js";
import { clip } from "../core/text.js";
import { checkToolName } from "../settings/tool-name.js";
import { checkRequest } from "../tasks/create.js";
import type { OpenHome } from "../tasks/open-home.js";
import { describeIssues, newTaskSchema } from "../tasks/requests.js";
import { faultOfPattern } from "./grading/facts.js";
import { plainPath, SITE_MARK } from "./running/site.js";

const MAX_CASES = 2000;
const MAX_VARIANTS = 10;
const MAX_REPEATS = 100;
const MAX_TRIALS = 10_000;
const MAX_PARALLEL = 50;

const task = newTaskSchema.shape;
const text = task.prompt;
const name = z
  .string()
  .max(200)
  .regex(/\S/, "must not be empty")
  .regex(/^\P{Cc}*$/u, "must be one line");
const facts = z.array(text).max(100).optional();
const toolName = name.superRefine(checkToolName);
const toolNames = z.array(toolName).max(100).optional();

/** Refuses what `faultOf` has something to say about. */
const sound =
  <T>(faultOf: (value: T) => string | undefined) =>
  (value: T, context: z.RefinementCtx) => {
    const message = faultOf(value);
    if (message) context.addIssue({ code: "custom", message });
  };

const files = task.files.unwrap().superRefine(sound(faultOfPaths)).optional();

const expectations = z
  .strictObject({
    status: z
      .array(z.enum(["completed", "blocked", "failed", "cancelled"]))
      .min(1)
      .optional()
      .describe("Default: completed"),
    command: task.check.describe("Must exit 0 in the workspace. The answer is in the file $TENAX_ANSWER"),
    files: files.describe("Written after the task has ended, and before the command"),
    answer: z
      .strictObject({
        contains: facts,
        lacks: facts,
        matches: z.string().min(1).max(2000).superRefine(sound(faultOfPattern)).optional(),
      })
      .optional(),
    output: z.unknown().optional().describe("The task's output has all of this"),
    tools: z.strictObject({ used: toolNames, notUsed: toolNames }).optional(),
    judge: text.optional().describe("A rubric for the verify role's model"),
  })
  .refine(({ files, command }) => !files?.length || command, "has files, and no command that would use them");

const recordedCall = z.strictObject({
  tool: toolName,
  arguments: z.record(z.string(), z.unknown()),
  result: z.string().max(MAX_TEXT_CHARS),
  isError: z.boolean().optional(),
  opened: z.array(text).max(100).optional().describe("The addresses of the pages that it read, besides its url"),
  files,
  description: z.string().max(MAX_TEXT_CHARS).optional(),
  parameters: z.record(z.string(), z.unknown()).optional(),
});

export const caseSchema = newTaskSchema
  .pick({
    prompt: true,
    agent: true,
    mode: true,
    check: true,
    setup: true,
    outputSchema: true,
    network: true,
    repo: true,
    budget: true,
  })
  .extend({
    name,
    tags: z.array(name).max(50).optional(),
    files,
    site: files.describe(`Served to the task over HTTP. ${SITE_MARK} in the prompt is the address`),
    answers: z.array(text).max(100).optional().describe("For the agent's questions, in order"),
    recorded: z.array(recordedCall).max(2000).optional(),
    flink: z
      .base64()
      .min(1)
      .optional()
      .describe("A recording of Flink, which the Flink tools read in place of a cluster"),
    expect: expectations,
  })
  .refine(
    ({ prompt, site }) => site?.length || !prompt.includes(SITE_MARK),
    `has ${SITE_MARK} in its prompt, and no site`,
  )
  .meta({ id: "EvalCase" }) satisfies z.ZodType<EvalCase>;

export const variantSchema = z
  .strictObject({
    name,
    model: task.model,
    agent: task.agent,
    prompt: text.optional().describe("In place of the profile's prompt"),
    verify: z.boolean().optional().describe("With false, a claim of success is taken on trust"),
  })
  .meta({ id: "Variant" }) satisfies z.ZodType<Variant>;

export const newEvaluationSchema = z
  .strictObject({
    name,
    cases: z.array(caseSchema).min(1).max(MAX_CASES).superRefine(sound(faultOfNames)),
    variants: z.array(variantSchema).min(1).max(MAX_VARIANTS).superRefine(sound(faultOfNames)).optional(),
    repeats: z.int().min(1).max(MAX_REPEATS).optional().describe("Default: 1"),
    parallel: z.int().min(1).max(MAX_PARALLEL).optional().describe("Trials at once. Default: 4"),
    faults: z
      .array(z.string().max(5000))
      .max(MAX_CASES)
      .optional()
      .describe("Cases that could not be read, for reports"),
  })
  .refine(
    ({ cases, variants, repeats = 1 }) => cases.length * (variants?.length ?? 1) * repeats <= MAX_TRIALS,
    `cases × variants × repeats must be at most ${MAX_TRIALS}`,
  )
  .meta({ id: "NewEvaluation" }) satisfies z.ZodType<NewEvaluation>;

/** Names each case and variant that is wrong, where the error has only its number. */
export function describeFaults({ issues }: z.ZodError, given: unknown): string {
  const named = issues.slice(0, 10).map((issue) => {
    const [list, index, ...rest] = issue.path;
    const found = typeof index === "number" && objectsOf(objectOf(given)[String(list)])[index]?.name;
    if (typeof found !== "string") return issue;
    const label = labelOf(list === "cases" ? "case" : "variant", found);
    return { ...issue, path: [rest.length > 0 ? `${label}, ${rest.join(".")}` : label] };
  });
  return describeIssues(new z.ZodError(named));
}

/** Refuses what is well formed and still cannot work here. */
export async function checkEvaluation(home: OpenHome, { cases, variants = [] }: NewEvaluation): Promise<void> {
  const checked = new Set<string>();
  const check = async (label: string, request: Omit<NewTask, "prompt">) => {
    if (checked.size === checked.add(JSON.stringify(request)).size) return;
    await checkRequest(home, { prompt: "", ...request }).catch((error) => {
      throw error instanceof Refusal ? new Refusal(error.kind, `${label}, ${error.message}`) : error;
    });
  };
  const withSite = home.journal.isShared && cases.find(({ site }) => site?.length);
  if (withSite) {
    throw new Refusal(
      "invalid",
      `${labelOf("case", withSite.name)}, site: it is served on one machine's loopback, which a cluster's workers cannot reach. Leave the case out, or run it without TENAX_DATABASE_URL.`,
    );
  }
  for (const { name, agent, model } of variants) await check(labelOf("variant", name), { agent, model });
  for (const { name, agent, outputSchema, network, repo } of cases)
    await check(labelOf("case", name), { agent, outputSchema, network, repo });
}

const labelOf = (kind: "case" | "variant", name: string) => `${kind} ${JSON.stringify(clip(name, 200))}`;

function faultOfNames(all: { name: string }[]): string | undefined {
  const seen = new Set<string>();
  const twice = all.find(({ name }) => seen.size === seen.add(name).size);
  return twice && `two have the name ${JSON.stringify(twice.name)}`;
}

function faultOfPaths(all: { path: string }[]): string | undefined {
  const paths = new Set<string>();
  const shown = (path: string) => `the path ${JSON.stringify(clip(path, 200))}`;
  for (const { path } of all) {
    const plain = plainPath(path);
    if (!plain || /^\/|\/$|\0|(^|\/)\.\.(\/|$)/.test(path))
      return `${shown(path)} must be a file's, relative and without ".."`;
    if (paths.size === paths.add(plain).size) return `two files have ${shown(path)}`;
  }
  for (const path of paths)
    for (let at = path.indexOf("/"); at > 0; at = path.indexOf("/", at + 1))
      if (paths.has(path.slice(0, at))) return `${shown(path.slice(0, at))} is both a file and a folder`;
  return undefined;
}
