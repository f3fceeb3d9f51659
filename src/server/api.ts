import { timingSafeEqual } from "node:crypto";
import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { sha256 } from "../computer/hash.js";
import { Refusal } from "../core/errors.js";
import { MAX_BODY_BYTES } from "../core/limits.js";
import { clip, formatBytes } from "../core/text.js";
import { VERSION } from "../settings/version.js";
import { describeIssues } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import { addAgentRoutes } from "./agent-routes.js";
import { addCaseRoutes } from "./case-routes.js";
import { addEvaluationRoutes } from "./evaluation-routes.js";
import { addEventRoute } from "./event-route.js";
import { addFileRoutes } from "./file-routes.js";
import { addHistoryRoutes } from "./history-routes.js";
import { addKnowledgeRoutes } from "./knowledge-routes.js";
import { addMemoryRoutes } from "./memory-routes.js";
import { problem, problemOf } from "./problems.js";
import { addRepositoryRoutes } from "./repository-routes.js";
import { addScheduleRoutes } from "./schedule-routes.js";
import { addTaskRoutes } from "./task-routes.js";

export type Handler = (request: Request) => Response | Promise<Response>;

export function createApi(services: Services): Handler {
  const {
    tasks,
    home: { token, log },
  } = services;
  const app = new OpenAPIHono({
    // Undecoded, so that no character in a file's name can change which routes match.
    getPath: (request) => new URL(request.url).pathname,
    defaultHook: (result) => {
      if (!result.success) throw new Refusal("invalid", clip(describeIssues(result.error), 2000));
    },
  });
  app.onError((error) => problemOf(error, log));
  app.notFound((c) => problem(404, `There is no route ${c.req.method} ${clip(c.req.path, 200)}. See /openapi.json.`));

  app.get("/healthz", (c) => c.json({ service: "tenax", version: VERSION, pid: process.pid }));
  app.use("/v1/*", requireToken(token));
  app.use(
    "/v1/*",
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: () => problem(413, `The body is over the limit of ${formatBytes(MAX_BODY_BYTES)}.`),
    }),
  );
  addTaskRoutes(app, tasks);
  addEventRoute(app, tasks);
  addFileRoutes(app, tasks);
  for (const addRoutes of [
    addRepositoryRoutes,
    addHistoryRoutes,
    addScheduleRoutes,
    addKnowledgeRoutes,
    addMemoryRoutes,
    addEvaluationRoutes,
    addCaseRoutes,
    addAgentRoutes,
  ])
    addRoutes(app, services);

  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  app.doc31("/openapi.json", {
    openapi: "3.1.0",
    info: { title: "Tenax", version: VERSION },
    security: [{ token: [] }],
  });
  return (request) => app.fetch(asJson(request));
}

/** Bodies are read as JSON or as bytes by their route, whatever type they claim: `curl -d` calls everything a form. */
function asJson({ url, method, headers: given, body, signal }: Request): Request {
  const headers = new Headers(given);
  headers.set("content-type", "application/json");
  return new Request(url, { method, headers, body, signal, duplex: "half" });
}

function requireToken(token: string): MiddlewareHandler {
  const digest = (text: string) => Buffer.from(sha256(text));
  return async (c, next) => {
    const given = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
    if (timingSafeEqual(digest(given), digest(token))) return next();
    const fault = given ? "The token is wrong" : "The header Authorization: Bearer is missing";
    const detail = `${fault}. The token is the server's TENAX_TOKEN, or else in the file "token" in its home.`;
    return problem(401, detail, { "www-authenticate": "Bearer" });
  };
}
