import type { OpenAPIHono } from "@hono/zod-openapi";
import { clip } from "../core/text.js";
import { problem } from "./problems.js";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** 405 where the path takes other methods, and otherwise 404. */
export function answerUnrouted({ router }: OpenAPIHono, { method, url }: Pick<Request, "method" | "url">): Response {
  const { pathname } = new URL(url);
  const routes = METHODS.flatMap((each) =>
    router.match(each, pathname)[0].flatMap(([[, route]]) => (route.method === each ? route : [])),
  );
  // As in OpenAPI, /v1/tasks/cancel is no /v1/tasks/{id}.
  const literal = routes.filter(({ path }) => path === pathname);
  const allow = [...new Set((literal.length > 0 ? literal : routes).map((route) => route.method))].join(", ");
  const path = clip(pathname, 200);
  if (!allow) return problem(404, `There is no route ${method} ${path}. See /openapi.json.`);
  return problem(405, `${path} takes ${allow}, and not ${method}.`, { allow });
}
