// What the server's tools have in common.
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { JsonObject } from "../../core/json.js";
import { parseRequest } from "../../tasks/requests.js";
import type { Visit } from "./visit.js";

export interface Call extends Visit {
  /** Tells the client how it goes, if it asked to be told. */
  progress(message: string): void;
}

export interface McpTool {
  listing: Tool;
  run(args: JsonObject, call: Call): Promise<CallToolResult>;
}

interface Definition<Schema extends z.ZodObject> extends Pick<Tool, "name" | "description" | "annotations"> {
  schema: Schema;
  /** Other names that models use, each with the arguments that it may stand for. */
  aliases?: Record<string, string[]>;
  run(args: z.output<Schema>, call: Call): Promise<CallToolResult>;
}

export function mcpTool<Schema extends z.ZodObject>({ schema, aliases, run, ...shown }: Definition<Schema>): McpTool {
  return {
    listing: { ...shown, inputSchema: inputSchemaOf(z.toJSONSchema(schema, { io: "input" })) },
    run: (args, call) => run(parseRequest(schema, withOwnNames(args, Object.keys(schema.shape), aliases)), call),
  };
}

/** Without `$schema`, whose default the protocol gives, and which some clients' validators do not know. */
export function inputSchemaOf({ $schema: _, ...schema }: JsonObject): Tool["inputSchema"] {
  return { ...schema, type: "object" };
}

/** `task_id` is `taskId`, and a null is an argument that was not given. */
export function withOwnNames(args: JsonObject, names: string[], aliases: Record<string, string[]> = {}): JsonObject {
  const bare = (name: string) => name.replace(/[_-]/g, "").toLowerCase();
  const given = new Map(
    Object.entries(args)
      .filter(([, value]) => value !== null)
      .map(([name, value]) => [names.find((own) => bare(own) === bare(name)) ?? name, value]),
  );
  for (const [name, value] of [...given]) {
    const meant = Object.hasOwn(aliases, bare(name)) && aliases[bare(name)]?.find((own) => !given.has(own));
    if (meant) given.set(meant, value).delete(name);
  }
  return Object.fromEntries(given);
}

/** Some clients show a model only the structured content, and others only the text. */
export function jsonResult(value: JsonObject, ...more: CallToolResult["content"]): CallToolResult {
  return { structuredContent: value, content: [{ type: "text", text: JSON.stringify(value) }, ...more] };
}
