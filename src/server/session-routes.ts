import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { Refusal } from "../core/errors.js";
import type { Session, SignInLink } from "../core/session.js";
import type { Services } from "../tasks/services.js";
import { adminOnly } from "./access/callers.js";
import { faultOfHost, faultOfOrigin } from "./access/origins.js";
import { SIGN_IN_PATH, SignIns } from "./access/sign-ins.js";
import { answer, body, refusals } from "./shapes.js";

const sessionSchema = z.object({ isAdmin: z.boolean() }).meta({ id: "Session" }) satisfies z.ZodType<Session>;
const linkSchema = z.object({ url: z.string(), expiresAt: z.iso.datetime() }) satisfies z.ZodType<SignInLink>;
const givesSession = { 200: answer("What the caller may do", sessionSchema), ...refusals };

export function addSessionRoutes(app: OpenAPIHono, { home }: Services): void {
  const signIns = new SignIns(home);
  const path = "/v1/session";
  const refuse = (fault: string | undefined) => {
    if (fault) throw new Refusal("forbidden", fault);
  };

  // A link is followed from anywhere, so only its host is checked. The redirect takes its code out of the address bar.
  app.get(SIGN_IN_PATH, async (c) => {
    refuse(faultOfHost(home.settings.server, new URL(c.req.url)));
    const session = await signIns.sessionOfLink(c.req.query("code") ?? "");
    if (session) await signIns.signIn(c, session);
    c.header("cache-control", "no-store");
    return c.redirect(session ? "/" : "/?link=expired", 303);
  });

  app.openapi(
    createRoute({
      method: "get",
      path,
      operationId: "getSession",
      summary: "Say what the caller may do",
      responses: givesSession,
    }),
    (c) => c.json(c.get("session"), 200),
  );

  app.openapi(
    createRoute({
      method: "post",
      path,
      operationId: "signIn",
      summary: "Give a browser a cookie that stands for the token",
      // Or a guest's cookie could renew itself for ever.
      middleware: adminOnly("sign in without a link"),
      responses: givesSession,
    }),
    async (c) => {
      refuse(faultOfOrigin(home.settings.server, c.req.raw));
      await signIns.signIn(c, c.get("session"));
      return c.json(c.get("session"), 200);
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
      summary: "Make a link that opens the web page signed in, for a day",
      middleware: adminOnly("make a sign-in link"),
      request: { body: body("What it allows", z.strictObject({ isAdmin: z.boolean().default(true) })) },
      responses: { 201: answer("The link", linkSchema), ...refusals },
    }),
    async (c) => c.json(await signIns.makeLink(new URL(c.req.url).origin, c.req.valid("json")), 201),
  );
}
