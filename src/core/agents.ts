import type { Budget } from "./budget.js";
import type { JsonObject } from "./json.js";
import type { Role } from "./roles.js";
import type { NewTask } from "./task.js";
import { matchesWildcards } from "./wildcards.js";

/** An agent kind is data. In its lists of names, `*` stands for any text. */
export interface AgentProfile {
  name: string;
  file: string;
  description: string;
  prompt: string;
  tools: string[];
  /** Tools whose schemas go with every request, although others have to find them. */
  preload: string[];
  /** The MCP servers whose tools it has. */
  mcp: string[];
  skills: string[];
  /** The collections of knowledge that it sees. */
  knowledge: string[];
  /** Configured models, in place of those that the settings give these roles. */
  models: Partial<Record<Role, string>>;
  /** For a task that it is given, where the request sets none. Of a step, only the turns are limited so. */
  budget: Partial<Budget>;
  /** These two are for a task that it is given, where the request sets none. A step has neither. */
  mode?: NewTask["mode"];
  outputSchema?: JsonObject;
  /** The other profiles that its plans may give steps to. */
  agents: string[];
  /** Such steps never run at once. Default: where the workspace holds a repository, and it can write. */
  changesRepository?: boolean;
  /** An answer that cites a page which the task did not open fails verification. */
  citesOnlyOpenedPages: boolean;
}

export interface AgentList {
  agents: Pick<AgentProfile, "name" | "description" | "tools" | "knowledge" | "file">[];
  faults: string[];
}

export const DEFAULT_AGENT = "general";
export const DEFAULT_COLLECTION = "default";

/** In the order in which a model is shown them. */
export const BUILT_IN_TOOLS = [
  ...["planning", "bash", "job", "python_execute", "str_replace_editor", "web_search", "web_fetch", "browser"],
  ...["sql", "chart", "compare", "remember", "recall", "search_knowledge", "skill"],
  ...["find_tools", "search_history", "sleep", "ask_human", "terminate"],
];

export const isAmong = (patterns: string[], name: string) => patterns.some((each) => matchesWildcards(each, name));
export const mayCall = ({ tools }: AgentProfile, tool: string) => isAmong(tools, tool);
export const mayDelegateTo = ({ name, agents }: AgentProfile, other: string) =>
  name === other || isAmong(agents, other);
