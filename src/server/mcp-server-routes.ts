import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { type ServerList, type ServerReport, TOOL_ACCESS } from "../core/mcp-servers.js";
import type { Services } from "../tasks/services.js";
import { answer, body, optionalText, refusals } from "./shapes.js";

const MAX_CHARS = 100_000;
const params = z.object({ name: z.string() });

const listSchema = z.object({
  file: z.string(),
  servers: z.array(
    z
      .object({
        name: z.string(),
        kind: z.enum(["command", "url"]).optional().describe("Absent if it is disabled or faulty"),
        target: optionalText.describe("Its command or URL, with secrets masked. Only for an admin"),
        given: z.array(z.string()).describe("The names of its variables or headers. Only for an admin"),
        fault: optionalText,
      })
      .meta({ id: "McpServer" }),
  ),
  fault: optionalText.describe("Why the file cannot be read, with its line"),
}) satisfies z.ZodType<ServerList>;

const entrySchema = z
  .record(z.string(), z.unknown())
  .refine((entry) => JSON.stringify(entry).length <= MAX_CHARS, `must have at most ${MAX_CHARS} characters`);

const newSchema = z.union(
  [
    z.strictObject({ name: z.string(), entry: entrySchema.describe("As in mcp.json") }),
    z.strictObject({ json: z.string().max(MAX_CHARS).describe("A text with mcpServers") }),
  ],
  `must be {name, entry} or {json}, of at most ${MAX_CHARS} characters`,
);

const reportSchema = z.object({
  name: z.string(),
  status: z.enum(["ok", "problem", "disabled"]),
  target: optionalText,
  fault: optionalText,
  warnings: z.array(z.string()),
  tools: z.array(z.object({ name: z.string(), description: z.string(), access: z.enum(TOOL_ACCESS) })),
}) satisfies z.ZodType<ServerReport>;

const listRoute = createRoute({
  method: "get",
  path: "/v1/mcp-servers",
  operationId: "listMcpServers",
  summary: "List the servers of mcp.json. None is started or reached",
  responses: { 200: answer("All of them", listSchema), ...refusals },
});

const addRoute = createRoute({
  method: "post",
  path: "/v1/mcp-servers",
  operationId: "addMcpServers",
  summary: "Add servers to mcp.json, all or none. Tasks have them from their next turn. For admins",
  request: { body: body("One server, or a text with several", newSchema) },
  responses: { 201: answer("Their names", z.object({ added: z.array(z.string()) })), ...refusals },
});

const testRoute = createRoute({
  method: "post",
  path: "/v1/mcp-servers/{name}/test",
  operationId: "testMcpServer",
  summary: "Start or reach a server, and list its tools. For admins",
  request: { params },
  responses: { 200: answer("Its tools, or its fault", reportSchema), ...refusals },
});

const removeRoute = createRoute({
  method: "delete",
  path: "/v1/mcp-servers/{name}",
  operationId: "removeMcpServer",
  summary: "Remove a server from mcp.json, and forget its login. For admins",
  request: { params },
  responses: { 204: { description: "It is gone" }, ...refusals },
});

export function addMcpServerRoutes(app: OpenAPIHono, { administration }: Services): void {
  app.openapi(listRoute, async (c) => {
    const list = (await administration()).listServers();
    if (c.var.caller.role === "admin") return c.json(list, 200);
    const servers = list.servers.map(({ name, kind, fault }) => ({ name, kind, fault, given: [] }));
    return c.json({ ...list, servers }, 200);
  });

  app.openapi(addRoute, async (c) =>
    c.json({ added: await (await administration()).addServers(c.req.valid("json")) }, 201),
  );

  app.openapi(testRoute, async (c) =>
    c.json(await (await administration()).testServer(c.req.valid("param").name), 200),
  );

  app.openapi(removeRoute, async (c) => {
    await (await administration()).removeServer(c.req.valid("param").name);
    return c.body(null, 204);
  });
}
