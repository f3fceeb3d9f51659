// A server's catalogue as Tenax's tools.
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { ofKind } from "../../core/entries.js";
import { messageOf } from "../../core/errors.js";
import { type JsonObject, objectOf, objectsOf } from "../../core/json.js";
import { NOT_RUN } from "../../core/never-ran.js";
import { clip, paragraphs } from "../../core/text.js";
import { defineTool, type Observation, type Tool, type ToolContext } from "../tool.js";
import { type Catalogue, listAll, type RemoteTool } from "./catalogue.js";
import { describeResource, observe } from "./content.js";
import { elicit } from "./elicit.js";
import { NoAnswer } from "./faults.js";
import { namesOf } from "./names.js";
import type { Pool } from "./pool.js";
import type { Session } from "./session.js";

const MAX_DESCRIPTION_CHARS = 4000;
const RECENT_ENTRIES = 100;
const OPEN_KEYWORDS = ["additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "if", "$ref"];
const UNKNOWN =
  "Outcome unknown: the call may have been carried out, and was not repeated. Check before you repeat it.";
const DECLINED: JsonObject = {
  isError: true,
  content: `${NOT_RUN}: the user declined to visit the server's page.`,
};
const FRESH = "[This ran in a new session. What the server kept from your earlier calls may be gone.]";

/** Each under its name on the server. Made once for a catalogue, because they are listed before every turn. */
const made = new WeakMap<Catalogue, { tool: Tool; isAdded: boolean }[]>();

export function toolsOf(offers: { pool: Pool; catalogue?: Catalogue }[]): Tool[] {
  const all = offers.flatMap(({ pool, catalogue }) => {
    if (!catalogue) return [];
    const tools = made.get(catalogue) ?? [
      ...catalogue.tools.map((remote) => ({ tool: remoteTool(pool, remote), isAdded: false })),
      ...(catalogue.hasResources ? resourceTools(pool) : [])
        .filter(({ name }) => !pool.server.disabledTools.includes(name))
        .map((tool) => ({ tool, isAdded: true })),
    ];
    made.set(catalogue, tools);
    return tools;
  });
  const names = namesOf(all.map(({ tool, isAdded }) => ({ server: tool.group ?? "", tool: tool.name, isAdded })));
  return all.map(({ tool }, index) => {
    const name = names[index] ?? tool.name;
    const description = name.endsWith(tool.name) ? tool.description : `${tool.name}: ${tool.description}`;
    return { ...tool, name, description };
  });
}

function remoteTool(pool: Pool, remote: RemoteTool): Tool {
  const { name, parameters, isReadOnly, isDestructive } = remote;
  return defineTool({
    name,
    description: clip(remote.description || name, MAX_DESCRIPTION_CHARS),
    group: pool.server.name,
    parameters,
    schema: lenientSchema(parameters),
    isDestructive,
    replay: isReadOnly ? "safe" : "once",
    effect: () => (isReadOnly ? "read" : "remote"),
    headline: (args) => {
      // By the schema's order, so that the order in which a model writes cannot change what a rule is matched against.
      const values = Object.keys({ ...objectOf(parameters.properties), ...args }).map((key) => args[key]);
      return values.find((value) => typeof value === "string") ?? JSON.stringify(args);
    },
    run: (args, context) =>
      inSession(pool, context, isReadOnly, async (session) =>
        observe(await callTool(session, remote, args, context), context.machine.workspace),
      ),
  });
}

/** The server is the judge of its arguments. This only spares it a call that lacks one, and drops those it does not have. */
function lenientSchema(parameters: JsonObject): z.ZodType<JsonObject> {
  const properties = objectOf(parameters.properties);
  const required: unknown[] = Array.isArray(parameters.required) ? parameters.required : [];
  const names = [...new Set([...Object.keys(properties), ...required.map(String)])];
  const isOpen =
    OPEN_KEYWORDS.some((key) => parameters[key]) || (names.length === 0 && parameters.additionalProperties !== false);
  return z
    .record(z.string(), z.unknown())
    .superRefine((args, context) => {
      for (const name of required.map(String))
        if (args[name] === undefined && objectOf(properties[name]).default === undefined)
          context.addIssue({ code: "custom", path: [name], message: "required" });
    })
    .transform((args) => Object.fromEntries(Object.entries(args).filter(([name]) => isOpen || names.includes(name))));
}

async function callTool(session: Session, { name, needsTask }: RemoteTool, args: JsonObject, context: ToolContext) {
  const send = async () => {
    // Opening the session, or a person's visit, may have taken long enough for the task to move.
    await context.confirm?.();
    return session.request("tools/call", { name, arguments: args, ...(needsTask && { task: {} }) }, context);
  };
  const result = await send().catch(async (error) => {
    // The server has done nothing, and wants the person to visit its pages first.
    if (!(error instanceof McpError) || error.code !== ErrorCode.UrlElicitationRequired) throw error;
    for (const visit of objectsOf(objectOf(error.data).elicitations)) {
      const { action } = await elicit(session.server.name, { ...visit, mode: "url" }, context.askPerson);
      if (action !== "accept") return DECLINED;
    }
    return send();
  });
  const { taskId } = objectOf(result.task);
  if (!needsTask || taskId === undefined) return result;
  // The work has begun, so no failure from here on may lead to its being sent again.
  return session.request("tasks/result", { taskId }, context).catch((error) => {
    throw error instanceof McpError ? error : new NoAnswer(messageOf(error));
  });
}

function resourceTools(pool: Pool): Tool[] {
  const common = { group: pool.server.name, replay: "safe", effect: () => "read" as const } as const;
  return [
    defineTool({
      ...common,
      name: "list_resources",
      description: `List the documents and data that ${common.group} has as resources.`,
      schema: z.object({}),
      headline: () => common.group,
      run: (_, context) =>
        inSession(pool, context, true, async (session) => {
          const { items, isCut } = await listAll(session, "resources/list", "resources", context);
          const templates = await listAll(session, "resources/templates/list", "resourceTemplates", context);
          const text = paragraphs(
            items.map(describeResource).join("\n"),
            isCut && `[Only the first ${items.length} are listed.]`,
            templates.items.length > 0 &&
              `Templates, to be filled in:\n${templates.items.map(describeResource).join("\n")}`,
          );
          return { text: text || "It lists no resources." };
        }),
    }),
    defineTool({
      ...common,
      name: "read_resource",
      description: `Read a resource of ${common.group}.`,
      schema: z.object({ uri: z.string().min(1) }),
      headline: ({ uri }) => uri,
      run: ({ uri }, context) =>
        inSession(pool, context, true, async (session) => {
          const { contents } = await session.request("resources/read", { uri }, context);
          const content = objectsOf(contents).map((resource) => ({ type: "resource", resource }));
          return observe({ content }, context.machine.workspace);
        }),
    }),
  ];
}

async function inSession(
  pool: Pool,
  context: ToolContext,
  isReadOnly: boolean,
  work: (session: Session) => Promise<Observation>,
): Promise<Observation> {
  const { name } = pool.server;
  try {
    return await pool.use(context.call.taskId, context.signal, async (session, isSame) => {
      const isFresh = isSame === undefined ? await hasCalledBefore(name, context) : !isSame;
      const observation = await work(session);
      return { ...observation, text: paragraphs(observation.text, isFresh && FRESH) };
    });
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof McpError)
      return { isError: true, text: error.message.replace(/^(MCP error -?\d+: )\1/, "$1") };
    const text = describeFault(
      name,
      error instanceof NoAnswer ? "failed during a call" : UNAVAILABLE,
      messageOf(error),
    );
    await context.notice(text);
    if (!(error instanceof NoAnswer)) return { isError: true, text: paragraphs(`${NOT_RUN}.`, text) };
    return {
      isError: true,
      text: paragraphs(isReadOnly ? "The call only reads, so you can repeat it." : UNKNOWN, text),
    };
  }
}

/** Before a restart of Tenax, or before the task ended and was reopened. */
async function hasCalledBefore(server: string, { history, callable }: ToolContext): Promise<boolean> {
  const names = new Set(callable.flatMap(({ name, group }) => (group === server ? name : [])));
  const replies = ofKind(await history.search(["mcp_"], RECENT_ENTRIES), "reply");
  return replies.some(({ body }) => body.calls.some(({ name }) => names.has(name)));
}

export const UNAVAILABLE = "is not available";

export const describeFault = (server: string, state: string, cause: string) =>
  `The MCP server ${server} ${state}: ${cause.replace(/\.?$/, ".")}`;
