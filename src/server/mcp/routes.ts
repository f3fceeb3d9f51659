import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Services } from "../../tasks/services.js";
import { faultOfOrigin } from "../access/origins.js";
import { problem } from "../problems.js";

export function addMcpRoutes(app: OpenAPIHono, services: Services): void {
  app.on("ALL", ["/mcp", "/mcp/"], async (c) => {
    // The protocol refuses another site's page even if it has a token.
    const fault = c.req.header("origin") !== undefined && faultOfOrigin(services.home.settings.server, c.req.raw);
    if (fault) return problem(403, fault);
    if (c.req.method !== "POST")
      return problem(405, "This MCP server has no sessions and no stream of its own. Use POST.", { allow: "POST" });
    const { answerMcp } = await import("./http.js");
    return answerMcp(services, c.get("caller"), c.req.raw);
  });
}
