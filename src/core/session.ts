/** Who makes a request. Only an admin may change settings or MCP servers, or name a folder on the server. */
export interface Session {
  isAdmin: boolean;
}

export interface SignInLink {
  url: string;
  expiresAt: string;
}
