// Errors, as RFC 9457 problem documents.

import { STATUS_CODES } from "node:http";
import { HTTPException } from "hono/http-exception";
import { Refusal, type RefusalKind } from "../core/errors.js";
import type { Log } from "../settings/log.js";
import { isDiskFull } from "../store/disk.js";

const STATUS_OF: Record<RefusalKind, number> = {
  invalid: 400,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  no_room: 507,
};

export function problem(status: number, detail: string, headers: Record<string, string> = {}): Response {
  const body = JSON.stringify({ type: "about:blank", title: STATUS_CODES[status], status, detail });
  return new Response(body, { status, headers: { "content-type": "application/problem+json", ...headers } });
}

export function problemOf(error: Error, log: Log): Response {
  if (error instanceof Refusal) return problem(STATUS_OF[error.kind], error.message);
  if (error instanceof HTTPException) return problem(error.status, error.message);
  if (isDiskFull(error)) return problem(507, "The server's disk is full, and nothing was stored.");
  log.error({ err: error }, "A request failed.");
  return problem(500, "Tenax could not carry the request out. Its log has the cause.");
}
