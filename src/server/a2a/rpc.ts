// JSON-RPC over HTTP, in front of the SDK's transports, which come only for Express.
import { isLegacyJsonRpcMethod, isV1JsonRpcMethod } from "@a2a-js/sdk/compat/v0_3";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { A2A_ERROR_CODE as CODE } from "@a2a-js/sdk/errors";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { Context } from "hono";
import { z } from "zod";
import { objectOf, tryParseJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { streamAlive } from "../event-source.js";
import { INTERNAL_FAULT } from "../problems.js";
import { A2A_VERSIONS } from "./card.js";
import { errorOf } from "./errors.js";
import { type Asking, handlerFor } from "./handler.js";

const idSchema = z.union([z.string(), z.int()]).nullish();
const requestSchema = z.looseObject({ jsonrpc: z.literal("2.0"), id: idSchema, method: z.string() });

export async function answerRpc(c: Context, given: Omit<Asking, "signal">): Promise<Response> {
  // A stream is also ended from this side, with its token.
  const ended = new AbortController();
  const asking = { ...given, signal: AbortSignal.any([c.req.raw.signal, ended.signal]) };
  const body = tryParseJson(await c.req.text());
  const id = idSchema.safeParse(objectOf(body).id).data ?? null;
  const failure = (error: object) => ({ jsonrpc: "2.0", id, error });
  const refuse = (code: number, message: string) => c.json(failure({ code, message }));
  if (body === undefined) return refuse(CODE.PARSE_ERROR, "The body is not JSON.");
  const request = requestSchema.safeParse(body).data;
  if (!request)
    return refuse(CODE.INVALID_REQUEST, 'A request is one object with "jsonrpc": "2.0", an id and a method.');
  const version = c.req.header("a2a-version");
  if (version && !A2A_VERSIONS.some((each) => `${version}.`.startsWith(`${each}.`)))
    return refuse(CODE.VERSION_NOT_SUPPORTED, `The versions are ${A2A_VERSIONS.join(" and ")}.`);
  // The versions share no method's name, so a client need not say which it speaks.
  const isLegacy = isLegacyJsonRpcMethod(request.method);
  if (!isLegacy && !isV1JsonRpcMethod(request.method))
    return refuse(CODE.METHOD_NOT_FOUND, `There is no method ${JSON.stringify(clip(request.method, 100))}.`);

  const Transport = isLegacy ? LegacyJsonRpcTransportHandler : JsonRpcTransportHandler;
  const answer = await new Transport(handlerFor(asking)).handle(request, new ServerCallContext());
  if (!(Symbol.asyncIterator in answer)) {
    // The SDK stumbles over parameters of the wrong shape, and takes that for a fault of its own.
    const { code, message } = objectOf(answer.error);
    const isMisshapen = code === CODE.INTERNAL_ERROR && message !== INTERNAL_FAULT;
    return isMisshapen ? refuse(CODE.INVALID_PARAMS, `The parameters do not fit ${request.method}.`) : c.json(answer);
  }

  const toRpc = isLegacy
    ? LegacyJsonRpcTransportHandler.mapToLegacyJSONRPCError
    : JsonRpcTransportHandler.mapToJSONRPCError;
  const next = (): Promise<object | undefined> =>
    answer.next().then(
      ({ value }) => value ?? undefined,
      (error) => failure(toRpc(errorOf(error, asking.log))),
    );
  const first = await next();
  if (first && "error" in first) return c.json(first);
  return streamAlive(c, async (stream) => {
    stream.onAbort(() => ended.abort());
    for (let each = first; each; each = await next()) await stream.writeSSE({ data: JSON.stringify(each) });
  });
}
