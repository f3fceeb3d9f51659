// The mock over Streamable HTTP at /mcp and old SSE at /sse, with an OAuth server if it is asked for.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { mockSession } from "./mock.js";

const STREAM = { "content-type": "text/event-stream" };
const eventOf = (message) => `data: ${JSON.stringify(message)}\n\n`;

/** `intercept` may answer a request in the server's place, and then returns true. */
export async function httpMock({ port = 0, needsLogin, intercept, expiry = 404, ...options } = {}) {
  const mock = { sessions: new Map(), requests: [], tokens: new Set(), refreshTokens: new Set(), refreshes: 0 };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, mock.url);
    const raw = await text(request);
    const json = (status, body, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const message = raw.startsWith("{") ? JSON.parse(raw) : {};
    mock.requests.push({ route: `${request.method} ${pathname}`, headers: request.headers, message });
    if (intercept?.({ request, response, message })) return;
    if (needsLogin && pathname !== "/mcp") return authorize(mock, pathname, searchParams, raw, json);
    if (needsLogin && !mock.tokens.has(request.headers.authorization?.slice("Bearer ".length)))
      return json(401, {}, { "www-authenticate": `Bearer resource_metadata="${mock.url}/about", scope="notes"` });

    if (pathname === "/sse" && request.method === "GET") {
      const id = randomUUID();
      mock.sessions.set(id, { handle: mockSession(options), stream: response });
      return response.writeHead(200, STREAM).write(`retry: 1\nevent: endpoint\ndata: /messages?id=${id}\n\n`);
    }
    if (pathname === "/messages") {
      const { handle, stream } = mock.sessions.get(searchParams.get("id")) ?? {};
      response.writeHead(handle ? 202 : 404).end();
      return handle?.(message, (reply) => stream.write(eventOf(reply)));
    }
    if (pathname !== "/mcp" || request.method === "GET") return response.writeHead(405).end();
    const id = message.method === "initialize" ? randomUUID() : request.headers["mcp-session-id"];
    if (message.method === "initialize") mock.sessions.set(id, { handle: mockSession(options) });
    const { handle } = mock.sessions.get(id) ?? {};
    if (!handle) return json(expiry, { jsonrpc: "2.0", error: { code: -32000, message: "No valid session ID" } });
    if (request.method === "DELETE") return json(200, mock.sessions.delete(id));
    response
      .writeHead(message.method && "id" in message ? 200 : 202, { ...STREAM, "mcp-session-id": id })
      .flushHeaders();
    await handle(message, (reply) => response.write(eventOf(reply)));
    response.end();
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  mock.port = server.address().port;
  mock.url = `http://127.0.0.1:${mock.port}`;
  mock.count = (method) => mock.requests.filter(({ message }) => message.method === method).length;
  mock.stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(mock.stop);
  return mock;
}

function authorize(mock, path, query, raw, json) {
  const { url } = mock;
  if (path === "/about") return json(200, { resource: `${url}/mcp`, authorization_servers: [url] });
  if (path === "/.well-known/oauth-authorization-server") {
    const endpoints = { authorization_endpoint: `${url}/login`, token_endpoint: `${url}/token` };
    return json(200, {
      issuer: url,
      ...endpoints,
      registration_endpoint: `${url}/join`,
      response_types_supported: ["code"],
    });
  }
  if (path === "/join") return json(201, { ...JSON.parse(raw), client_id: "client-1" });
  if (path === "/login") {
    mock.login = Object.fromEntries(query);
    return json(302, {}, { location: `${mock.login.redirect_uri}?code=code-1&state=${mock.login.state}` });
  }
  if (path !== "/token") return json(404, {});
  const { code, code_verifier = "", refresh_token } = Object.fromEntries(new URLSearchParams(raw));
  const isProven = createHash("sha256").update(code_verifier).digest("base64url") === mock.login.code_challenge;
  if (refresh_token) mock.refreshes++;
  // A refresh token is good once.
  if (!(code === "code-1" && isProven) && !mock.refreshTokens.delete(refresh_token))
    return json(400, { error: "invalid_grant" });
  const tokens = { access_token: `access-${randomUUID()}`, refresh_token: `refresh-${randomUUID()}` };
  mock.tokens.add(tokens.access_token);
  mock.refreshTokens.add(tokens.refresh_token);
  return json(200, { ...tokens, token_type: "Bearer" });
}
