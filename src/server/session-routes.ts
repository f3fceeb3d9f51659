import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { type Caller, checkIsAdmin, TOKEN_ROLES } from "../core/callers.js";
import { Refusal } from "../core/errors.js";
import type { NewSignInLink, Session, SignInLink } from "../core/session.js";
import { TokenStore } from "../store/tokens.js";
import type { OpenHome } from "../tasks/open-home.js";
import { faultOfHost, faultOfOrigin } from "./access/origins.js";
import { SIGN_IN_PATH, type SignIns } from "./access/sign-ins.js";
import { originOf } from "./addresses.js";
import { answer, body, optionalText, refusals } from "./shapes.js";

const sessionSchema = z
  .object({
    name: z.string().describe("The token's"),
    role: z.enum(TOKEN_ROLES),
    user: optionalText.describe("The server's own token and a guest have none"),
    mayApprove: z.boolean(),
    isAdmin: z.boolean(),
  })
  .meta({ id: "Session" }) satisfies z.ZodType<Session>;
const newLinkSchema = z.strictObject({
  isAdmin: z.boolean().optional().describe("false: for a guest, who sees and steers every task and is no admin"),
  token: optionalText.describe("The name of the token that it stands for. Default: the caller's"),
}) satisfies z.ZodType<NewSignInLink>;
const linkSchema = z.object({ url: z.string(), expiresAt: z.iso.datetime() }) satisfies z.ZodType<SignInLink>;
const givesSession = { 200: answer("What the caller may do", sessionSchema), ...refusals };

const sessionOf = ({ name, role, user, mayApprove }: Caller): Session => ({
  name,
  role,
  user,
  mayApprove,
  isAdmin: role === "admin",
});

export function addSessionRoutes(app: OpenAPIHono, home: OpenHome, signIns: SignIns): void {
  const tokens = new TokenStore(home.journal.access);
  const path = "/v1/session";
  const refuse = (fault: string | undefined) => {
    if (fault) throw new Refusal("forbidden", fault);
  };

  // A link is followed from anywhere, so only its host is checked. The redirect takes its code out of the address bar.
  app.get(SIGN_IN_PATH, async (c) => {
    refuse(faultOfHost(home.settings.server, new URL(c.req.url)));
    const who = await signIns.ofLink(c.req.query("code") ?? "");
    const isValid = who && !(await tokens.hasEnded(who.tokenId));
    if (isValid) await signIns.signIn(c, who);
    c.header("cache-control", "no-store");
    return c.redirect(isValid ? "/" : "/?link=expired", 303);
  });

  app.openapi(
    createRoute({
      method: "get",
      path,
      operationId: "getSession",
      summary: "Say what the caller may do",
      responses: givesSession,
    }),
    (c) => c.json(sessionOf(c.var.caller), 200),
  );

  app.openapi(
    createRoute({
      method: "post",
      path,
      operationId: "signIn",
      summary: "Give a browser a cookie that stands for the token",
      responses: givesSession,
    }),
    async (c) => {
      const { caller } = c.var;
      // Or a guest's cookie could renew itself for ever.
      if (caller.via === "page") checkIsAdmin(caller, "sign in without a link or a token");
      refuse(faultOfOrigin(home.settings.server, c.req.raw));
      await signIns.signIn(c, { tokenId: caller.tokenId });
      return c.json(sessionOf(c.var.caller), 200);
    },
  );

  app.openapi(
    createRoute({
      method: "delete",
      path,
      operationId: "signOut",
      summary: "End the sign-in that the cookie stands for",
      responses: { 204: { description: "It has ended" }, ...refusals },
    }),
    async (c) => {
      await signIns.signOut(c);
      return c.body(null, 204);
    },
  );

  app.openapi(
    createRoute({
      method: "post",
      path: "/v1/sign-in-links",
      operationId: "makeSignInLink",
      summary: "Make a link that opens the web page signed in, for a day. For admins",
      request: { body: body("Whom it is for", newLinkSchema) },
      responses: { 201: answer("The link", linkSchema), ...refusals },
    }),
    async (c) => {
      const { isAdmin, token: name } = c.req.valid("json");
      const origin = originOf(home.settings, c.req.url);
      if (name === undefined)
        return c.json(
          await signIns.makeLink(origin, { tokenId: c.var.caller.tokenId, isGuest: isAdmin === false }),
          201,
        );
      if (isAdmin !== undefined)
        throw new Refusal("invalid", "A token has its own role. Give token or isAdmin, not both.");
      const { id, role } = await tokens.named(name);
      if (role === "webhook")
        throw new Refusal("conflict", `The token ${name} opens only the hooks, and not the page.`);
      return c.json(await signIns.makeLink(origin, { tokenId: id }), 201);
    },
  );
}
