export type RefusalKind = "invalid" | "forbidden" | "not_found" | "conflict" | "too_large" | "no_room" | "unavailable";

/** A request that cannot be carried out as it stands. Its message names the cause, for a person or a model. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly kind: RefusalKind,
    message: string,
  ) {
    super(message);
  }
}

export const isGone = (error: unknown): boolean => error instanceof Refusal && error.kind === "not_found";

/** For `.catch`: what is not there, or was deleted meanwhile, gives `undefined`. */
export function unlessGone(error: unknown): undefined {
  if (isGone(error)) return undefined;
  throw error;
}

/** For `.catch` on stopping a task, which may have ended or been deleted meanwhile. */
export function unlessOver(error: unknown): undefined {
  if (!(error instanceof Refusal) || error.kind === "no_room") throw error;
  return undefined;
}

/** Tenax cannot start as it is set up. Its message is one line, with the fix. */
export class SetupError extends Error {
  override readonly name = "SetupError";
}

/** The database cannot be used at the moment. Nothing was stored, and a later try may work. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

/** The database went away during a commit, so the change may have been stored. */
export class Unconfirmed extends Error {
  override readonly name = "Unconfirmed";
}

export const isOutage = (error: unknown): boolean => error instanceof Unavailable || error instanceof Unconfirmed;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The innermost cause, which is where fetch and Temporal keep what really happened. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** For `.catch`: turns an error with one of these codes into `undefined`. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(codeOf(error) ?? "")) throw error;
    return undefined;
  };
}
