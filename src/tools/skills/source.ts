import type { Settings } from "../../settings/settings.js";
import type { Listing, ToolSource } from "../tool.js";

export class SkillSource implements ToolSource {
  constructor(readonly settings: Settings) {}

  async list(): Promise<Listing> {
    return { tools: [], instructions: [], notices: [] };
  }

  async release(): Promise<void> {}

  async close(): Promise<void> {}
}
