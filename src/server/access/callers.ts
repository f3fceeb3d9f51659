// Who a request comes from, and what they may do.
import { timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { sha256 } from "../../computer/hash.js";
import { parseSource } from "../../computer/repository/source.js";
import type { Caller } from "../../core/callers.js";
import { Refusal } from "../../core/errors.js";
import type { Session } from "../../core/session.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { problem } from "../problems.js";
import { faultOfOrigin } from "./origins.js";
import type { SignIns } from "./sign-ins.js";

declare module "hono" {
  interface ContextVariableMap {
    session: Session;
    caller: Caller;
  }
}

const digest = (text: string) => Buffer.from(sha256(text));

const isSame = (given: string | undefined, token: string | undefined) =>
  given !== undefined && token !== undefined && timingSafeEqual(digest(given), digest(token));

/** Takes the bearer token, or else the web page's cookie. */
export function requireCaller({ token, settings }: OpenHome, signIns: SignIns): MiddlewareHandler {
  return async (c, next) => {
    const given = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    // HertzBeat 1.7 can send no header. Addresses are logged, so only the token that opens nothing else is taken there.
    if (c.req.path.startsWith("/v1/hooks/") && isSame(given ?? c.req.query("token"), settings.alerts.token))
      return next();
    const isToken = isSame(given, token);
    const session = given ? isToken && { isAdmin: true } : await signIns.sessionOfCookie(c);
    if (!session) {
      const fault = given ? "The token is wrong" : "The header Authorization: Bearer is missing";
      const detail = `${fault}. The token is the server's TENAX_TOKEN, or else in the file "token" in its home.`;
      return problem(401, detail, { "www-authenticate": "Bearer" });
    }
    // A browser never adds a token by itself, so a request with one may come from anywhere.
    const fault = !isToken && faultOfOrigin(settings.server, c.req.raw);
    if (fault) return problem(403, fault);
    c.set("session", session);
    const via = (["mcp", "a2a"] as const).find((name) => c.req.path.startsWith(`/${name}`));
    c.set("caller", { name: "server", role: session.isAdmin ? "admin" : "user", via: via ?? "api", mayApprove: !via });
    return next();
  };
}

function checkIsAdmin(c: Context, toDo: string): void {
  if (!c.get("session").isAdmin) throw new Refusal("forbidden", `Only an admin may ${toDo}.`);
}

/** For a route's `middleware`. */
export const adminOnly =
  (toDo: string): MiddlewareHandler =>
  (c, next) => {
    checkIsAdmin(c, toDo);
    return next();
  };

export function checkMayHandOver(c: Context, ...requests: { repo?: string }[]): void {
  if (c.get("session").isAdmin) return;
  const sources = requests.flatMap(({ repo }) => (repo === undefined ? [] : parseSource(repo)));
  if (sources.some((source) => "folder" in source || source.protocol === "file"))
    checkIsAdmin(c, "give a folder on the server as a repo");
}
