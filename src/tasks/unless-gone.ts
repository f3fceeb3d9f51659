import { Refusal } from "../core/errors.js";

/** For `.catch`: what was deleted meanwhile gives `undefined`. */
export function unlessGone(error: unknown): undefined {
  if (error instanceof Refusal && error.kind === "not_found") return undefined;
  throw error;
}
