import { A2AError, RequestMalformedError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { Refusal, type RefusalKind } from "../../core/errors.js";
import type { Log } from "../../settings/log.js";

export const INTERNAL_FAULT = "Tenax could not carry the request out. Its log has the cause.";

const ERROR_OF: Record<RefusalKind, new (message: string) => Error> = {
  invalid: RequestMalformedError,
  too_large: RequestMalformedError,
  not_found: TaskNotFoundError,
  forbidden: UnsupportedOperationError,
  conflict: UnsupportedOperationError,
  no_room: UnsupportedOperationError,
};

export function errorOf(error: unknown, log: Log): Error {
  if (error instanceof A2AError) return error;
  if (error instanceof Refusal) return new ERROR_OF[error.kind](error.message);
  log.error({ err: error }, "An A2A request failed.");
  return new A2AError(INTERNAL_FAULT);
}
