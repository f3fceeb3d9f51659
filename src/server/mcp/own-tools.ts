// Tenax's own tools, for a client that asks for them in the address.
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { CallId, CallResult, OfferedTool } from "../../core/direct-calls.js";
import { objectOf } from "../../core/json.js";
import { DirectCalls } from "../../tasks/direct-calls.js";
import { parseRequest } from "../../tasks/requests.js";
import { FILE_TEMPLATE } from "./resources.js";
import { adviceOnPending } from "./results.js";
import { type Call, inputSchemaOf, jsonResult, type McpTool, mcpTool, withOwnNames } from "./tool.js";
import { type Visit, workspaceName } from "./visit.js";
import { waitAliases, waitArguments, waitFor } from "./waiting.js";

const CALL_ID = /^([\w-]{1,100})\/([1-9]\d{0,8})$/;

const placeSchema = z.object({
  workspace: workspaceName.optional().describe("Another workspace's name. A new name gives an empty one"),
  taskId: z.string().max(100).optional().describe("Work on a copy of this ended task's files"),
});
const PLACE_PROPERTIES = z.toJSONSchema(placeSchema).properties;

export const OWN_TOOLS_INSTRUCTIONS =
  "The tools such as bash run in Tenax's sandbox, not on your machine. Their calls share a workspace and a shell, " +
  "and run one at a time. One that takes long or needs approval gives a callId for get_call. " +
  `The files that they make, such as charts, are the resources ${FILE_TEMPLATE.uriTemplate}.`;

export async function ownTools({ services, ownNames }: Visit): Promise<McpTool[]> {
  if (ownNames.length === 0) return [];
  const offered = await services.offeredTools();
  return [...offered.filter(({ name }) => ownNames.includes(name)).map(ownTool), getCall];
}

function ownTool({ name, description, parameters, isReadOnly }: OfferedTool): McpTool {
  const properties = { ...objectOf(parameters.properties), ...PLACE_PROPERTIES };
  return {
    listing: {
      name,
      description,
      inputSchema: inputSchemaOf({ ...parameters, properties }),
      annotations: { readOnlyHint: isReadOnly },
    },
    async run(given, call) {
      const { workspace, taskId, ...args } = withOwnNames(given, Object.keys(placeSchema.shape));
      const named = parseRequest(placeSchema, { workspace, taskId });
      const place = named.taskId ? { taskId: named.taskId } : { workspace: named.workspace ?? call.workspace };
      return collect(call, await callsOf(call).start({ place, name, arguments: args }));
    },
  };
}

const getCall = mcpTool({
  name: "get_call",
  description: "Wait for a call that had not ended, and get its result. The call is not run again.",
  annotations: { readOnlyHint: true, openWorldHint: false },
  schema: z.object({ callId: z.string().regex(CALL_ID, "must be the callId that a call gave"), ...waitArguments }),
  aliases: { id: ["callId"], ...waitAliases },
  run({ callId, ...waiting }, call) {
    const [taskId = "", turn] = callId.split("/");
    return collect(call, { taskId, turn: Number(turn) }, waiting);
  },
});

const callsOf = ({ services, caller }: Visit) => new DirectCalls(services.home, services.tasks, caller);

async function collect(
  call: Call,
  id: CallId,
  { wait, waitPast }: { wait?: number; waitPast?: string } = {},
): Promise<CallToolResult> {
  const { taskId, turn } = id;
  const state = await waitFor(call, {
    taskId,
    seconds: wait,
    look: () => callsOf(call).look(id),
    isOver: (state) => "result" in state || (state.pending !== undefined && state.pending.id !== waitPast),
  });
  if ("result" in state) return resultOf(taskId, state.result);
  const { reason, pending } = state;
  const advice = pending ? adviceOnPending(call, taskId, pending, "get_call") : "Call get_call for its result.";
  return jsonResult({
    status: "unfinished",
    ...{ callId: `${taskId}/${turn}`, taskId, reason },
    // An item's own callId is that of an event, and would be taken for this one.
    pending: pending ? [{ ...pending, callId: undefined }] : [],
    next: `Do not send the call again, or it runs twice. ${advice} cancel_task stops it.`,
  });
}

function resultOf(taskId: string, { text, isError, images, messages }: CallResult): CallToolResult {
  const notes = [`[taskId: ${taskId}]`, ...messages.map((message) => `A person wrote to you in this task: ${message}`)];
  return {
    isError,
    content: [
      { type: "text", text },
      ...images.map(({ mediaType, base64 }) => ({ type: "image" as const, mimeType: mediaType, data: base64 })),
      { type: "text", text: notes.join("\n") },
    ],
  };
}
