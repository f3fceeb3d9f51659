// Tenax as an MCP server, reached by the official TypeScript client.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { TOKEN } from "../tenax.js";

export async function connectTo(tenax, { query = "", token = TOKEN } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${tenax.url}/mcp${query}`), { requestInit }));
  onTestFinished(() => client.close());
  const call = async (name, args, options) => {
    const result = await client.callTool({ name, arguments: args }, undefined, options);
    return { ...result, text: result.content[0].text, data: result.structuredContent };
  };
  return { client, call, names: async () => (await client.listTools()).tools.map(({ name }) => name) };
}
