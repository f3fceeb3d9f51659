import { A2AError, RequestMalformedError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import type { RefusalKind } from "../../core/errors.js";
import type { Log } from "../../settings/log.js";
import { INTERNAL_FAULT, refusalFor } from "../problems.js";

const ERROR_OF: Record<RefusalKind, new (message: string) => Error> = {
  invalid: RequestMalformedError,
  too_large: RequestMalformedError,
  not_found: TaskNotFoundError,
  forbidden: UnsupportedOperationError,
  conflict: UnsupportedOperationError,
  no_room: UnsupportedOperationError,
  unavailable: UnsupportedOperationError,
};

export function errorOf(error: unknown, log: Log): Error {
  if (error instanceof A2AError) return error;
  const refusal = refusalFor(error, log);
  return refusal ? new ERROR_OF[refusal.kind](refusal.message) : new A2AError(INTERNAL_FAULT);
}
