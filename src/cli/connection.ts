// How a command reaches Tenax: through the server that runs, or else through what it starts itself.
import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TenaxClient } from "../client.js";
import { SetupError } from "../core/errors.js";
import { HomeInUse } from "../settings/home.js";
import { describeModel } from "../settings/models.js";
import { noModelAdvice, type Settings } from "../settings/settings.js";
import { type Address, findAddress, isAlive, isTenax, PATIENCE_MS } from "./find-server.js";
import { progressColors, say } from "./terminal.js";

/** A server that is being restarted gets this long before a command starts one itself. */
const RESTART_MS = 2000;
const HAND_OVER_MS = 15_000;

export interface Connection {
  client: TenaxClient;
  /** For what the client does not cover. Nothing listens there for `offline`. */
  address: Address;
  /** `found`: a server of its own. `own`: one inside this process, until it is `handed over`. `offline`: the journal, with no worker. */
  kind: "found" | "own" | "handed over" | "offline";
  /** An `own` server makes way for `tenax serve` only from then on, since a first request cannot be picked up again. */
  allowHandOver?(): void;
  close(): Promise<void>;
}

/** For a command that needs no worker. */
export async function connect(settings: Settings): Promise<Connection> {
  const found = await findServer(settings);
  if (found) return found;
  const { openOffline } = await import("../app.js");
  const { handler, token, stop } = await openOffline(settings, say);
  const address = { url: "http://localhost", token: settings.server.token ?? token };
  return { kind: "offline", address, client: new TenaxClient({ ...address, fetch: handler }), close: stop };
}

/** For a command that needs tasks to run. `beforeStart` may refuse to start a server. */
export async function connectOrServe(settings: Settings, beforeStart = () => {}): Promise<Connection> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    const found = await findServer(settings);
    if (found) return found;
    beforeStart();
    try {
      return await serveTemporarily(settings);
    } catch (error) {
      // Another command may have started its server in the same moment.
      const mayClear = error instanceof HomeInUse || (await findServer(settings));
      if (!mayClear || Date.now() > deadline) throw error;
    }
  }
}

async function serveTemporarily(settings: Settings): Promise<Connection> {
  const { startServer } = await import("../app.js");
  const server = { ...settings.server, port: settings.server.port ?? 0 };
  // The signal may come as soon as the server answers, and would end a process that does not listen for it.
  let onSignal = () => {};
  const askedToMakeWay = new Promise<void>((resolve) => {
    onSignal = resolve;
  });
  process.once("SIGUSR2", onSignal);
  const { url, token, stop } = await startServer(
    { ...settings, server },
    { logTo: "file", say, isTemporary: true },
  ).catch((error) => {
    process.off("SIGUSR2", onSignal);
    throw error;
  });
  for (const notice of settings.notices) say(notice);
  const address = { url, token: server.token ?? token };
  const connection: Connection = { kind: "own", address, client: new TenaxClient(address), close: stop };
  connection.allowHandOver = () =>
    void askedToMakeWay.then(() => {
      connection.kind = "handed over";
      return stop();
    });
  return connection;
}

/** For a command that starts new work. With `detach`, the work goes on after the command. */
export async function connectToRun(
  settings: Settings,
  { detach, namesModel }: { detach?: boolean; namesModel: boolean },
): Promise<Connection> {
  const connection = await (detach ? connectOrSpawn : connectOrServe)(settings, () => {
    if (settings.models.length === 0) throw new SetupError(noModelAdvice(settings));
  });
  warnOfStaleServer(settings, namesModel);
  return connection;
}

/** Someone who changed a model or a budget must not find out later that it did not hold. */
function warnOfStaleServer({ model, home, server, configPath }: Settings, namesModel: boolean): void {
  const note = server.url ? undefined : home.readNote("server");
  const warn = (what: string) => say(progressColors.yellow(`The running server ${what}. Restart it to change that.`));
  if (!note) return;
  if (!namesModel && model && note.model && note.model !== describeModel(model))
    warn(`uses ${note.model}, not ${describeModel(model)}`);
  else if ((statSync(configPath, { throwIfNoEntry: false })?.mtimeMs ?? 0) > (note.savedAt ?? note.startedAt))
    warn(`has not read the latest ${configPath}`);
}

export async function reconnect(settings: Settings, lost: Connection): Promise<Connection> {
  await lost.close();
  const deadline = Date.now() + (lost.kind === "handed over" ? HAND_OVER_MS : RESTART_MS);
  while (Date.now() < deadline && !(await findServer(settings))) await sleep(100);
  const connection = await connectOrServe(settings);
  connection.allowHandOver?.();
  return connection;
}

/** For a task that is to run on after this command has ended. */
async function connectOrSpawn(settings: Settings, beforeStart: () => void): Promise<Connection> {
  const findLasting = async () => {
    const found = await findServer(settings);
    return settings.server.url || !settings.home.readNote("server")?.isTemporary ? found : undefined;
  };
  const running = await findLasting();
  if (running) return running;
  beforeStart();
  const { home } = settings;
  home.create();
  const output = openSync(home.file("serve.log"), "w");
  const env = { ...process.env, TENAX_PORT: String(settings.server.port ?? 0) };
  const child = spawn(process.execPath, [process.argv[1] ?? "", "serve"], {
    env,
    detached: true,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  child.unref();
  for (;;) {
    const hasExited = child.exitCode !== null || child.signalCode !== null;
    const found = await findLasting();
    if (found && !hasExited) say(`Tenax now runs in the background. Stop it with: kill ${child.pid}`);
    if (found) return found;
    const lastLine = home.read("serve.log")?.split("\n").at(-1) ?? "";
    if (hasExited) throw new SetupError(lastLine.replace(/^tenax: /, "") || "The server did not start.");
    await sleep(100);
  }
}

/** Makes way for `tenax serve`: a server inside another command steps down, and a lasting one is an error. */
export async function takingOverHome<T>(settings: Settings, start: () => Promise<T>): Promise<T> {
  await takeOverHome(settings);
  return start().catch(async (error) => {
    if (!(await hasTemporaryServerCome(settings, error))) throw error;
    await takeOverHome(settings);
    return start();
  });
}

/** A command whose server was killed starts one of its own, which holds the port and the home before it has a note. */
async function hasTemporaryServerCome({ home, server }: Settings, refusal: unknown): Promise<boolean> {
  const liveNote = () => [home.readNote("server")].find((note) => note && isAlive(note.pid));
  if (refusal instanceof HomeInUse) {
    for (const deadline = Date.now() + HAND_OVER_MS; !liveNote() && Date.now() < deadline; ) await sleep(100);
  } else if (server.port) await isTenax(`http://127.0.0.1:${server.port}`);
  return liveNote()?.isTemporary === true;
}

async function takeOverHome({ home, temporal }: Settings): Promise<void> {
  const note = home.readNote("server");
  if (!note || !isAlive(note.pid) || !(await isTenax(note.url, note.pid))) return;
  if (!note.isTemporary && temporal.address) return;
  if (!note.isTemporary) throw new HomeInUse(home);
  process.kill(note.pid, "SIGUSR2");
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline && (await isTenax(note.url)); ) await sleep(50);
}

export async function findServer(settings: Settings): Promise<Connection | undefined> {
  const address = await findAddress(settings);
  return address && { kind: "found", address, client: new TenaxClient(address), close: async () => {} };
}
