// Who a request comes from.
import { timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { sha256 } from "../../computer/hash.js";
import { SERVER_NAME, TOKEN_PREFIX } from "../../core/access-tokens.js";
import type { Caller, FrontEnd } from "../../core/callers.js";
import { type TokenRecord, TokenStore } from "../../store/tokens.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { problem } from "../problems.js";
import { faultOfOrigin } from "./origins.js";
import { checkMayUseRoute } from "./rules.js";
import type { SignIns } from "./sign-ins.js";
import { endWithToken } from "./streams.js";

declare module "hono" {
  interface ContextVariableMap {
    caller: Caller;
  }
}

/** What a request has shown. With no `token`, it stands for the server's own. */
interface Credential {
  token?: TokenRecord;
  isGuest?: boolean;
}

const digest = (text: string) => Buffer.from(sha256(text));

const isSame = (given: string | undefined, token: string | undefined) =>
  given !== undefined && token !== undefined && timingSafeEqual(digest(given), digest(token));

/** Takes the bearer token, or else the web page's cookie, and holds the request to its role. */
export function requireCaller(home: OpenHome, signIns: SignIns): MiddlewareHandler {
  const tokens = new TokenStore(home.journal.access);

  async function ofSecret(secret: string): Promise<Credential | undefined> {
    if (isSame(secret, home.token)) return {};
    const token = secret.startsWith(TOKEN_PREFIX) ? await tokens.withSecret(secret) : undefined;
    return token && { token };
  }

  async function ofCookie(c: Context): Promise<Credential | undefined> {
    const signIn = await signIns.ofCookie(c);
    if (signIn?.tokenId === undefined) return signIn;
    const token = await tokens.withId(signIn.tokenId);
    return token && { token, isGuest: signIn.isGuest };
  }

  /** HertzBeat 1.7 can send no header. Addresses are logged, so only a token that opens nothing else is taken there. */
  async function opensOnlyHooks(secret: string | undefined): Promise<boolean> {
    if (secret === undefined) return false;
    return isSame(secret, home.settings.alerts.token) || (await ofSecret(secret))?.token?.role === "webhook";
  }

  return async (c, next) => {
    const given = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    const isHook = c.req.path.startsWith("/v1/hooks/");
    if (isHook && (await opensOnlyHooks(given ?? c.req.query("token")))) return next();
    const credential = await (given ? ofSecret(given) : ofCookie(c));
    if (!credential) return unauthorized(Boolean(given), isHook);
    // A browser never adds a token by itself, so a request with one may come from anywhere.
    const fault = !given && faultOfOrigin(home.settings.server, c.req.raw);
    if (fault) return problem(403, fault);

    const protocol = (["mcp", "a2a"] as const).find((name) => c.req.path.startsWith(`/${name}`));
    const caller = callerOf(credential, protocol ?? (given ? "api" : "page"));
    checkMayUseRoute(c, caller);
    c.set("caller", caller);
    if (caller.tokenId === undefined) return next();
    const hasEnded = () => tokens.hasEnded(caller.tokenId);
    return endWithToken(c, next, { hasEnded, refusal: () => unauthorized(true, isHook) });
  };
}

function callerOf({ token, isGuest }: Credential, via: FrontEnd): Caller {
  const { name, role, user, approves } = token ?? { name: SERVER_NAME, role: "admin", approves: "api" };
  const mayApprove = approves === "everywhere" || (approves === "api" && (via === "api" || via === "page"));
  // A guest is nobody's user, and so is kept to nobody's tasks.
  const who = isGuest ? { name: `guest of ${name}`, role: "user" as const } : { name, role, user };
  return { ...who, via, mayApprove, tokenId: token?.id };
}

function unauthorized(wasGiven: boolean, isHook: boolean): Response {
  const fault = wasGiven ? "The token is wrong, revoked or expired" : "No token came as Authorization: Bearer TOKEN";
  const advice = isHook
    ? "Give the sender [alerts] token, or one from `tenax token add NAME --role webhook`."
    : 'Use a token from `tenax token add`, or the server\'s TENAX_TOKEN, which if unset is in the file "token" in its home.';
  return problem(401, `${fault}. ${advice}`, { "www-authenticate": "Bearer" });
}
