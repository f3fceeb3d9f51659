// Web sites and a company's proxy, on loopback ports of their own. Each has `url`, `host`, `requests` and `stop()`.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";

async function listen(server, scheme, requests) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = async () => {
    for (const socket of sockets) socket.destroy();
    if (server.listening) await once(server.close(), "close");
  };
  return { url: `${scheme}://127.0.0.1:${port}`, host: `127.0.0.1:${port}`, port, requests, stop };
}

function serve(server, scheme, handler) {
  const requests = [];
  server.on("request", async (request, response) => {
    const { method, url, headers } = request;
    request.body = String(await buffer(request).catch(() => ""));
    requests.push({ method, url, headers, body: request.body });
    const page = await handler(request, response);
    if (typeof page === "string") response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
  });
  return listen(server, scheme, requests);
}

/** `handler(request, response)` answers by itself, or gives a page of HTML. `request.body` is text. */
export const site = (handler) => serve(createServer(), "http", handler);

/** The same over TLS, for 127.0.0.1, localhost and *.example.test. `ca` is its authority, in PEM. */
export async function secureSite(handler) {
  const { key, cert, ca } = certificate();
  return { ...(await serve(createSecureServer({ key, cert }), "https", handler)), ca };
}

let made;

function certificate() {
  if (made) return made;
  const dir = mkdtempSync(join(tmpdir(), "tenax-test-"));
  const make = (name, more) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
    const args = `req -x509 -days 2 -subj /CN=test-${name} ${key} -out ${name}.pem ${more}`;
    execFileSync("openssl", args.split(" "), { cwd: dir, stdio: "pipe" });
  };
  make("ca", "-addext keyUsage=critical,keyCertSign");
  const names = "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:*.example.test";
  make("site", `-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext ${names}`);
  const [key, cert, ca] = ["site.key", "site.pem", "ca.pem"].map((name) => readFileSync(join(dir, name), "utf8"));
  rmSync(dir, { recursive: true });
  made = { key, cert, ca };
  return made;
}

/**
 * A proxy that alone knows the names in `hosts`, such as `{ "news.example.test": aSite }`, and reaches nothing else.
 * With `login`, as "user:password", it asks for that.
 */
export function companyProxy(hosts = {}, { login } = {}) {
  const requests = [];
  const route = ({ method, url, headers }) => {
    requests.push({ method, url, headers });
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return { status: 407 };
    const target = new URL(method === "CONNECT" ? `https://${url}` : url);
    return { status: 502, port: hosts[target.hostname]?.port, path: target.pathname + target.search };
  };
  const server = createServer((request, response) => {
    const { status, port, path } = route(request);
    if (!port) return response.writeHead(status).end();
    const { "proxy-authorization": _, ...headers } = request.headers;
    const onward = httpRequest(
      { host: "127.0.0.1", port, path, method: request.method, headers, agent: false },
      (answer) => pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  }).on("connect", (request, socket) => {
    const { status, port } = route(request);
    socket.on("error", () => {});
    if (!port) return socket.end(`HTTP/1.1 ${status} Refused\r\n\r\n`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  });
  return listen(server, "http", requests);
}
