import { isAmong } from "../../core/agents.js";
import { count } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import { type Shelf, Skills } from "../../settings/skills.js";
import type { Listing, ToolSource, Wanted } from "../tool.js";
import { skillTool } from "./tool.js";

const MAX_NOTICES = 10;

export class SkillSource implements ToolSource {
  private readonly skills: Skills;
  private readonly listings = new WeakMap<Shelf, Map<string, Listing>>();

  constructor({ skillFolders }: Pick<Settings, "skillFolders">) {
    this.skills = new Skills(skillFolders);
  }

  async list(_taskId: string, _signal: AbortSignal, wanted?: Wanted): Promise<Listing> {
    const patterns = wanted?.skills ?? ["*"];
    if (patterns.length === 0) return { tools: [], instructions: [], notices: [] };
    const shelf = this.skills.read();
    const made = this.listings.get(shelf) ?? new Map<string, Listing>();
    const listing = made.get(patterns.join()) ?? listingOf(shelf, patterns);
    this.listings.set(shelf, made.set(patterns.join(), listing));
    return listing;
  }

  async release(): Promise<void> {}

  async close(): Promise<void> {}
}

function listingOf({ skills, faults }: Shelf, patterns: string[]): Listing {
  const allowed = skills.filter(({ name }) => isAmong(patterns, name));
  const notices = faults.slice(0, MAX_NOTICES).map((fault) => `A skill was not loaded. ${fault}`);
  if (faults.length > MAX_NOTICES)
    notices.push(`\`tenax skills ls\` names ${count(faults.length - MAX_NOTICES, "more skill")} that did not load.`);
  for (const absent of patterns.filter((each) => !each.includes("*") && !skills.some(({ name }) => name === each)))
    notices.push(`The agent's profile names the skill ${absent}, which is not there. See \`tenax skills ls\`.`);
  return { tools: allowed.length > 0 ? [skillTool(allowed)] : [], instructions: [], notices };
}
