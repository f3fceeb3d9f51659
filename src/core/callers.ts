// Who asks for something, and what they may do. Every front end brings its people into this one form.
import { CHAT_BOTS } from "./chat.js";
import { Refusal } from "./errors.js";
import type { Resolution } from "./task.js";

export const TOKEN_ROLES = ["admin", "user", "read-only", "webhook"] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

export const FRONT_ENDS = ["api", "page", "mcp", "a2a", ...CHAT_BOTS] as const;
export type FrontEnd = (typeof FRONT_ENDS)[number];

/** Who did something, as it is recorded. */
export interface Actor {
  /** A token's name, or a chat service's id of a person. */
  name: string;
  /** Whose tasks these are. Several tokens may stand for one user. The server's own token has none. */
  user?: string;
  via: FrontEnd;
}

export interface Caller extends Actor {
  role: TokenRole;
  /** May say yes to a call, a plan or more budget. Whoever may change a task may say no. */
  mayApprove: boolean;
  /** Of the caller's named token. What is made for the caller holds it, and so ends with the token. */
  tokenId?: string;
}

export const actorOf = ({ name, user, via }: Caller): Actor => ({ name, user, via });

export const describeActor = ({ name, user, via }: Actor): string =>
  `${name} (${user === undefined || user === name ? "" : `${user}, `}${via})`;

/** The user to whose own tasks, schedules and memories a caller is kept. Nothing for one who sees all. */
export const scopeOf = ({ role, user }: Pick<Caller, "role" | "user">): string | undefined =>
  role === "user" ? user : undefined;

export const changesTasks = (role: TokenRole): boolean => role === "admin" || role === "user";

export const isYes = (resolution: Resolution): boolean =>
  "budget" in resolution || ("approve" in resolution && resolution.approve);

export function checkMayRead({ role }: Caller): void {
  if (role === "webhook") throw new Refusal("forbidden", "This token opens only the hooks under /v1/hooks.");
}

export function checkMayChange(caller: Caller): void {
  checkMayRead(caller);
  if (caller.role === "read-only") throw new Refusal("forbidden", "This token may only read.");
}

export function checkIsAdmin({ role }: Caller, toDo: string): void {
  if (role !== "admin") throw new Refusal("forbidden", `Only an admin may ${toDo}.`);
}

/** For what is the whole team's. A guest of `tenax web --no-admin` passes too. */
export function checkSeesAll(caller: Caller, toDo: string): void {
  if (scopeOf(caller) !== undefined) checkIsAdmin(caller, toDo);
}

/** For what would get round the need for a yes, such as another token. */
export function checkMayDelegate({ mayApprove }: Caller, toDo: string): void {
  if (!mayApprove) throw new Refusal("forbidden", `This token may not approve, and so may not ${toDo}.`);
}

export function checkMayApprove({ mayApprove }: Caller): void {
  if (!mayApprove)
    throw new Refusal(
      "forbidden",
      "You may not approve. A person must, on the web page or with `tenax answer --approve`. You may deny.",
    );
}
