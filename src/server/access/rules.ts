// Which roles may use which route under /v1. A route that is not listed here is for admins alone.
import type { Context } from "hono";
import { matchedRoutes } from "hono/route";
import { ALERT_SOURCES } from "../../core/alerts.js";
import {
  type Caller,
  checkIsAdmin,
  checkMayChange,
  checkMayDelegate,
  checkMayRead,
  checkSeesAll,
} from "../../core/callers.js";

type Rule = (caller: Caller, toDo: string) => void;

const changesForAll: Rule = (caller, toDo) => {
  checkSeesAll(caller, toDo);
  checkMayChange(caller);
};

/** A new token, an MCP server's command and the like would each get round the need for a yes. */
const administers: Rule = (caller, toDo) => {
  checkIsAdmin(caller, toDo);
  checkMayDelegate(caller, toDo);
};

const under = (start: string, ...ends: string[]) => ends.map((end) => start + end);

/** Under the first two, it is the route's service that keeps a user to what is their own. */
const ROUTES: [Rule, string[]][] = [
  [
    checkMayRead,
    [
      ...under("GET /v1/tasks", "", "/:id", "/:id/events", "/:id/history", "/:id/socket", "/:id/export", "/:id/case"),
      ...under("GET /v1/tasks/:id", "/files", "/files/:path{.+}", "/archive", "/diff"),
      ...under("GET /v1/", "approvals", "schedules", "schedules/:id", "memories", "memories/:id"),
      ...under("GET /v1/knowledge", "", "/documents", "/documents/:id", "/index"),
      ...under("GET /v1/", "agents", "models", "mcp-servers", "session"),
      ...["POST /v1/tasks/:id/previews", "POST /v1/session", "DELETE /v1/session"],
    ],
  ],
  [
    checkMayChange,
    [
      ...under("POST /v1/tasks", "", "/cancel", "/:id/steps/:stepId/retry", "/:id/steps/:stepId/skip"),
      ...under("POST /v1/tasks/:id/", "messages", "pending/:pendingId", "cancel", "pause", "resume", "replan"),
      ...["POST /v1/tasks/:id/fork", "POST /v1/tasks/:id/mark", "PUT /v1/tasks/:id/files/:path{.+}"],
      ...under("POST /v1/schedules", "", "/:id/pause", "/:id/resume", "/:id/trigger"),
      ...["POST /v1/memories", "POST /v1/memories/:id/accept", "PATCH /v1/memories/:id"],
      ...under("DELETE /v1/", "tasks/:id", "schedules/:id", "memories/:id"),
    ],
  ],
  [checkSeesAll, under("GET /v1/evaluations", "", "/:id")],
  [
    changesForAll,
    [
      ...under("POST /v1/knowledge", "", "/files", "/index"),
      ...under("POST /v1/evaluations", "", "/:id/cancel"),
      ...under("DELETE /v1/", "knowledge/documents/:id", "evaluations/:id"),
    ],
  ],
  [checkIsAdmin, under("POST /v1/hooks/", ...Object.keys(ALERT_SOURCES))],
];

const RULES = new Map(ROUTES.flatMap(([rule, routes]) => routes.map((route) => [route, rule] as const)));

export function checkMayUseRoute(c: Context, caller: Caller): void {
  checkMayRead(caller);
  // MCP and A2A have one address for everything, and reach tasks only as the caller.
  if (!c.req.path.startsWith("/v1/")) return;
  const route = matchedRoutes(c).find(({ path }) => path !== "/v1/*" && path !== "/*");
  if (!route) return;
  const name = `${route.method} ${route.path}`;
  const rule = RULES.get(name) ?? (route.method === "GET" ? checkIsAdmin : administers);
  rule(caller, `use ${name}`);
}
