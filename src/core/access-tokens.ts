// Named tokens, and the record of what was approved.
import type { Actor, TokenRole } from "./callers.js";
import type { PendingItem, Resolution } from "./task.js";

export const TOKEN_PREFIX = "tnx_";
export const TOKEN_BYTES = 24;
/** Any named token, so that one can be masked although only its hash is known. */
export const ANY_TOKEN = new RegExp(`${TOKEN_PREFIX}[\\da-f]{${TOKEN_BYTES * 2}}`, "g");

/** What the server's own token is called in the record. */
export const SERVER_NAME = "server";
export const MAX_TOKENS = 1000;
export const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@:-]{0,63}$/u;
export const NAME_RULE = "must be up to 64 letters, digits and . _ @ : -, and begin with a letter or a digit";

/** `api` is /v1 and the page, and not /mcp or /a2a, where the caller is an agent. */
export const APPROVAL_PLACES = ["api", "everywhere", "nowhere"] as const;
export type ApprovalPlace = (typeof APPROVAL_PLACES)[number];

export interface NewToken {
  name: string;
  /** Default: `user`. */
  role?: TokenRole;
  /** Whose tasks, schedules and memories it has. Default: its name. */
  user?: string;
  /** Where it may say yes. Default: `api`. */
  approves?: ApprovalPlace;
  expiresAt?: string;
}

export interface Token extends Required<Omit<NewToken, "expiresAt">> {
  createdAt: string;
  expiresAt?: string;
}

export interface IssuedToken extends Token {
  /** The secret. It is never shown again. */
  token: string;
}

export const hasExpired = ({ expiresAt }: Pick<Token, "expiresAt">) =>
  expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();

/** A yes or a no to a call, a plan or more budget. It outlives its task and its token. */
export interface Approval {
  id: string;
  at: string;
  task: string;
  owner?: string;
  kind: Exclude<PendingItem["kind"], "question">;
  /** What was asked. */
  text: string;
  approved: boolean;
  resolution: Resolution;
  by: Actor;
}

export interface ApprovalQuery {
  task?: string;
  /** A token's name, or a chat service's id of a person. */
  by?: string;
  limit?: number;
  next?: string;
}

export interface ApprovalPage {
  approvals: Approval[];
  next?: string;
}
