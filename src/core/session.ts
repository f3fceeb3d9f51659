import type { Caller } from "./callers.js";

/** Who makes a request. Only an admin may change settings or MCP servers, or name a folder on the server. */
export interface Session extends Omit<Caller, "via" | "tokenId"> {
  isAdmin: boolean;
}

export interface NewSignInLink {
  /** False gives a guest, who sees and steers every task and is no admin. Default: true. */
  isAdmin?: boolean;
  /** The name of the token that it stands for. Default: the caller's. */
  token?: string;
}

export interface SignInLink {
  url: string;
  expiresAt: string;
}
