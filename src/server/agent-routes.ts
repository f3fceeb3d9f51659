import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import type { AgentList } from "../core/agents.js";
import type { Services } from "../tasks/services.js";
import { answer, refusals } from "./shapes.js";

const agentsSchema = z.object({
  agents: z.array(
    z
      .object({
        name: z.string(),
        description: z.string(),
        tools: z.array(z.string()),
        knowledge: z.array(z.string()).describe("The collections that it sees. `*` stands for any text"),
        file: z.string(),
      })
      .meta({ id: "Agent" }),
  ),
  faults: z.array(z.string()).describe("Each profile that cannot be used, with its file and line"),
}) satisfies z.ZodType<AgentList>;

export function addAgentRoutes(app: OpenAPIHono, { home: { profiles } }: Services): void {
  const list = createRoute({
    method: "get",
    path: "/v1/agents",
    operationId: "listAgents",
    summary: "List the profiles that a task or a step can be given to",
    responses: { 200: answer("All of them", agentsSchema), ...refusals },
  });
  app.openapi(list, (c) => {
    const { profiles: all, faults } = profiles.read();
    const agents = all.map(({ name, description, tools, knowledge, file }) => ({
      name,
      description,
      tools,
      knowledge,
      file,
    }));
    return c.json({ agents, faults }, 200);
  });
}
