import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import {
  COLLECTION_NAME,
  COLLECTION_RULE,
  type DocumentInfo,
  type IndexStatus,
  MAX_DOCUMENT_CHARS,
  MAX_RESULTS,
  type NewDocument,
  SEARCH_WAYS,
  type SearchResults,
} from "../core/knowledge.js";
import { parseRequest } from "../tasks/requests.js";
import type { Services } from "../tasks/services.js";
import { answer, body, refusals } from "./shapes.js";

const PAGE = 1000;
const EMBED_MS = 1000;

const words = (max: number) => z.string().max(max).regex(/\S/, "must not be empty");
const patterns = words(200).optional().describe("`*` stands for any text. Default: all");

const newDocumentSchema = z
  .strictObject({
    title: words(500),
    text: words(MAX_DOCUMENT_CHARS).describe("Markdown or plain text"),
    source: words(4096).optional().describe("A path or an address. It replaces the collection's document from there"),
    collection: z.string().regex(COLLECTION_NAME, COLLECTION_RULE).optional().describe('Default: "default"'),
  })
  .meta({ id: "NewDocument" }) satisfies z.ZodType<NewDocument>;

const infoSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    source: z.string().optional(),
    collection: z.string(),
    hash: z.string().describe("SHA-256 of the file's bytes, or of the title and the text"),
    passages: z.int(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: "Document" }) satisfies z.ZodType<DocumentInfo>;

const resultsSchema = z.object({
  results: z.array(
    infoSchema.pick({ title: true, source: true, collection: true }).extend({
      text: z.string().describe("The passage"),
      headings: z.string(),
      documentId: z.string(),
      score: z.number(),
      foundBy: z.array(z.enum(SEARCH_WAYS)),
    }),
  ),
  notices: z.array(z.string()),
}) satisfies z.ZodType<SearchResults>;

const statusSchema = z.object({
  model: z.string().optional(),
  passages: z.int(),
  pending: z.int().describe("Passages that wait for their vectors"),
  problem: z.string().optional(),
}) satisfies z.ZodType<IndexStatus>;

const storedSchema = infoSchema.extend({ change: z.enum(["added", "updated", "unchanged"]) });
const stored = { 201: answer("The document", storedSchema), ...refusals };
const params = z.object({ id: z.string() });

export function addKnowledgeRoutes(app: OpenAPIHono, { home: { knowledge } }: Services): void {
  const add = createRoute({
    method: "post",
    path: "/v1/knowledge",
    operationId: "addDocument",
    summary: "Add a document. The same one again changes nothing",
    request: { body: body("The document", newDocumentSchema) },
    responses: stored,
  });
  app.openapi(add, async (c) => c.json(await knowledge.add(c.req.valid("json")), 201));

  // Described apart from its route, which would read the body as JSON.
  const fileQuery = newDocumentSchema.omit({ text: true }).partial({ title: true }).required({ source: true });
  const bytes = { "application/octet-stream": { schema: z.string().meta({ format: "binary" }) } };
  app.openAPIRegistry.registerPath({
    method: "post",
    path: "/v1/knowledge/files",
    operationId: "addDocumentFile",
    summary: "Add a file of Markdown, text, PDF, docx or HTML",
    request: { query: fileQuery, body: { content: bytes } },
    responses: stored,
  });
  app.post("/v1/knowledge/files", async (c) => {
    const query = parseRequest(fileQuery, c.req.query());
    return c.json(await knowledge.addFile(query, Buffer.from(await c.req.arrayBuffer()), c.req.raw.signal), 201);
  });

  const search = createRoute({
    method: "get",
    path: "/v1/knowledge",
    operationId: "searchKnowledge",
    summary: "Find passages, best first",
    request: {
      query: z.object({
        q: words(10_000),
        limit: z.coerce.number().int().min(1).max(MAX_RESULTS).optional().describe("Default: 10"),
        collection: patterns,
        by: z.enum(SEARCH_WAYS).optional().describe("Default: both"),
      }),
    },
    responses: { 200: answer("The passages", resultsSchema), ...refusals },
  });
  app.openapi(search, async (c) => c.json(await knowledge.search(c.req.valid("query"), c.req.raw.signal), 200));

  const list = createRoute({
    method: "get",
    path: "/v1/knowledge/documents",
    operationId: "listDocuments",
    summary: `List documents, ${PAGE} at a time`,
    request: { query: z.object({ collection: patterns, next: z.string().optional() }) },
    responses: {
      200: answer("The documents", z.object({ documents: z.array(infoSchema), next: z.string().optional() })),
      ...refusals,
    },
  });
  app.openapi(list, async (c) => {
    const { collection = "*", next = "" } = c.req.valid("query");
    const documents = await knowledge.list(next, PAGE, [collection]);
    return c.json({ documents, next: documents[PAGE - 1]?.id }, 200);
  });

  const read = createRoute({
    method: "get",
    path: "/v1/knowledge/documents/{id}",
    operationId: "getDocument",
    summary: "Read a document",
    request: { params },
    responses: { 200: answer("The document", infoSchema.extend({ text: z.string() })), ...refusals },
  });
  app.openapi(read, async (c) => c.json(await knowledge.read(c.req.valid("param").id), 200));

  const remove = createRoute({
    method: "delete",
    path: "/v1/knowledge/documents/{id}",
    operationId: "deleteDocument",
    summary: "Remove a document",
    request: { params },
    responses: { 204: { description: "It is gone" }, ...refusals },
  });
  app.openapi(remove, async (c) => {
    await knowledge.remove(c.req.valid("param").id);
    return c.body(null, 204);
  });

  const index = { path: "/v1/knowledge/index", responses: { 200: answer("How far it is", statusSchema), ...refusals } };
  app.openapi(
    createRoute({ ...index, method: "get", operationId: "getKnowledgeIndex", summary: "See how far embedding is" }),
    async (c) => c.json(await knowledge.status(), 200),
  );
  app.openapi(
    createRoute({ ...index, method: "post", operationId: "embedKnowledge", summary: "Embed now, for about a second" }),
    async (c) => c.json(await knowledge.embedFor(EMBED_MS), 200),
  );
}
