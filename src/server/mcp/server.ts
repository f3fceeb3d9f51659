import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { checkMayChange } from "../../core/callers.js";
import { Refusal, type RefusalKind } from "../../core/errors.js";
import { clip, paragraphs } from "../../core/text.js";
import { VERSION } from "../../settings/version.js";
import { INTERNAL_FAULT, refusalFor } from "../problems.js";
import { OWN_TOOLS_INSTRUCTIONS, ownTools } from "./own-tools.js";
import { FILE_TEMPLATE, listFiles, readFile } from "./resources.js";
import { TASK_TOOLS } from "./task-tools.js";
import type { McpTool } from "./tool.js";
import type { Visit } from "./visit.js";

const RESOURCE_NOT_FOUND = -32002;
const CODE_OF: Partial<Record<RefusalKind, number>> = {
  not_found: RESOURCE_NOT_FOUND,
  no_room: ErrorCode.InternalError,
  unavailable: ErrorCode.InternalError,
};
const INSTRUCTIONS =
  "Tenax is an agent that carries long jobs through in a sandbox of its own, and checks its results. Hand one over " +
  "with start_task, then call get_task until it has ended. A task outlasts this conversation, and list_tasks finds " +
  "it again. The `next` of each result says what to do.";

/** Shared, because each server would otherwise make its own. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** The SDK's own error class puts its code in the message, and a client puts it there again. */
class ProtocolError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export async function createServer(visit: Visit): Promise<Server> {
  const { caller, services } = visit;
  const own = await ownTools(visit);
  const tools = [...TASK_TOOLS, ...own];
  // Even a call of an own tool that reads is stored in a task.
  const isAllowed = (tool: McpTool) =>
    caller.role !== "read-only" || (tool.listing.annotations?.readOnlyHint && !own.includes(tool));
  const instructions = paragraphs(INSTRUCTIONS, own.some(isAllowed) && OWN_TOOLS_INSTRUCTIONS);
  const server = new Server(
    { name: "tenax", title: "Tenax", version: VERSION },
    { capabilities: { tools: {}, resources: {} }, instructions, jsonSchemaValidator },
  );

  const asProtocolError = (error: unknown): never => {
    const refusal = refusalFor(error, services.home.log);
    if (!refusal) throw new ProtocolError(ErrorCode.InternalError, INTERNAL_FAULT);
    throw new ProtocolError(CODE_OF[refusal.kind] ?? ErrorCode.InvalidParams, refusal.message);
  };

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.filter(isAllowed).map(({ listing }) => listing),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
    const tool = tools.find(({ listing }) => listing.name === params.name);
    if (!tool)
      throw new ProtocolError(ErrorCode.InvalidParams, `There is no tool ${JSON.stringify(clip(params.name, 80))}.`);
    const progressToken = params._meta?.progressToken;
    let told = 0;
    const progress = (message: string) => {
      if (progressToken === undefined) return;
      const news = { progressToken, progress: ++told, message };
      sendNotification({ method: "notifications/progress", params: news }).catch(() => {});
    };
    try {
      if (!isAllowed(tool)) checkMayChange(caller);
      return await tool.run(params.arguments ?? {}, { ...visit, progress });
    } catch (error) {
      // A model is shown a result, and can put its call right. It may never see a protocol's error.
      if (error instanceof Refusal) return { isError: true, content: [{ type: "text", text: error.message }] };
      return asProtocolError(error);
    }
  });

  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: [FILE_TEMPLATE] }));
  server.setRequestHandler(ListResourcesRequestSchema, ({ params }) =>
    listFiles(visit, params?.cursor).catch(asProtocolError),
  );
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }) =>
    readFile(visit, params.uri).catch(asProtocolError),
  );
  return server;
}
