// MCP servers as the API shows them: with no secret.

export interface ListedServer {
  name: string;
  /** Absent for an entry that is disabled or faulty. */
  kind?: "command" | "url";
  /** Its command or URL. Only an admin is given this and the names below. */
  target?: string;
  /** The names of its variables or headers. */
  given: string[];
  fault?: string;
}

export interface ServerList {
  file: string;
  servers: ListedServer[];
  /** Why the file cannot be read at all. */
  fault?: string;
}

/** One entry of mcp.json, or the text of such a file. */
export type NewServers = { name: string; entry: Record<string, unknown> } | { json: string };

export const TOOL_ACCESS = ["reads", "writes", "destructive"] as const;

/** What came of starting or reaching a server. */
export interface ServerReport {
  name: string;
  status: "ok" | "problem" | "disabled";
  /** Its command or URL. */
  target?: string;
  fault?: string;
  warnings: string[];
  tools: { name: string; description: string; access: (typeof TOOL_ACCESS)[number] }[];
}
