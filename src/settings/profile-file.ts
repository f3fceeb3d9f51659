// One agent's Markdown file. docs/agents.md describes its keys.
import { basename } from "node:path";
import { z } from "zod";
import { type AgentProfile, BUILT_IN_TOOLS, DEFAULT_COLLECTION } from "../core/agents.js";
import { Refusal } from "../core/errors.js";
import { ROLES } from "../core/roles.js";
import { MODES } from "../core/task.js";
import { matchesWildcards } from "../core/wildcards.js";
import { type ModelSettings, unknownModel } from "./models.js";
import { faultOfSchema } from "./output-schema.js";
import { budgetSchema } from "./schema.js";
import { checkToolName } from "./tool-name.js";
import { splitFrontMatter, YamlFile } from "./yaml.js";

const INDISPENSABLE = ["find_tools", "search_history", "terminate"];
/** A description is prose, in which a colon or a # means nothing to YAML. */
const BARE_DESCRIPTION = /^description: +([^\s"'|>].*)$(?!\n+ +\S)/m;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

const listOf = (name: z.ZodType<string>) =>
  z.preprocess(
    (given) => (typeof given === "string" ? given.split(/[\s,，]+/).filter(Boolean) : given),
    z.array(name, { error: "must be a list of names, which may be empty: []" }),
  );

const names = listOf(z.string().trim().min(1));

/** Where they are `unknown`, any name may be one. */
export type OwnToolNames = string[] | "unknown";

function schemaFor(models: ModelSettings[], own: OwnToolNames) {
  const tool = z.string().superRefine((name, context) => {
    if (own !== "unknown" && !own.some((each) => matchesWildcards(name, each))) checkToolName(name, context);
  });
  const model = z.string().superRefine((name, context) => {
    const message = unknownModel(models, name);
    if (message) context.addIssue({ code: "custom", message });
  });
  return z.strictObject({
    name: z.string().optional(),
    description: z.string().trim().min(1).max(1024),
    tools: listOf(tool).optional(),
    preload: listOf(tool).optional(),
    mcp: names.optional(),
    skills: names.default(["*"]),
    knowledge: names.default([DEFAULT_COLLECTION]),
    model: model.optional(),
    models: z.strictObject(Object.fromEntries(ROLES.map((role) => [role, model.optional()]))).default({}),
    budget: budgetSchema.default({}),
    mode: z.enum(MODES).optional(),
    output: z.record(z.string(), z.unknown(), { error: "must be a JSON Schema, such as {type: object}" }).optional(),
    agents: names.optional(),
    changes_repository: z.boolean().optional(),
    cites_only_opened_pages: z.boolean().default(false),
  });
}

export const nameOfProfile = (path: string) => basename(path).replace(/\.md$/i, "");

/** Throws a `Refusal` with the file and line. Tests check a shipped schema, which spares every start the loading of Ajv. */
export function parseProfile(
  path: string,
  text: string,
  configured: ModelSettings[],
  ownTools: OwnToolNames,
  isShipped = false,
): AgentProfile {
  const garbled = text.split("\n").findIndex((line) => line.includes("\ufffd"));
  if (garbled >= 0)
    throw new Refusal("invalid", `${path}:${garbled + 1}: some characters cannot be read. Save the file as UTF-8.`);
  const { head, linesBefore, body } = splitFrontMatter(path, text);
  const file = new YamlFile(
    path,
    head.replace(BARE_DESCRIPTION, (_, words) => `description: ${JSON.stringify(words.trim())}`),
    linesBefore,
  );
  const given = file.read(schemaFor(configured, ownTools), file.value ?? {});
  const name = nameOfProfile(path);
  const refuse = (place: string, fault: string) => new Refusal("invalid", `${place}: ${fault}`);
  if (!NAME.test(name)) throw refuse(`${path}:1`, "the file's name is the agent's: use letters, digits, - and _.");
  if (given.name !== undefined && given.name !== name)
    throw refuse(file.placeOf("name"), `name: an agent is named after its file. Rename it to ${given.name}.md.`);
  if (!body)
    throw refuse(`${path}:${text.trimEnd().split("\n").length}`, "the prompt is missing after the front matter.");
  const schemaFault = given.output && !isShipped && faultOfSchema(given.output);
  if (schemaFault) throw refuse(file.placeOf("output"), `output: ${schemaFault}`);

  const { description, skills, knowledge, budget, model, mode } = given;
  const tools = given.tools ?? [...BUILT_IN_TOOLS, ...(ownTools === "unknown" ? [] : ownTools)];
  const namesServers = tools.some((pattern) => pattern.startsWith("mcp_"));
  // Whoever lists the tools means no others to be reached, through a server or through another agent.
  const hasAll = given.tools === undefined || tools.includes("*");
  const mcp = given.mcp ?? (hasAll || namesServers ? ["*"] : []);
  return {
    ...{ name, file: path, description, prompt: body, mcp, skills, knowledge, budget, mode },
    outputSchema: given.output,
    preload: given.preload ?? given.tools?.filter((each) => !each.includes("*")) ?? [],
    agents: given.agents ?? (hasAll ? ["*"] : []),
    tools: [...new Set([...tools, ...(mcp.length > 0 && !namesServers ? ["mcp_*"] : []), ...INDISPENSABLE])],
    models: { plan: model, agent: model, ...given.models },
    changesRepository: given.changes_repository,
    citesOnlyOpenedPages: given.cites_only_opened_pages,
  };
}
