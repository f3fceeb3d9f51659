import { spawn } from "node:child_process";
import { closeSync, existsSync, lstatSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { objectsOf, tryParseJson } from "../../core/json.js";
import type { Home } from "../../settings/home.js";
import { sha256 } from "../hash.js";
import { isListening } from "../ports.js";
import { type Opened, type Opening, TROUBLES_FILE } from "./protocol.js";

const MAIN = fileURLToPath(new URL("../../../dist/computer/gateway/main.js", import.meta.url));
const MAX_SOCKET_PATH = 100;

/** A worker's line to its home's gateway, which it starts when there is none. */
export class Gateway {
  private starting?: Promise<void>;

  constructor(private readonly home: Home) {}

  /** Has the gateway serve a box, and gives the proxy's port. It changes nothing if that is so already. */
  async open(opening: Opening): Promise<number> {
    const opened = await this.send(opening).catch(async () => {
      this.starting ??= this.start().finally(() => {
        this.starting = undefined;
      });
      await this.starting;
      return this.send(opening);
    });
    if ("fault" in opened) throw new Error(`The sandbox got no network: ${opened.fault}`);
    return opened.port;
  }

  private async send(opening: Opening): Promise<Opened> {
    const socket = connect(this.socketPath);
    socket.write(`${JSON.stringify(opening)}\n`);
    return JSON.parse(await text(socket));
  }

  private async start(): Promise<void> {
    const path = this.home.file("gateway.log");
    const log = openSync(path, "a");
    const child = spawn(process.execPath, [MAIN, this.socketPath], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    child.unref();
    for (;;) {
      const hasEnded = child.exitCode !== null || child.signalCode !== null;
      if (await isListening(this.socketPath)) return;
      if (hasEnded) throw new Error(`The network's gateway did not start. See ${path}.`);
      await sleep(15);
    }
  }

  private get socketPath(): string {
    const own = this.home.file("gateway.sock");
    if (Buffer.byteLength(own) <= MAX_SOCKET_PATH) return own;
    const folder = join(tmpdir(), `tenax-${sha256(own).slice(0, 12)}`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (lstatSync(folder).uid !== process.getuid?.()) throw new Error(`${folder} belongs to another user. Remove it.`);
    return join(folder, "gateway.sock");
  }
}

/** Why connections failed since a time. Most programs would tell only that the proxy refused. */
export function troublesSince(boxDir: string, since: number): string[] {
  const path = join(boxDir, TROUBLES_FILE);
  const all = existsSync(path) ? objectsOf(tryParseJson(readFileSync(path, "utf8"))) : [];
  return all.filter(({ at }) => Number(at) >= since).map((each) => String(each.text));
}
