import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { LEAST_WINDOW, type ModelList, type ModelSetup } from "../core/model-list.js";
import { ROLES } from "../core/roles.js";
import { DEFAULT_MODEL, findModel } from "../settings/models.js";
import type { Settings } from "../settings/settings.js";
import type { Services } from "../tasks/services.js";
import { findingSchema } from "./doctor-routes.js";
import { answer, body, optionalText, refusals } from "./shapes.js";

const roles = z.array(z.enum(ROLES));
const listedModels = z.array(z.object({ name: z.string(), window: z.int().optional() }));

const listSchema = z
  .object({
    models: z.array(
      z.object({
        id: z.string().describe("What a task calls it"),
        name: z.string().describe("What its endpoint calls it"),
        isDefault: z.boolean(),
        host: optionalText,
        roles,
        fallbackFor: roles,
      }),
    ),
  })
  .meta({ id: "ModelList" }) satisfies z.ZodType<ModelList>;

const setupSchema = z.object({
  file: z.string(),
  current: z.object({ address: optionalText, name: optionalText }),
  overruled: z.object({ address: optionalText, name: optionalText }).describe("The variables that win over the file"),
  keys: z.array(z.object({ address: z.string(), variable: optionalText })).describe("Where Tenax has a key for"),
  servers: z.array(z.object({ address: z.string(), models: listedModels })).describe("Those on this machine"),
  hasWorker: z.boolean().describe("A worker in another process reads the file only when it starts"),
}) satisfies z.ZodType<ModelSetup>;

const line = (most: number) =>
  z
    .string()
    .trim()
    .min(1)
    .max(most)
    .regex(/^\P{C}*$/u, "must be one line, with no invisible character");

const endpointSchema = z.strictObject({
  address: line(2000),
  apiKey: z
    .string()
    .trim()
    .max(8000)
    .regex(/^[ -~]*$/, "has a character that no key has. Paste it again")
    .optional()
    .describe("Default: the key that Tenax has for this very address, if any"),
});

const choiceSchema = endpointSchema
  .extend({ name: line(300), window: z.int().min(LEAST_WINDOW).optional() })
  .meta({ id: "ModelChoice" });

const listRoute = createRoute({
  method: "get",
  path: "/v1/models",
  operationId: "listModels",
  summary: "List the configured models, with their roles",
  responses: { 200: answer("All of them", listSchema), ...refusals },
});

const setupRoute = createRoute({
  method: "get",
  path: "/v1/models/setup",
  operationId: "getModelSetup",
  summary: "Look for keys and local servers, as `tenax init` does. For admins",
  responses: { 200: answer("What was found. It holds no key", setupSchema), ...refusals },
});

const suggestRoute = createRoute({
  method: "post",
  path: "/v1/models/suggestions",
  operationId: "suggestModels",
  summary: "Ask an endpoint for its models. For admins",
  request: { body: body("The endpoint", endpointSchema) },
  responses: { 200: answer("None if it gives no list", z.object({ models: listedModels })), ...refusals },
});

const testRoute = createRoute({
  method: "post",
  path: "/v1/models/test",
  operationId: "testModel",
  summary: "Have a model make a tool call, within a minute. Nothing is saved. For admins",
  request: { body: body("The model", choiceSchema) },
  responses: { 200: answer("What came of it", z.object({ findings: z.array(findingSchema) })), ...refusals },
});

const setRoute = createRoute({
  method: "put",
  path: "/v1/models/default",
  operationId: "setDefaultModel",
  summary: "Write the default model to the settings file, and use it from the next call on. For admins",
  request: { body: body("The model", choiceSchema) },
  responses: { 200: answer("The models as they now are", listSchema), ...refusals },
});

export function addModelRoutes(app: OpenAPIHono, { home: { settings }, administration }: Services): void {
  app.openapi(listRoute, (c) => c.json(listOf(settings), 200));

  app.openapi(setupRoute, async (c) => c.json(await (await administration()).describeSetup(), 200));

  app.openapi(suggestRoute, async (c) =>
    c.json({ models: await (await administration()).suggestModels(c.req.valid("json")) }, 200),
  );

  app.openapi(testRoute, async (c) =>
    c.json({ findings: await (await administration()).testModel(c.req.valid("json")) }, 200),
  );

  app.openapi(setRoute, async (c) => {
    await (await administration()).setDefaultModel(c.req.valid("json"));
    return c.json(listOf(settings), 200);
  });
}

function listOf({ models, roles }: Settings): ModelList {
  const idOf = (name: string) => findModel(models, name)?.id;
  return {
    models: models.map(({ id, name, baseUrl, file }) => ({
      id,
      name,
      isDefault: id === DEFAULT_MODEL,
      host: file ? undefined : (URL.parse(baseUrl)?.host ?? "Bedrock"),
      roles: ROLES.filter((role) => idOf(roles[role].model ?? DEFAULT_MODEL) === id),
      fallbackFor: ROLES.filter((role) => roles[role].fallbacks.map(idOf).includes(id)),
    })),
  };
}
