// The configured servers, and what they give a task.
import { isAmong } from "../../core/agents.js";
import { clip } from "../../core/text.js";
import type { McpEntry } from "../../settings/mcp-file.js";
import type { Settings } from "../../settings/settings.js";
import type { Listing } from "../tool.js";
import { type Patience, Pool } from "./pool.js";
import { describeFault, toolsOf, UNAVAILABLE } from "./tools.js";
import { untilAborted } from "./waiting.js";

const INSTRUCTION_CHARS = { each: 2500, all: 8000 };

export class Servers {
  private entries: McpEntry[] = [];
  /** By their whole settings, so that an entry that has not changed keeps its sessions. */
  private pools = new Map<string, Pool>();
  private retired: Pool[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly patience?: Patience,
  ) {}

  configure(entries: McpEntry[]): void {
    if (entries === this.entries) return;
    const pools = new Map<string, Pool>();
    for (const server of entries.flatMap((entry) => entry.server ?? [])) {
      const key = JSON.stringify(server);
      pools.set(key, this.pools.get(key) ?? new Pool(server, this.settings, this.patience));
    }
    const gone = [...this.pools].flatMap(([key, pool]) => (pools.has(key) ? [] : pool));
    for (const pool of gone) pool.retire();
    this.retired = [...this.retired, ...gone].filter((pool) => !pool.isEmpty);
    [this.entries, this.pools] = [entries, pools];
  }

  /** Only the servers with these names are started or reached. */
  async list(taskId: string, signal: AbortSignal, names: string[]): Promise<Listing> {
    const viewing = [...this.pools.values()]
      .filter(({ server }) => isAmong(names, server.name))
      .map(async (pool) => ({ pool, ...(await pool.view(taskId)) }));
    const views = await untilAborted(Promise.all(viewing), signal);
    const entries = this.entries.filter(({ name }) => isAmong(names, name));
    const described = [...entries, ...views.map((view) => ({ ...view, name: view.pool.server.name }))].map((each) => ({
      catalogue: undefined,
      ...each,
    }));
    const talkers = views.filter(({ catalogue }) => catalogue?.instructions?.trim()).length;
    const room = Math.min(INSTRUCTION_CHARS.each, Math.floor(INSTRUCTION_CHARS.all / talkers));
    return {
      tools: toolsOf(views),
      instructions: described.flatMap(({ name, catalogue, fault }) => {
        if (!catalogue) return fault ? `The MCP server ${name} ${UNAVAILABLE}. The user has been told why.` : [];
        const text = catalogue.instructions?.trim();
        return text ? `The MCP server ${name} says this about its own tools:\n${clip(text, room)}` : [];
      }),
      notices: described.flatMap(({ name, catalogue, fault }) => [
        ...(fault ? [describeFault(name, UNAVAILABLE, fault)] : []),
        ...(catalogue?.warnings.length
          ? [describeFault(name, "is used in part", clip(catalogue.warnings.join("; "), 1000))]
          : []),
      ]),
    };
  }

  release(taskId: string): void {
    for (const pool of this.all) pool.release(taskId);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((pool) => pool.close()));
  }

  private get all(): Pool[] {
    return [...this.pools.values(), ...this.retired];
  }
}
