import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { Services } from "../../tasks/services.js";
import { originOf } from "../addresses.js";
import { A2A_PATH, cardOf } from "./card.js";

export function addA2aRoutes(app: OpenAPIHono, { home, tasks }: Services): void {
  const origin = (c: Context) => originOf(home.settings, c.req.url);
  const card = (c: Context) => cardOf(origin(c), home.profiles.read().profiles);

  app.get("/.well-known/agent-card.json", (c) => c.json(card(c)));
  app.post(A2A_PATH, async (c) => {
    const caller = c.get("caller");
    const asking = { tasks: tasks.as(caller), user: caller.user, origin: origin(c), card: card(c), log: home.log };
    return (await import("./rpc.js")).answerRpc(c, { ...asking, turns: home.turns });
  });
}
