// A user's tool as one of Tenax's.
import { z } from "zod";
import { sha256 } from "../../computer/hash.js";
import type { Workspace } from "../../computer/workspace.js";
import { BUILT_IN_TOOLS } from "../../core/agents.js";
import { callKey } from "../../core/entries.js";
import { messageOf, rootCause } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import { MAX_BODY_BYTES } from "../../core/limits.js";
import { OPS_TOOLS } from "../../core/ops.js";
import { type OwnTool, REPLAY_RULES, type WorkspaceFiles } from "../../core/own-tool.js";
import type { Tool } from "../tool.js";

const TAKEN = [...BUILT_IN_TOOLS, ...Object.values(OPS_TOOLS).flat()];
const NAME_FORM = "must start with a letter, and have up to 64 letters, digits, _ and -";
const SCHEMA_FORM = 'must be z.object({...}), or a JSON Schema with type: "object"';

const shape = z.strictObject(
  {
    name: z
      .string(NAME_FORM)
      .regex(/^[A-Za-z][\w-]{0,63}$/, NAME_FORM)
      .refine((name) => !TAKEN.includes(name), "is that of one of Tenax's tools. Choose another")
      .refine((name) => !name.startsWith("mcp_"), "must not start with mcp_, as the tools of MCP servers do"),
    description: z.string("must say what the tool does").trim().min(1, "must say what the tool does"),
    schema: z.custom(isObject, SCHEMA_FORM),
    replay: z.enum(REPLAY_RULES, 'must be "safe", "attach" or "once"'),
    needsApproval: z.boolean("must be true or false").optional(),
    onDemand: z.boolean("must be true or false").optional(),
    run: z.custom((run) => typeof run === "function", "must be a function"),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? `a tool has no ${issue.keys.join(" or ")}` : "it is not a tool",
  },
);

/** Throws what is wrong with it. */
export function adapt(given: unknown): Tool {
  const { error } = shape.safeParse(given);
  if (error) throw new Error(error.issues.map(({ path, message }) => [...path, message].join(" ")).join("; "));
  const own = given as OwnTool;
  const { name, description, replay, needsApproval, onDemand } = own;
  const { schema, parameters } = bothForms(own.schema);
  return {
    ...{ name, description, replay, onDemand, parameters },
    schema: neverThrowing(schema),
    isDestructive: needsApproval,
    effect: () => (replay === "safe" ? "read" : "remote"),
    headline(args) {
      // By the schema's order, so that the order in which a model writes cannot change what a rule is matched against.
      const values = Object.keys(objectOf(parameters.properties)).map((key) => objectOf(args)[key]);
      return values.find((value) => typeof value === "string") ?? JSON.stringify(args);
    },
    async run(args, { call, machine, signal, isRepeat, onOutput }) {
      let wroteFiles = false;
      const files = filesIn(machine.workspace, () => {
        wroteFiles = true;
      });
      try {
        const result = await own.run(args, {
          ...{ taskId: call.taskId, isRepeat, signal, files },
          idempotencyKey: sha256(`${call.taskId}/${callKey(call)}`).slice(0, 32),
          progress: (line) => onOutput(`${line}\n`),
        });
        return { text: textOfResult(result), wroteFiles };
      } catch (error) {
        signal.throwIfAborted();
        // "fetch failed" alone tells the model nothing.
        const causes = new Set([messageOf(error), messageOf(rootCause(error))]);
        return { text: [...causes].filter(Boolean).join(": ") || "The tool failed.", isError: true, wroteFiles };
      }
    },
  };
}

function bothForms(given: OwnTool["schema"]): { schema: z.ZodType; parameters: JsonObject } {
  // A module may bring its own copy of Zod.
  const isZod = (schema: object): schema is z.ZodType => "_zod" in schema;
  if (!isZod(given) && "safeParse" in given)
    throw new Error('schema must be made with Zod 4, such as the z of "tenax/tool"');
  let forms: ReturnType<typeof bothForms>;
  try {
    forms = isZod(given)
      ? { schema: given, parameters: z.toJSONSchema(given, { io: "input" }) }
      : { schema: z.fromJSONSchema(given), parameters: given };
  } catch (error) {
    throw new Error(`schema cannot be used: ${messageOf(error)}`);
  }
  if (forms.parameters.type !== "object") throw new Error(`schema ${SCHEMA_FORM}`);
  return forms;
}

/** A refinement that throws is a fault of one call, and must not break the turn. */
function neverThrowing(schema: z.ZodType): z.ZodType {
  return z.unknown().transform((args, context) => {
    try {
      const { data, error } = schema.safeParse(args, {
        error: (issue) => (issue.input === undefined ? "required" : undefined),
      });
      for (const { path, message } of error?.issues ?? []) context.addIssue({ code: "custom", path, message });
      return data;
    } catch (error) {
      context.addIssue({ code: "custom", path: ["schema"], message: messageOf(error) });
      return z.NEVER;
    }
  });
}

/** The call has had its effect by now, so that no result may pass for a failure. */
function textOfResult(result: unknown): string {
  if (result === undefined || result === "") return "Done.";
  if (typeof result === "string") return result;
  try {
    return JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value)) ?? "Done.";
  } catch (error) {
    return `Done, but the result is not JSON: ${messageOf(error)}`;
  }
}

function filesIn(workspace: Workspace, onWrite: () => void): WorkspaceFiles {
  return {
    read: (path) => workspace.read(path, MAX_BODY_BYTES),
    readText: async (path) => (await workspace.read(path, MAX_BODY_BYTES)).toString(),
    write(path, content) {
      onWrite();
      return workspace.write(path, content);
    },
    async list(folder) {
      const files = [];
      for await (const { path, size, isFolder } of workspace.walk(folder)) if (!isFolder) files.push({ path, size });
      return files;
    },
  };
}
