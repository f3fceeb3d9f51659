import type { Briefing, BriefingRequest } from "../core/briefing.js";
import type { Redact } from "../core/secrets.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import type { ToolContext, ToolSource } from "../tools/tool.js";

export const KNOWLEDGE_FILE = "knowledge.db";

/** The team's documents. Every process has one, so it opens and loads nothing until it is used. */
export class Knowledge {
  readonly tools: ToolSource = {
    list: async () => ({ tools: [], instructions: [], notices: [] }),
    release: async () => {},
    close: async () => {},
  };

  constructor(
    readonly settings: Settings,
    readonly redact: Redact,
    readonly log: Log,
  ) {}

  async briefing(
    _request: BriefingRequest,
    _asker: { collections: string[]; askHelper: ToolContext["askHelper"]; signal: AbortSignal },
  ): Promise<Briefing> {
    return { used: [] };
  }

  /** A server's work in the background. */
  async sweepUntil(_signal: AbortSignal): Promise<void> {}

  async close(): Promise<void> {}
}
