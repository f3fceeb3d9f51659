// Follows mcp.json as it changes. The SDK is loaded only once the file names a server.
import { statSync } from "node:fs";
import { messageOf } from "../../core/errors.js";
import { type McpEntry, rereadMcpFile } from "../../settings/mcp-file.js";
import type { Settings } from "../../settings/settings.js";
import type { Listing, ToolSource, Wanted } from "../tool.js";
import type { Patience } from "./pool.js";
import type { Servers } from "./servers.js";

export class McpSource implements ToolSource {
  private stamp?: string;
  private entries: McpEntry[] = [];
  private fileFault?: string;
  private servers?: Promise<Servers>;
  private isClosed = false;

  constructor(
    private readonly settings: Settings,
    private readonly patience?: Patience,
  ) {}

  async list(taskId: string, signal: AbortSignal, wanted?: Wanted): Promise<Listing> {
    this.reread();
    if (this.entries.length > 0)
      this.servers ??= import("./servers.js").then(({ Servers }) => new Servers(this.settings, this.patience));
    const servers = await this.servers;
    if (!this.isClosed) servers?.configure(this.entries);
    const patterns = wanted?.mcp ?? ["*"];
    const listing = (await servers?.list(taskId, signal, patterns)) ?? { tools: [], instructions: [], notices: [] };
    // A list that lacks the closed servers' tools would make a call that is about to run look unknown.
    if (servers && this.isClosed) throw new Error("The worker is stopping.");
    const absent = patterns
      .filter((name) => !name.includes("*") && !this.entries.some((entry) => entry.name === name))
      .map(
        (name) => `The agent's profile names the MCP server ${name}, which is not configured. See \`tenax mcp ls\`.`,
      );
    return { ...listing, notices: [...(this.fileFault ? [this.fileFault] : []), ...absent, ...listing.notices] };
  }

  async release(taskId: string): Promise<void> {
    (await this.servers)?.release(taskId);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await (await this.servers)?.close();
  }

  private reread(): void {
    try {
      const stats = statSync(this.settings.mcp.path, { throwIfNoEntry: false });
      const stamp = [stats?.ino, stats?.size, stats?.ctimeMs].join();
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      [this.entries, this.fileFault] = [rereadMcpFile(this.settings), undefined];
    } catch (error) {
      this.fileFault = `${messageOf(error)} Until that is mended, the MCP servers stay as they were.`;
    }
  }
}
