// Temporal's own server and UI, run as a child of this process, with their database in the home.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, isListening, LOOPBACK } from "../computer/ports.js";
import { killMarked } from "../computer/processes.js";
import { messageOf, SetupError } from "../core/errors.js";
import { AGENT_ATTRIBUTE, STATUS_ATTRIBUTE } from "../core/protocol.js";
import { oneLine } from "../core/text.js";
import { HomeInUse } from "../settings/home.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { lockWithin } from "../store/sqlite.js";
import { temporalProgram } from "./program.js";

/** Without these a turn takes several times as long, and a dead worker is noticed late. */
const TUNING = [
  "system.enableActivityEagerExecution=true",
  "history.transferProcessorMaxPollRPS=2000",
  'history.timerProcessorMaxTimeShift="100ms"',
];
const LOG_FILE = "temporal.log";
const START_MS = 60_000;
const START_TRIES = 3;
/** Long enough for a Tenax that is just stopping to let go of the home. */
const LOCK_MS = 3000;

export interface Ports {
  port: number;
  uiPort: number;
}

export interface EmbeddedTemporal extends Ports {
  stop(): Promise<void>;
}

export const serverArguments = (database: string, { port, uiPort }: Ports) => [
  ...["server", "start-dev", "--db-filename", database, "--sqlite-pragma", "journal_mode=WAL"],
  ...["--ip", LOOPBACK, "--port", String(port), "--ui-port", String(uiPort)],
  ...["--disable-config-env", "--disable-config-file", "--log-level", "error"],
  ...TUNING.flatMap((value) => ["--dynamic-config-value", value]),
  ...[STATUS_ATTRIBUTE, AGENT_ATTRIBUTE].flatMap((name) => ["--search-attribute", `${name}=Keyword`]),
];

/** `meanwhile` is called once the program has been launched. */
export async function startEmbedded(
  settings: Settings,
  log: Log,
  say: (line: string) => void,
  meanwhile?: () => unknown,
): Promise<EmbeddedTemporal> {
  const { home } = settings;
  const unlock = await lockWithin(home.file("temporal.lock"), LOCK_MS);
  if (!unlock) throw new HomeInUse(home);
  try {
    const server = new Server(await temporalProgram(settings, say), settings);
    await server.killLeftover();
    const ports = await server.startOnFreePorts(meanwhile);
    home.writeNote("temporal", ports);
    void server.keepAlive(ports, log);
    return { ...ports, stop: () => server.stop().finally(unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}

class Server {
  private readonly database: string;
  private child?: ChildProcess;
  private exited: Promise<unknown> = Promise.resolve();
  private isStopping = false;

  constructor(
    private readonly program: string,
    private readonly settings: Settings,
  ) {
    this.database = join(realpathSync(settings.home.path), "temporal.db");
  }

  /** A Tenax that was killed alone leaves its server running. The home's lock shows that nobody else uses it. */
  killLeftover(): Promise<void> {
    return killMarked(` server start-dev --db-filename ${this.database} `);
  }

  /** Another program can take a port between the look and the start, so a start gets more than one try. */
  async startOnFreePorts(meanwhile?: () => unknown): Promise<Ports> {
    const { temporal, home } = this.settings;
    const earlier = home.readNote("temporal");
    for (let tries = 1; ; tries++) {
      const usual = tries === 1 ? (earlier ?? { port: 7233, uiPort: 8233 }) : { port: 0, uiPort: 0 };
      const ports = {
        port: await choosePort("TENAX_TEMPORAL_PORT", temporal.port, usual.port),
        uiPort: await choosePort("TENAX_TEMPORAL_UI_PORT", temporal.uiPort, usual.uiPort),
      };
      try {
        await Promise.all([this.start(ports), meanwhile?.()]);
        return ports;
      } catch (error) {
        if (tries === START_TRIES) throw error;
      }
    }
  }

  async keepAlive(ports: Ports, log: Log): Promise<void> {
    for (;;) {
      await this.exited;
      // Ctrl-C reaches the server and this process together.
      await sleep(500, undefined, { ref: false });
      if (this.isStopping) return;
      log.warn("The Temporal server stopped, and is being started again.");
      await this.start(ports).catch((error) => this.isStopping || log.error(messageOf(error)));
    }
  }

  /** Every write is synced before it is confirmed, so a kill loses nothing, and a polite stop takes seconds. */
  async stop(): Promise<void> {
    this.isStopping = true;
    this.child?.kill("SIGKILL");
    await this.exited;
  }

  private async start({ port, uiPort }: Ports): Promise<void> {
    const { home } = this.settings;
    const args = serverArguments(this.database, { port, uiPort });
    const output = openSync(home.file(LOG_FILE), "w");
    const child = spawn(this.program, args, { env: { HOME: home.path }, stdio: ["ignore", output, output] });
    closeSync(output);
    let isAlive = true;
    this.child = child;
    this.exited = once(child, "exit")
      .catch(() => {})
      .finally(() => {
        isAlive = false;
      });

    // The banner comes last, once the namespace has its search attributes.
    const isReady = async () => /^(Temporal )?Server: /m.test(home.read(LOG_FILE) ?? "") && (await isListening(port));
    for (const deadline = Date.now() + START_MS; isAlive && Date.now() < deadline; await sleep(25)) {
      if (await isReady()) return;
    }
    child.kill("SIGKILL");
    await this.exited;
    const said = oneLine(home.read(LOG_FILE)?.split("\n").at(-1) || "it said nothing", 300);
    throw new SetupError(`The Temporal server did not start (${said}). See ${home.file(LOG_FILE)}.`);
  }
}

async function choosePort(setting: string, chosen: number | undefined, usual: number): Promise<number> {
  const port = chosen ? await freePort(chosen) : ((await freePort(chosen ?? usual)) ?? (await freePort(0)));
  if (port) return port;
  throw new SetupError(`Port ${chosen} is in use. Stop what uses it, or set ${setting} to another port.`);
}
