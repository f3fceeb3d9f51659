// What an operator's tools ask, with no token: /healthz and /metrics.

import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { matchedRoutes } from "hono/route";
import { z } from "zod";
import { waitAtMost } from "../core/time-limit.js";
import { VERSION } from "../settings/version.js";
import { CensusTaker } from "../store/census.js";
import type { Journal } from "../store/journal.js";
import type { Metrics } from "../telemetry/metrics.js";
import { problem } from "./problems.js";
import { answer, refusals } from "./shapes.js";
import type { Handler } from "./sockets.js";

/** A database that is cut off does not refuse. It says nothing. */
const PATIENCE_MS = 3000;

const healthRoute = createRoute({
  method: "get",
  path: "/healthz",
  operationId: "getHealth",
  summary: "Tell whether tasks can be accepted",
  security: [],
  responses: {
    200: answer("They can", z.object({ service: z.string(), version: z.string(), pid: z.int() })),
    503: refusals["4XX"],
    ...refusals,
  },
});

const metricsRoute = createRoute({
  method: "get",
  path: "/metrics",
  operationId: "getMetrics",
  summary: "Get metrics for Prometheus",
  security: [],
  responses: {
    200: { description: "Its text format", content: { "text/plain": { schema: z.string() } } },
    ...refusals,
  },
});

/** Comes before every other route, so that all are counted. */
export function addStatusRoutes(app: OpenAPIHono, journal: Journal, metrics: Metrics | undefined): void {
  app.openAPIRegistry.registerPath(healthRoute);
  app.openAPIRegistry.registerPath(metricsRoute);
  if (metrics) {
    app.use(async (c, next) => {
      const began = performance.now();
      await next();
      const routes = matchedRoutes(c);
      const route = routes.find(({ path }) => !path.endsWith("*")) ?? routes.find(({ method }) => method !== "ALL");
      metrics.requestAnswered(c.req.method, route?.path ?? "other", c.res.status, (performance.now() - began) / 1000);
    });
    const taker = new CensusTaker(journal.access.db);
    const census = probe(() => taker.take());
    app.get(metricsRoute.path, async () => metrics.render(await census()));
  }
  app.get(healthRoute.path, healthOf("tenax", journal));
}

/** For a worker alone. Counts of tasks are left to the servers. */
export function workerStatus(journal: Journal, metrics: Metrics): Handler {
  const health = healthOf("tenax-worker", journal);
  return ({ url }) => {
    const { pathname } = new URL(url);
    if (pathname === healthRoute.path) return health();
    return pathname === metricsRoute.path ? metrics.render() : problem(404, "A worker has only /healthz and /metrics.");
  };
}

/** Temporal is not asked: a task is accepted without it, and starts when it is back. */
function healthOf(service: string, journal: Journal): () => Promise<Response> {
  const read = probe(() => journal.access.db.selectFrom("meta").select("name").limit(1).execute());
  // The command line knows its server by these, healthy or not.
  const identity = { service, version: VERSION, pid: process.pid };
  return async () => {
    const fault = (await read()) ? journal.disk.shortage && "The disk is full." : "The database does not answer.";
    return fault ? problem(503, fault, {}, identity) : Response.json(identity);
  };
}

/** Gives nothing if `look` fails or is late. Callers share one look, so that a flood of them adds no queries. */
function probe<T>(look: () => Promise<T>): () => Promise<T | undefined> {
  let underWay: Promise<T | undefined> | undefined;
  return () => {
    underWay ??= waitAtMost(
      PATIENCE_MS,
      look().catch(() => undefined),
    ).finally(() => {
      underWay = undefined;
    });
    return underWay;
  };
}
