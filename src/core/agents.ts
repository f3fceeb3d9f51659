import type { Budget } from "./budget.js";
import type { Role } from "./roles.js";

/** An agent kind is data. In its lists of names, `*` stands for any text. */
export interface AgentProfile {
  name: string;
  description: string;
  prompt: string;
  tools: string[];
  /** The MCP servers whose tools it has. */
  mcp: string[];
  skills: string[];
  /** The collections of knowledge that it sees. */
  knowledge: string[];
  /** Configured models, in place of those that the settings give these roles. */
  models: Partial<Record<Role, string>>;
  /** For a task that it is given, where the request sets none. */
  budget: Partial<Budget>;
  /** Its cap on turns as a step. Default: the settings'. */
  stepTurns?: number;
  /** An answer that cites a page which the task did not open fails verification. */
  citesOnlyOpenedPages: boolean;
}

export const DEFAULT_AGENT = "general";
export const DEFAULT_COLLECTION = "default";
