// The keys of a case's YAML. docs/evaluation.md describes them. ../requests.ts has the limits of their values.
import { z } from "zod";
import { isObject, objectOf } from "../../core/json.js";
import { checkToolName } from "../../settings/tool-name.js";
import { newTaskSchema } from "../../tasks/requests.js";

const task = newTaskSchema.shape;
const text = z.string({ error: whenGiven("must be text. Put it in quotes") }).regex(/\S/, "must not be empty");
const label = text.trim();
const object = z.record(z.string(), z.unknown(), { error: whenGiven("must be keys with values") });

function whenGiven(message: string) {
  return ({ input }: { input?: unknown }) => (input === undefined ? undefined : message);
}

const oneOrMore = <T>(item: z.ZodType<T>) =>
  z.preprocess((given) => (typeof given === "string" ? [given] : given), z.array(item));
const notEmpty = <T>(item: z.ZodType<T>) => oneOrMore(item).refine((all) => all.length > 0, "must not be empty");
const facts = notEmpty(text);
const toolNames = notEmpty(text.superRefine(checkToolName));

/** One that names nothing would hold for every trial. */
const someOf = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, { error: notKeys(shape) }).refine((given) => Object.keys(given).length > 0, {
    error: `needs at least one of: ${Object.keys(shape).join(", ")}`,
    when: ({ issues }) => issues.length === 0,
  });

function notKeys(shape: z.ZodRawShape) {
  return ({ code }: { code?: string }) =>
    code === "invalid_type" ? `needs at least one of: ${Object.keys(shape).join(", ")}` : undefined;
}

const content = z.preprocess(
  (given) => (typeof given === "string" ? { text: given } : given),
  z
    .strictObject({
      text: z.string().optional(),
      from: text.optional(),
      base64: task.files.unwrap().element.shape.base64.optional(),
    })
    .refine((given) => Object.keys(given).length === 1, {
      error: "must be the file's text, {from: path} or {base64: data}",
      when: ({ issues }) => issues.length === 0,
    }),
);

/** The forms are told apart later, so that a fault inside one keeps its own line. */
const files = z.unknown().optional();
export const pathsSchema = z.array(text);
export const contentsSchema = z.record(z.string(), content);
export const folderSchema = text;

const expectations = someOf({
  status: notEmpty(z.enum(["completed", "blocked", "failed"])).optional(),
  command: task.check,
  files,
  answer: z
    .preprocess(
      (given) => (isObject(given) ? given : { contains: given }),
      someOf({ contains: facts.optional(), lacks: facts.optional(), matches: text.optional() }),
    )
    .optional(),
  output: z
    .unknown()
    .refine((given) => given !== null && JSON.stringify(given) !== "{}", "must not be empty")
    .optional(),
  tools: someOf({ used: toolNames.optional(), not_used: toolNames.optional() }).optional(),
  judge: text.optional(),
}).refine(({ files, command }) => files === undefined || command !== undefined, {
  path: ["files"],
  error:
    "these are put there for `command`, which is missing. To check a file, give a command such as: cmp a.txt b.txt",
});

const reply = z.union(
  [
    z.string(),
    z
      .record(z.string(), object.nullable())
      .refine((call) => Object.keys(call).length === 1)
      .transform((call) => ({ tool: Object.keys(call).join(), arguments: Object.values(call)[0] ?? {} })),
  ],
  { error: "must be a reply's text, or one call as TOOL: {arguments}" },
);

export const writtenCaseSchema = z.strictObject(
  {
    name: label.optional(),
    tags: oneOrMore(label).optional(),
    prompt: task.prompt,
    agent: task.agent,
    mode: task.mode,
    check: task.check,
    setup: task.setup,
    network: task.network,
    repo: task.repo,
    budget: task.budget,
    output_schema: task.outputSchema,
    files,
    site: files,
    answers: oneOrMore(text).optional(),
    recorded: z
      .array(
        z.strictObject({
          tool: text,
          arguments: object.default({}),
          result: z.string(),
          is_error: z.boolean().optional(),
          opened: oneOrMore(text).optional(),
          files,
          description: z.string().optional(),
          parameters: object.optional(),
        }),
      )
      .optional(),
    flink: text.optional(),
    expect: expectations,
    solution: z.array(reply).optional(),
  },
  {
    error: ({ code }) =>
      code === "invalid_type" ? "a case is keys with values, such as prompt and expect" : undefined,
  },
);

/** Where YAML's numbers and booleans are meant. Everywhere else `1.50`, `007` and `true` are text, as written. */
const TYPED =
  /^(budget|output_schema|expect\.output|recorded\.\d+\.(arguments|parameters|is_error)|solution\.\d+\.[^.]+)$/;

/** One case, from its reading with every value as text and its reading with YAML's types. */
export function withTypes(written: unknown, typed: unknown, path: string[] = []): unknown {
  if (TYPED.test(path.join("."))) return typed;
  if (path.length === 3) return written;
  const inner = (value: unknown, key: string | number) =>
    withTypes(value, Array.isArray(typed) ? typed[Number(key)] : objectOf(typed)[key], [...path, String(key)]);
  if (Array.isArray(written)) return written.map(inner);
  if (!isObject(written)) return written;
  return Object.fromEntries(Object.entries(written).map(([key, value]) => [key, inner(value, key)]));
}
