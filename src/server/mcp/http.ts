// Streamable HTTP with no sessions. Each request gets a server of its own, so any process can answer the next one.
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  ClientRequestSchema,
  ErrorCode,
  isJSONRPCRequest,
  JSONRPCMessageSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { Caller } from "../../core/callers.js";
import { objectOf, tryParseJson } from "../../core/json.js";
import { describeIssues } from "../../tasks/requests.js";
import type { Services } from "../../tasks/services.js";
import { createServer } from "./server.js";
import { visitOf } from "./visit.js";

export async function answerMcp(services: Services, caller: Caller, request: Request): Promise<Response> {
  const visit = visitOf(services, caller, request);
  const parsedBody = tryParseJson(await request.text());
  const refusal = refusalOf(parsedBody);
  if (refusal) return refusal;

  const headers = new Headers(request.headers);
  const takesStream = headers.get("accept")?.includes("text/event-stream");
  // The SDK turns away a client such as curl, which can be given plain JSON.
  headers.set("accept", "application/json, text/event-stream");
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: !takesStream });
  await (await createServer(visit)).connect(transport);
  return transport.handleRequest(new Request(request.url, { method: "POST", headers }), { parsedBody });
}

/** The SDK calls a malformed request a parse error, and wrong parameters an internal one. */
function refusalOf(body: unknown): Response | undefined {
  const { id } = objectOf(body);
  const refuse = (status: number, code: ErrorCode, message: string) =>
    Response.json(
      { jsonrpc: "2.0", id: typeof id === "string" || typeof id === "number" ? id : null, error: { code, message } },
      { status },
    );
  if (body === undefined) return refuse(400, ErrorCode.ParseError, "The message is not JSON.");
  const messages: unknown[] = Array.isArray(body) ? body : [body];
  if (messages.length === 0 || !messages.every((each) => JSONRPCMessageSchema.safeParse(each).success))
    return refuse(400, ErrorCode.InvalidRequest, "The message is no JSON-RPC 2.0 request, notification or response.");
  if (!isJSONRPCRequest(body)) return undefined;
  const error = ClientRequestSchema.options
    .find(({ shape }) => shape.method.value === body.method)
    ?.safeParse(body).error;
  return error && refuse(200, ErrorCode.InvalidParams, describeIssues(error));
}
