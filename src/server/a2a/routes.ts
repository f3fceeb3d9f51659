import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { Services } from "../../tasks/services.js";
import { A2A_PATH, cardOf } from "./card.js";

export function addA2aRoutes(app: OpenAPIHono, { home, tasks }: Services): void {
  const originOf = (c: Context) => home.settings.server.publicUrl ?? new URL(c.req.url).origin;
  const card = (c: Context) => cardOf(originOf(c), home.profiles.read().profiles);

  app.get("/.well-known/agent-card.json", (c) => c.json(card(c)));
  app.post(A2A_PATH, async (c) => {
    const caller = c.get("caller");
    const asking = { tasks: tasks.as(caller), user: caller.user, origin: originOf(c), card: card(c), log: home.log };
    return (await import("./rpc.js")).answerRpc(c, asking);
  });
}
