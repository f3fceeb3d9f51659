import { OpenAPIHono } from "@hono/zod-openapi";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../core/errors.js";
import { MAX_BODY_BYTES } from "../core/limits.js";
import { formatBytes } from "../core/text.js";
import { VERSION } from "../settings/version.js";
import { describeIssues } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import type { Metrics } from "../telemetry/metrics.js";
import { addA2aRoutes } from "./a2a/routes.js";
import { requireCaller } from "./access/callers.js";
import { SignIns } from "./access/sign-ins.js";
import { addAgentRoutes } from "./agent-routes.js";
import { addCaseRoutes } from "./case-routes.js";
import { addDoctorRoutes } from "./doctor-routes.js";
import { addEvaluationRoutes } from "./evaluation-routes.js";
import { addEventRoutes } from "./event-routes.js";
import { addFileRoutes } from "./file-routes.js";
import { addHistoryRoutes } from "./history-routes.js";
import { addHookRoutes } from "./hook-routes.js";
import { addKnowledgeRoutes } from "./knowledge-routes.js";
import { addMcpRoutes } from "./mcp/routes.js";
import { addMcpServerRoutes } from "./mcp-server-routes.js";
import { addMemoryRoutes } from "./memory-routes.js";
import { addModelRoutes } from "./model-routes.js";
import { addPreviewRoutes } from "./preview-routes.js";
import { problem, problemOf } from "./problems.js";
import { addRepositoryRoutes } from "./repository-routes.js";
import { addScheduleRoutes } from "./schedule-routes.js";
import { addSessionRoutes } from "./session-routes.js";
import type { Handler } from "./sockets.js";
import { addStatusRoutes } from "./status-routes.js";
import { addTaskRoutes } from "./task-routes.js";
import { addTokenRoutes } from "./token-routes.js";
import { answerUnrouted } from "./unrouted.js";
import { addWebApp } from "./web-app.js";

export function createApi(services: Services, metrics?: Metrics): Handler {
  const { tasks, home } = services;
  const app = new OpenAPIHono({
    // Undecoded, so that no character in a file's name can change which routes match.
    getPath: (request) => new URL(request.url).pathname,
    defaultHook: (result) => {
      if (!result.success) throw new Refusal("invalid", describeIssues(result.error));
    },
  });
  app.onError((error, c) => problemOf(error, home.log, /^\/v1\/tasks\/([^/]+)/.exec(c.req.path)?.[1]));
  app.notFound((c) => answerUnrouted(app, c.req));

  addStatusRoutes(app, home.journal, metrics);
  const limit = bodyLimit({
    maxSize: MAX_BODY_BYTES,
    onError: () => problem(413, `The body is over the limit of ${formatBytes(MAX_BODY_BYTES)}.`),
  });
  const signIns = new SignIns(home);
  for (const path of ["/v1/*", "/mcp/*", "/a2a/*"]) app.use(path, requireCaller(home, signIns), limit);
  addTaskRoutes(app, tasks);
  addEventRoutes(app, tasks);
  addFileRoutes(app, tasks);
  addSessionRoutes(app, home, signIns);
  for (const addRoutes of [
    addRepositoryRoutes,
    addHistoryRoutes,
    addScheduleRoutes,
    addHookRoutes,
    addKnowledgeRoutes,
    addMemoryRoutes,
    addEvaluationRoutes,
    addCaseRoutes,
    addAgentRoutes,
    addTokenRoutes,
    addModelRoutes,
    addMcpServerRoutes,
    addDoctorRoutes,
    addPreviewRoutes,
    addMcpRoutes,
    addA2aRoutes,
    addWebApp,
  ])
    addRoutes(app, services);

  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  app.doc31("/openapi.json", {
    openapi: "3.1.0",
    info: { title: "Tenax", version: VERSION },
    security: [{ token: [] }],
  });
  // No Request can be made with the method TRACE.
  return (request, connection = {}) =>
    request.method === "TRACE" ? answerUnrouted(app, request) : app.fetch(asJson(request), connection);
}

/** Bodies are read as JSON or as bytes by their route, whatever type they claim: `curl -d` calls everything a form. */
function asJson({ url, method, headers: given, body, signal }: Request): Request {
  const headers = new Headers(given);
  headers.set("content-type", "application/json");
  return new Request(url, { method, headers, body, signal, duplex: "half" });
}
