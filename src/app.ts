// Puts the parts together, in the three ways in which Tenax runs.

import { SessionClient } from "./client/session.js";
import { Transport } from "./client/transport.js";
import { chooseComputer } from "./computer/choose.js";
import type { Computer } from "./computer/computer.js";
import { waitAtMost } from "./core/time-limit.js";
import { Sites } from "./evals/running/sites.js";
import { tidyFiles } from "./files/tidy.js";
import { listen } from "./server/listen.js";
import type { Handler } from "./server/sockets.js";
import { describeModel } from "./settings/models.js";
import { DEFAULT_PORT, type Settings } from "./settings/settings.js";
import { closeHome, type OpenHome, openHome } from "./tasks/open-home.js";
import { openWebhookKey } from "./tasks/webhooks.js";
import type { Temporal, TemporalTarget } from "./temporal/connect.js";
import { startEmbedded } from "./temporal/embedded.js";

/** A worker whose server has gone would wait for it for ever. */
const WORKER_STOP_MS = 2500;
/** How long a server inside a command stays for the first try of its webhooks. */
const LAST_WEBHOOKS_MS = 5000;

export interface StartOptions {
  /** Default: true. */
  worker?: boolean;
  /** Default: standard error. The file is tenax.log in the home. */
  logTo?: "stderr" | "file";
  /** Takes news of slow set-up work. */
  say?(line: string): void;
  /** @internal The process handles SIGUSR2 by stopping the server, so that `tenax serve` can take over. */
  isTemporary?: boolean;
}

export interface Running {
  /** Absent where there is no worker. */
  sandbox?: Pick<Computer, "kind" | "asksFirst">;
  /** Settles only if the worker breaks. */
  broken: Promise<unknown>;
  /** Before `stop`: takes no new work or request, and waits a bounded time for those under way. */
  drain(): Promise<unknown>;
  stop(): Promise<void>;
}

export interface RunningServer extends Running {
  url: string;
  token: string;
  /** Makes a link that opens the web page, signed in as an admin. */
  signInLink(): Promise<string>;
  temporalAddress?: string;
  temporalUiUrl?: string;
}

/** Undoes what was started, last first, once. */
class Teardown {
  private readonly steps: (() => unknown)[] = [];
  private running?: Promise<void>;

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  readonly run = (): Promise<void> => {
    this.running ??= (async () => {
      for (const step of this.steps.toReversed()) await step();
    })();
    return this.running;
  };

  async unlessItStarts<T>(start: () => Promise<T>): Promise<T> {
    try {
      return await start();
    } catch (error) {
      await this.run();
      throw error;
    }
  }
}

/** The API and the worker, with the embedded Temporal server unless the settings name another. */
export function startServer(settings: Settings, options: StartOptions = {}): Promise<RunningServer> {
  const { worker = true, logTo = "stderr", say = () => {}, isTemporary } = options;
  const startedAt = Date.now();
  const teardown = new Teardown();
  return teardown.unlessItStarts(async () => {
    const home = await openHome(settings, logTo);
    teardown.add(() => closeHome(home));
    keepTidy(home, teardown);
    const webhookKey = await openWebhookKey(home);
    const computer = worker ? await chooseComputer(settings) : undefined;
    const listener = await listen(settings.server.host, settings.server.port ?? DEFAULT_PORT);
    teardown.add(() => listener.close());
    // Loading code takes most of a start, so it is done while Temporal's process and the workflows' thread start.
    const loadWorker = () => worker && import("./worker.js").catch(() => {});
    const embedded = settings.temporal.address ? undefined : await startEmbedded(settings, home.log, say, loadWorker);
    const temporal = await (await import("./tasks/one-temporal.js")).openOneTemporal(home, say, embedded);
    teardown.add(() => temporal.close());
    const metrics = await home.telemetry.start(settings.tracing);
    const sites = new Sites();
    teardown.add(() => sites.close());
    await sites.reopen(home.journal);
    const [working, { assemble, startSweeps }] = await Promise.all([
      computer && work(home, temporal, computer, webhookKey, teardown),
      import("./assemble.js"),
    ]);
    const { running, models } = working ?? {};

    const parts = assemble(home, async () => temporal, { temporal, models, metrics });
    const { handler } = parts;
    const stopping = new AbortController();
    const { outbox, sweeping } = startSweeps(parts, { temporal, sites, isTemporary }, stopping.signal);
    listener.open(handler);
    const model = worker && settings.model ? describeModel(settings.model) : undefined;
    settings.home.writeNote("server", {
      pid: process.pid,
      url: listener.url,
      model,
      startedAt,
      isTemporary,
      hasWorker: worker,
    });
    teardown.add(async () => {
      // Another command's cancel ends the command that this server is in, and is still to be answered.
      if (isTemporary) await listener.finishChanges();
      if (isTemporary && !(await outbox.flush(LAST_WEBHOOKS_MS)))
        say("A webhook has not been delivered yet. It is tried again when Tenax next runs.");
      settings.home.removeNote("server");
      stopping.abort();
      await waitAtMost(500, sweeping);
    });
    return {
      broken: new Promise(() => {}),
      ...running,
      drain: () => Promise.all([listener.drain(settings.cluster.drainSeconds * 1000), running?.drain()]),
      url: listener.url,
      token: home.token,
      signInLink: async () =>
        (await new SessionClient(new Transport({ url: listener.url, token: home.token, fetch: handler })).makeLink())
          .url,
      temporalAddress: temporal.options.address,
      temporalUiUrl: temporal.uiUrl,
      stop: teardown.run,
    };
  });
}

/** @internal A worker alone, for the Temporal server that the settings name or that `tenax serve` runs in this home. */
export function startLoneWorker(settings: Settings): Promise<Running & { url?: string }> {
  const teardown = new Teardown();
  return teardown.unlessItStarts(async () => {
    const home = await openHome(settings, "stderr");
    teardown.add(() => closeHome(home));
    keepTidy(home, teardown);
    const webhookKey = await openWebhookKey(home);
    const metrics = await home.telemetry.start(settings.tracing);
    const { server, workerPort } = settings;
    const listener = workerPort === undefined ? undefined : await listen(server.host, workerPort, "TENAX_WORKER_PORT");
    teardown.add(() => listener?.close());
    const { findTemporal } = await import("./temporal/connect.js");
    const target = await findTemporal(settings, settings.temporal.port || settings.home.readNote("temporal")?.port);
    const { running } = await work(home, target, await chooseComputer(settings), webhookKey, teardown);
    listener?.open((await import("./server/status-routes.js")).workerStatus(home.journal, metrics));
    return { ...running, url: listener?.url, stop: teardown.run };
  });
}

/** @internal The API with no port and no worker, for one command. Temporal starts only if the command needs it. */
export async function openOffline(
  settings: Settings,
  say: (line: string) => void,
): Promise<{ handler: Handler; token: string; stop(): Promise<void> }> {
  const home = await openHome(settings, "file");
  const [{ assemble }, { openOneTemporal }] = await Promise.all([
    import("./assemble.js"),
    import("./tasks/one-temporal.js"),
  ]);
  let temporal: Promise<Temporal> | undefined;
  const { handler } = assemble(home, () => (temporal ??= openOneTemporal(home, say)));
  const stop = async () => {
    await (await temporal?.catch(() => undefined))?.close();
    await closeHome(home);
  };
  return { handler, token: home.token, stop };
}

function keepTidy(home: OpenHome, teardown: Teardown): void {
  const stopping = new AbortController();
  void tidyFiles(home, stopping.signal);
  teardown.add(() => stopping.abort());
}

async function work(
  home: OpenHome,
  temporal: TemporalTarget,
  computer: Computer,
  webhookKey: Buffer,
  teardown: Teardown,
) {
  const { startWorker } = await import("./worker.js");
  const worker = await startWorker(home, temporal, computer, webhookKey);
  teardown.add(() => waitAtMost(WORKER_STOP_MS, worker.stop()));
  const broken = new Promise((resolve) => worker.done.catch(resolve));
  const sandbox = { kind: computer.kind, asksFirst: computer.asksFirst };
  return { running: { sandbox, broken, drain: worker.drain }, models: worker.models };
}
