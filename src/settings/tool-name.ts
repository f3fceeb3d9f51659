// A tool's name in a profile or a case. A slip in one would otherwise allow nothing, or forbid nothing, without a word.
import type { z } from "zod";
import { BUILT_IN_TOOLS } from "../core/agents.js";
import { OPS_KINDS, OPS_TOOLS } from "../core/ops.js";
import { matchesWildcards } from "../core/wildcards.js";
import { nearest } from "./file.js";

const SERVED = "mcp_";
const KNOWN = [...BUILT_IN_TOOLS, ...Object.values(OPS_TOOLS).flat()];

/** Servers are not asked, so whatever could be the name of an MCP tool passes. */
export function checkToolName(name: string, context: z.RefinementCtx): void {
  const [head = "", ...rest] = name.split("*");
  if (head.startsWith(SERVED) || (rest.length > 0 && SERVED.startsWith(head))) return;
  if (KNOWN.some((tool) => matchesWildcards(name, tool))) return;
  const meant = nearest(name, KNOWN);
  const hint = meant
    ? `Did you mean ${meant}?`
    : `There are: ${[...BUILT_IN_TOOLS, ...OPS_KINDS.map((kind) => `${kind}_*`)].join(", ")}, and mcp_SERVER_TOOL`;
  context.addIssue({ code: "custom", message: `there is no tool named ${JSON.stringify(name)}. ${hint}` });
}
