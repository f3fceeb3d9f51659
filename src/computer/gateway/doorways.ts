// The ways in which connections from a box get to the gateway, which is outside it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer as createHttp2Server } from "node:http2";
import { type AddressInfo, createServer, type Server } from "node:net";
import { join } from "node:path";
import { Duplex, PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { oneLine } from "../../core/text.js";
import { connectTo } from "../docker/engine.js";
import { execute } from "../docker/streams.js";
import { joining } from "../network-namespace.js";
import { freePort, LOOPBACK } from "../ports.js";
import { BOX_PROXY_PORT, type Doorway } from "./protocol.js";

/** `port` is the one that was dialled in the box, unless that is the proxy's. */
export type Accept = (connection: Duplex, port?: number) => void;

export interface OpenDoorway {
  port: number;
  isOpen: boolean;
  close(): void;
}

const MAX_CONNECTIONS = 256;

/** Besides the proxy's port, a box gets the `forwarded` ones, which stand for those of the host's loopback. */
export function openDoorway(
  doorway: Doorway,
  boxDir: string,
  forwarded: number[],
  accept: Accept,
): Promise<OpenDoorway> {
  const ports = [...forwarded, BOX_PROXY_PORT];
  const acceptAt: Accept = (connection, port) => accept(connection, port === BOX_PROXY_PORT ? undefined : port);
  if (doorway.kind === "namespace") return inNamespace(doorway.pid, ports, acceptAt);
  return doorway.kind === "container" ? inContainer(doorway, ports, acceptAt) : onLoopback(boxDir, accept);
}

function serving(servers: Server[], port: number): OpenDoorway {
  for (const server of servers) Object.assign(server, { maxConnections: MAX_CONNECTIONS, allowHalfOpen: true });
  return {
    port,
    isOpen: true,
    close() {
      for (const server of servers) server.close();
    },
  };
}

/** A gateway that replaces another takes the same port, which running jobs still have. */
async function onLoopback(boxDir: string, accept: Accept): Promise<OpenDoorway> {
  const file = join(boxDir, "port");
  const earlier = Number(await readFile(file, "utf8").catch(() => 0));
  const server = createServer(accept).listen((earlier && (await freePort(earlier))) || 0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await writeFile(file, String(port));
  return serving([server], port);
}

// A socket stays in the namespace where it was made, whichever process it is handed to.
const HAND_OVER = `
(async () => {
  for (const port of process.argv.slice(1).map(Number)) await new Promise((done) => {
    const server = require("net").createServer().on("error", done);
    server.listen(port, "127.0.0.1", () => process.send(port, server, done));
  });
  process.on("disconnect", () => process.exit()).send(0);
})()`;

async function inNamespace(pid: number, ports: number[], accept: Accept): Promise<OpenDoorway> {
  const [program = "", ...args] = [...joining(pid), process.execPath, "-e", HAND_OVER, ...ports.map(String)];
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe", "ipc"] });
  const servers = new Map<number, Server>();
  child.on("message", (port: number, server?: Server) => {
    if (server)
      servers.set(
        port,
        server.on("connection", (socket) => accept(socket, port)),
      );
    else child.disconnect();
  });
  const [complaint] = await Promise.all([child.stderr && text(child.stderr), once(child, "exit")]);
  if (!servers.has(BOX_PROXY_PORT)) throw new Error(oneLine(complaint || `port ${BOX_PROXY_PORT} is taken`, 300));
  return serving([...servers.values()], BOX_PROXY_PORT);
}

// HTTP/2 carries many connections over the one pair of streams that reaches into a container on every kind of engine.
// The last gateway's relay may hold a port for a moment longer.
const RELAY = `
const { Duplex, pipeline } = require("stream");
const wire = Duplex.from({ readable: process.stdin, writable: process.stdout });
const session = require("http2").connect("http://gateway", { createConnection: () => wire }).on("close", () => process.exit());
const listen = (port, tries) => new Promise((done) => require("net")
  .createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
    pipeline(socket, session.request({ ":method": "POST", ":path": "/" + port }), socket, () => {}))
  .on("error", () => (tries ? setTimeout(() => done(listen(port, tries - 1)), 100) : done()))
  .listen(port, "127.0.0.1", done));
Promise.all(process.argv.slice(1).map((port) => listen(Number(port), 10))).then(() => session.request({ ":path": "/" }));`;

async function inContainer(
  { socketPath, container, node }: Extract<Doorway, { kind: "container" }>,
  ports: number[],
  accept: Accept,
): Promise<OpenDoorway> {
  const [readable, complaints] = [new PassThrough(), new PassThrough()];
  const argv = [...node, "-e", RELAY, ...ports.map(String)];
  const { stream } = await execute(await connectTo(socketPath), container, { argv }, readable, complaints);
  const wire = Duplex.from({ readable, writable: stream }).on("error", () => {});
  const opened = { port: BOX_PROXY_PORT, isOpen: true, close: () => void stream.destroy() };
  return new Promise((resolve, reject) => {
    let complaint = "";
    complaints.on("data", (bytes) => {
      complaint ||= oneLine(String(bytes), 300);
    });
    stream.on("end", opened.close).on("close", () => {
      opened.isOpen = false;
      wire.destroy();
      reject(new Error(`Node does not run in the image: ${complaint}`));
    });
    createHttp2Server({ settings: { maxConcurrentStreams: MAX_CONNECTIONS, initialWindowSize: 1024 * 1024 } })
      .on("stream", (connection, headers) => {
        const port = Number(headers[":path"]?.slice(1));
        connection.on("error", () => {}).respond({ ":status": 200 }, { endStream: !ports.includes(port) });
        if (ports.includes(port)) accept(asPlainStream(connection), port);
        else resolve(opened);
      })
      .emit("connection", wire);
  });
}

/** Node's HTTP and TLS servers would take an HTTP/2 stream for a socket, and reach for its handle. */
const asPlainStream = (connection: Duplex) => Duplex.from({ readable: connection, writable: connection });
