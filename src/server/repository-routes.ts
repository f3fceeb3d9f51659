import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { Baseline } from "../computer/repository/baseline.js";
import { Refusal } from "../core/errors.js";
import type { Services } from "../tasks/services.js";
import { refusals, taskParams } from "./shapes.js";

const PATCH = "text/x-diff";

export function addRepositoryRoutes(app: OpenAPIHono, { tasks, home }: Services): void {
  app.openapi(
    createRoute({
      method: "get",
      path: "/v1/tasks/{id}/diff",
      operationId: "getDiff",
      summary: "What a task has changed in its repository so far",
      request: { params: taskParams },
      responses: {
        200: {
          description: "A patch for `git apply`, which is empty if nothing has changed",
          content: { [PATCH]: { schema: z.string().meta({ format: "binary" }) } },
        },
        ...refusals,
      },
    }),
    async (c) => {
      const { id, spec } = await tasks.as(c.var.caller).load(c.req.valid("param").id);
      if (!spec.repo)
        throw new Refusal("conflict", "The task was given no repo, so it has no diff. Its results are its files.");
      const patch = await home.files.withFolder(id, async (dirs) => (await Baseline.open(dirs)).patch());
      const headers = { "content-type": PATCH, "x-content-type-options": "nosniff" };
      return new Response(patch, { headers });
    },
  );
}
