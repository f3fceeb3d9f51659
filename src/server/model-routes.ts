import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Services } from "../tasks/services.js";

export function addModelRoutes(app: OpenAPIHono, { home: { settings } }: Services): void {
  app.get("/v1/models", (c) =>
    c.json({ models: settings.models.map(({ id, name }) => ({ id, name, isDefault: id === settings.model?.id })) }),
  );
}
