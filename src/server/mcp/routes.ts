import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Services } from "../../tasks/services.js";

export function addMcpRoutes(_app: OpenAPIHono, _services: Services): void {}
