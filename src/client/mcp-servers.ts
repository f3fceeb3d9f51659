import type { NewServers, ServerList, ServerReport } from "../core/mcp-servers.js";
import type { Transport } from "./transport.js";

const pathOf = (name: string) => `/v1/mcp-servers/${encodeURIComponent(name)}`;

/** All but `list` is for admins. */
export class McpServerClient {
  constructor(private readonly transport: Transport) {}

  list(): Promise<ServerList> {
    return this.transport.json("GET", "/v1/mcp-servers");
  }

  /** Adds all of them or none. */
  add(servers: NewServers): Promise<{ added: string[] }> {
    return this.transport.json("POST", "/v1/mcp-servers", servers);
  }

  test(name: string): Promise<ServerReport> {
    return this.transport.json("POST", `${pathOf(name)}/test`);
  }

  async remove(name: string): Promise<void> {
    await this.transport.request(pathOf(name), { method: "DELETE" });
  }
}
