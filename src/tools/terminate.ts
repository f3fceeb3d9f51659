import { z } from "zod";
import { findCause } from "../core/causes.js";
import type { Claim } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isBlank, outputInWords } from "../core/output.js";
import type { Step } from "../core/task.js";
import { outputOf } from "../settings/output-schema.js";
import { defineTool, type Observation, type Tool, type ToolContext } from "./tool.js";

const schema = z.object({
  status: z.enum(["success", "failure", "blocked"]),
  answer: z.string().optional().describe("The result itself, with its facts, or why there is none"),
  files: z.array(z.string()).max(200).optional().describe("Paths of the files that hold the result"),
});

async function end(
  { status, answer, files = [] }: z.output<typeof schema>,
  { machine }: ToolContext,
  more: Pick<Claim, "output" | "causedBy"> = {},
): Promise<Observation> {
  const found = await Promise.all(files.map((path) => machine.workspace.stat(path)));
  const missing = files.filter((_, index) => !found[index]);
  if (missing.length > 0) {
    throw new Refusal(
      "not_found",
      `Not ended: these files do not exist: ${missing.join(", ")}. Create them, or name the right ones.`,
    );
  }
  const paths = found.flatMap((entry) => (entry && !entry.isFolder ? [entry.path] : []));
  return { text: `Reported ${status}.`, claim: { status, answer: answer?.trim(), files: paths, ...more } };
}

export const terminate = defineTool({
  name: "terminate",
  description:
    "End your work. success: it is done. failure: it cannot be done. blocked: it could go on once something outside changes.",
  schema,
  replay: "safe",
  effect: () => "control",
  headline: ({ status }) => status,
  // An agent whose tasks have an output may give one in a step too, where only words are passed on.
  normalize: ({ output, ...others }) =>
    isBlank(output) || others.answer ? others : { ...others, answer: outputInWords(output) },
  run: (args, context) => end(args, context),
});

const stepSchema = schema.extend({
  causedBy: z.string().optional().describe("With failure: the id of an earlier step whose result is wrong"),
});
const stepParameters = z.toJSONSchema(stepSchema, { io: "input" });

/** `terminate` for a step that builds on `earlier` ones. */
export function terminateAfter(earlier: Pick<Step, "id" | "title">[]): Tool {
  return defineTool({
    ...terminate,
    schema: stepSchema,
    parameters: stepParameters,
    async run({ causedBy = "", ...args }: z.output<typeof stepSchema>, context) {
      if (args.status === "success" || /^(|none|null|n\/a)$/i.test(causedBy.trim())) return end(args, context);
      const cause = findCause(earlier, causedBy);
      if (cause) return end(args, context, { causedBy: cause.id });
      const ids = earlier.map(({ id }) => id).join(", ");
      throw new Refusal("invalid", `Not ended: causedBy must be a step that yours builds on (${ids}), or be left out.`);
    },
  });
}

/** They would point at the wrong root inside a tool's parameters, so the assignment has such a schema whole. */
export const hasReferences = (outputSchema: JsonObject) => JSON.stringify(outputSchema).includes('"$ref"');

/** `terminate` for the root of a task that has a schema for its output. */
export function terminateWithOutput(outputSchema: JsonObject, isOptional = false): Tool {
  const parameters = z.toJSONSchema(schema, { io: "input" });
  const shown = hasReferences(outputSchema) ? { type: outputSchema.type ?? "object" } : outputSchema;
  const description = isOptional ? "The result, if there is a new one" : "The result. success needs it";
  return defineTool({
    ...terminate,
    schema: schema.extend({ asSent: z.unknown().optional() }),
    // Under another name, so that no type in it is mended: what the caller gets is what the model wrote.
    normalize: ({ output, ...others }) => ({ ...others, asSent: output }),
    parameters: {
      ...parameters,
      properties: { ...parameters.properties, output: { ...shown, description } },
    },
    async run(args: z.output<typeof schema> & { asSent?: unknown }, context) {
      const hasOutput = !isBlank(args.asSent);
      if (args.status !== "success" && hasOutput)
        return end({ ...args, answer: args.answer || outputInWords(args.asSent) }, context);
      if (args.status !== "success" || (isOptional && !hasOutput)) return end(args, context);
      const found = outputOf({ answer: args.answer, output: args.asSent }, outputSchema);
      if ("fault" in found) throw new Refusal("invalid", `Not ended. ${found.fault}`);
      return end(args, context, { output: found.output });
    },
  });
}
