// Errors, as RFC 9457 problem documents.

import { STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { HTTPException } from "hono/http-exception";
import { isOutage, messageOf, Refusal, type RefusalKind } from "../core/errors.js";
import type { Log } from "../settings/log.js";
import { isDiskFull } from "../store/disk.js";

const STATUS_OF: Record<RefusalKind, number> = {
  invalid: 400,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  no_room: 507,
  unavailable: 503,
};

export function problem(
  status: number,
  detail: string,
  headers: Record<string, string> = {},
  more: object = {},
): Response {
  const body = JSON.stringify({ type: "about:blank", title: STATUS_CODES[status], status, detail, ...more });
  return new Response(body, { status, headers: { "content-type": "application/problem+json", ...headers } });
}

/** For a connection that Node's server does not answer on itself. It is closed. */
export async function answerOn(socket: Duplex, answer: Response): Promise<void> {
  const body = await answer.text();
  const head = [
    `HTTP/1.1 ${answer.status} ${STATUS_CODES[answer.status]}`,
    `content-type: ${answer.headers.get("content-type")}`,
    `content-length: ${Buffer.byteLength(body)}`,
    "connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}

export const INTERNAL_FAULT = "Tenax could not carry the request out. Its log has the cause.";

/** What a caller is told of an error, in any protocol. A fault of Tenax's own gives nothing, and goes to the log. */
export function refusalFor(error: unknown, log: Log, taskId?: string): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (isOutage(error)) return new Refusal("unavailable", messageOf(error));
  if (isDiskFull(error)) return new Refusal("no_room", "The server's disk is full, and nothing was stored.");
  log.error({ taskId, err: error }, "A request failed.");
  return undefined;
}

export function problemOf(error: Error, log: Log, taskId?: string): Response {
  if (error instanceof HTTPException) return problem(error.status, error.message);
  const refusal = refusalFor(error, log, taskId);
  if (!refusal) return problem(500, INTERNAL_FAULT);
  return problem(
    STATUS_OF[refusal.kind],
    refusal.message,
    refusal.kind === "unavailable" ? { "retry-after": "1" } : {},
  );
}
