// One agent's Markdown file. docs/agents.md describes its keys.
import { basename } from "node:path";
import { z } from "zod";
import { type AgentProfile, DEFAULT_COLLECTION } from "../core/agents.js";
import { Refusal } from "../core/errors.js";
import { ROLES } from "../core/roles.js";
import { type ModelSettings, unknownModel } from "./models.js";
import { budgetSchema } from "./schema.js";
import { splitFrontMatter, YamlFile } from "./yaml.js";

/** In the order in which a model is shown them. */
const EVERY_TOOL = [
  ...["planning", "bash", "job", "python_execute", "str_replace_editor", "web_search", "web_fetch", "browser"],
  ...["sql", "chart", "compare", "remember", "recall", "search_knowledge", "skill"],
  ...["find_tools", "search_history", "sleep", "ask_human", "terminate"],
];

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

const names = z.preprocess(
  (given) => (typeof given === "string" ? given.split(/[\s,，]+/).filter(Boolean) : given),
  z.array(z.string().trim().min(1), { error: "must be a list of names, which may be empty: []" }),
);

function schemaFor(models: ModelSettings[]) {
  const model = z.string().superRefine((name, context) => {
    const message = unknownModel(models, name);
    if (message) context.addIssue({ code: "custom", message });
  });
  return z.strictObject({
    name: z.string().optional(),
    description: z.string().trim().min(1).max(1024),
    tools: names.optional(),
    mcp: names.optional(),
    skills: names.default(["*"]),
    knowledge: names.default([DEFAULT_COLLECTION]),
    model: model.optional(),
    models: z.strictObject(Object.fromEntries(ROLES.map((role) => [role, model.optional()]))).default({}),
    budget: budgetSchema.default({}),
    step_turns: z.int().positive().optional(),
    cites_only_opened_pages: z.boolean().default(false),
  });
}

export const nameOfProfile = (path: string) => basename(path).replace(/\.md$/i, "");

/** Throws a `Refusal` with the file and line. */
export function parseProfile(path: string, text: string, configured: ModelSettings[]): AgentProfile {
  const { head, linesBefore, body } = splitFrontMatter(path, text);
  const file = new YamlFile(path, head, linesBefore);
  const given = file.read(schemaFor(configured), file.value ?? {});
  const name = nameOfProfile(path);
  const refuse = (place: string, fault: string) => new Refusal("invalid", `${place}: ${fault}`);
  if (!NAME.test(name)) throw refuse(`${path}:1`, "the file's name is the agent's: use letters, digits, - and _.");
  if (given.name !== undefined && given.name !== name)
    throw refuse(file.placeOf("name"), `name: an agent is named after its file. Rename it to ${given.name}.md.`);
  if (!body)
    throw refuse(`${path}:${text.trimEnd().split("\n").length}`, "the prompt is missing after the front matter.");

  const { description, skills, knowledge, budget, model } = given;
  const tools = given.tools ?? EVERY_TOOL;
  const namesServers = tools.some((pattern) => pattern.startsWith("mcp_"));
  const mcp = given.mcp ?? (given.tools === undefined || namesServers || tools.includes("*") ? ["*"] : []);
  return {
    ...{ name, description, prompt: body, mcp, skills, knowledge, budget },
    // No thread can do without these.
    tools: [...tools, ...(namesServers ? [] : ["mcp_*"]), "find_tools", "search_history", "terminate"],
    models: { plan: model, agent: model, ...given.models },
    stepTurns: given.step_turns,
    citesOnlyOpenedPages: given.cites_only_opened_pages,
  };
}
