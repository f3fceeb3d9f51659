import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { APPROVAL_PLACES, type Approval, NAME, NAME_RULE, type NewToken, type Token } from "../core/access-tokens.js";
import { FRONT_ENDS, scopeOf, TOKEN_ROLES } from "../core/callers.js";
import { listApprovals } from "../store/approvals.js";
import { TokenStore } from "../store/tokens.js";
import { resolutionSchema } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import { answer, body, optionalText, refusals } from "./shapes.js";

const name = z.string().refine((text) => NAME.test(text), NAME_RULE);

const newTokenSchema = z
  .strictObject({
    name: name.describe(`It ${NAME_RULE}`),
    role: z.enum(TOKEN_ROLES).optional().describe("Default: user"),
    user: name.optional().describe("Whose tasks, schedules and memories it has. Default: its name"),
    approves: z
      .enum(APPROVAL_PLACES)
      .optional()
      .describe("Where it may say yes. Default: api, which is /v1 and the page, and not /mcp or /a2a"),
    expiresAt: z.iso.datetime().optional().describe("Default: never"),
  })
  .meta({ id: "NewToken" }) satisfies z.ZodType<NewToken>;

const tokenSchema = z
  .object({
    name: z.string(),
    role: z.enum(TOKEN_ROLES),
    user: z.string(),
    approves: z.enum(APPROVAL_PLACES),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().optional(),
  })
  .meta({ id: "Token" }) satisfies z.ZodType<Token>;

const approvalSchema = z
  .object({
    id: z.string(),
    at: z.iso.datetime(),
    task: z.string().describe("It may have been deleted since"),
    owner: optionalText.describe("The task's"),
    kind: z.enum(["approval", "plan", "budget"]),
    text: z.string().describe("What was asked"),
    approved: z.boolean(),
    resolution: resolutionSchema,
    by: z.object({ name: z.string(), user: optionalText, via: z.enum(FRONT_ENDS) }),
  })
  .meta({ id: "Approval" }) satisfies z.ZodType<Approval>;

const addRoute = createRoute({
  method: "post",
  path: "/v1/tokens",
  operationId: "createToken",
  summary: "Make a named token. For admins",
  request: { body: body("The token", newTokenSchema) },
  responses: {
    201: answer("The token, with its secret, which is never shown again", tokenSchema.extend({ token: z.string() })),
    ...refusals,
  },
});

const listRoute = createRoute({
  method: "get",
  path: "/v1/tokens",
  operationId: "listTokens",
  summary: "List the named tokens, without their secrets. For admins",
  responses: { 200: answer("All of them", z.object({ tokens: z.array(tokenSchema) })), ...refusals },
});

const revokeRoute = createRoute({
  method: "delete",
  path: "/v1/tokens/{name}",
  operationId: "revokeToken",
  summary:
    "End a token, with its cookies, links, previews and streams, and pause its schedules. Its user's tasks stay. For admins",
  request: { params: z.object({ name: z.string() }) },
  responses: { 204: { description: "It has ended" }, ...refusals },
});

const approvalsRoute = createRoute({
  method: "get",
  path: "/v1/approvals",
  operationId: "listApprovals",
  summary: "List who approved or denied what, newest first. A user is shown those of their own tasks",
  request: {
    query: z.object({
      task: optionalText,
      by: optionalText.describe("A token's name, or a chat service's id of a person"),
      limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default: 100"),
      next: optionalText.describe("The `next` of the page before"),
    }),
  },
  responses: {
    200: answer("A page", z.object({ approvals: z.array(approvalSchema), next: optionalText })),
    ...refusals,
  },
});

export function addTokenRoutes(app: OpenAPIHono, { home: { journal } }: Services): void {
  const tokens = new TokenStore(journal.access);

  app.openapi(addRoute, async (c) =>
    c.json(await tokens.add(c.req.valid("json")), 201, { "cache-control": "no-store" }),
  );

  app.openapi(listRoute, async (c) => c.json({ tokens: await tokens.list() }, 200));

  app.openapi(revokeRoute, async (c) => {
    await tokens.remove(c.req.valid("param").name);
    return c.body(null, 204);
  });

  app.openapi(approvalsRoute, async (c) =>
    c.json(await listApprovals(journal.access, c.req.valid("query"), scopeOf(c.var.caller)), 200),
  );
}
