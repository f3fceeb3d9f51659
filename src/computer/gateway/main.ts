// The gateway's process: one for a home, apart from the worker, so that a command's downloads outlive the worker as the
// command does. It ends when no box is open.
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf } from "../../core/errors.js";
import { isLoopbackName } from "../../core/hosts.js";
import { TaskProxy } from "../../network/proxy.js";
import { isListening } from "../ports.js";
import { type OpenDoorway, openDoorway } from "./doorways.js";
import { type Opened, type Opening, TROUBLES_FILE, type Trouble } from "./protocol.js";

const LOOK_EVERY_MS = 1000;
const LINGER_MS = 10_000;
const MAX_TROUBLES = 10;

interface Served {
  boxDir: string;
  /** All that it was opened with. */
  terms: string;
  proxy: TaskProxy;
  doorway: Promise<OpenDoorway>;
}

const served = new Map<string, Served>();
let lastNeeded = Date.now();

async function close(key: string): Promise<void> {
  const { proxy, doorway } = served.get(key) ?? {};
  served.delete(key);
  proxy?.close();
  (await doorway?.catch(() => undefined))?.close();
}

async function open(opening: Opening, terms: string): Promise<Opened> {
  const { boxDir, doorway, policy } = opening;
  const key = `${doorway.kind} ${boxDir}`;
  const known = served.get(key);
  const standing = known?.terms === terms ? await known.doorway.catch(() => undefined) : undefined;
  // A box that was closed and opened again has lost the note of its port.
  if (standing?.isOpen && (doorway.kind !== "loopback" || existsSync(join(boxDir, "port")))) return standing;
  const proxy = new TaskProxy({ ...opening, needsPassword: doorway.kind === "loopback", onTrouble: noting(boxDir) });
  const forwarded = new Set(policy.allowed.flatMap(({ host, port }) => (port && isLoopbackName(host) ? port : [])));
  const opened = close(key).then(() =>
    openDoorway(doorway, boxDir, [...forwarded], (connection, port) => proxy.accept(connection, port)),
  );
  served.set(key, { boxDir, terms, proxy, doorway: opened });
  return opened;
}

function noting(boxDir: string): (text: string) => void {
  let troubles: Trouble[] = [];
  return (text) => {
    troubles = [...troubles.filter((each) => each.text !== text), { at: Date.now(), text }].slice(-MAX_TROUBLES);
    if (existsSync(boxDir)) writeFileSync(join(boxDir, TROUBLES_FILE), JSON.stringify(troubles));
  };
}

const control = createServer((socket) => {
  createInterface({ input: socket })
    .on("error", () => {})
    .once("line", async (line) => {
      lastNeeded = Date.now();
      socket.end(JSON.stringify(await open(JSON.parse(line), line).catch((error) => ({ fault: messageOf(error) }))));
    });
});

const socketPath = process.argv[2] ?? "";
if (await isListening(socketPath)) process.exit();
await rm(socketPath, { force: true });
await once(control.listen(socketPath), "listening");
// One connection's fault must not cut every other task's.
process.on("uncaughtException", (error) => console.error(error));

setInterval(async () => {
  for (const [key, { boxDir }] of served) if (!existsSync(boxDir)) await close(key);
  if (served.size > 0) lastNeeded = Date.now();
  else if (Date.now() - lastNeeded > LINGER_MS || !existsSync(socketPath)) process.exit();
}, LOOK_EVERY_MS);
