// The life of tasks' boxes: each is opened on first use, and closed when its task ends, is idle or is gone.
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, stat, utimes } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../core/errors.js";
import { describeHost } from "../core/hosts.js";
import type { Policy } from "../network/policy.js";
import { replaceReferences, standInFor } from "../network/secrets.js";
import type { Settings } from "../settings/settings.js";
import { boxesDirOf, type Computer, type Progress, type TaskDirs, taskDirs } from "./computer.js";
import { Gateway } from "./gateway/client.js";
import type { Doorway } from "./gateway/protocol.js";
import { sha256 } from "./hash.js";
import { Jobs } from "./jobs.js";
import { PythonLibraries } from "./python.js";
import { Room } from "./room.js";
import { lendVariables } from "./set-up.js";
import { trustVariables, writeTrust } from "./trust.js";
import { Turns } from "./turns.js";

const SWEEP_MS = 5000;
/** Asking the computer costs more than reading a folder. */
const SWEEPS_TO_A_FULL_ONE = 12;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0";

export function cannotRunImage({ kind }: Computer, image: string): string | undefined {
  if (kind === "docker") return undefined;
  return `The image ${image} needs Docker, and the sandbox is ${kind}. Restart Tenax with TENAX_SANDBOX=docker.`;
}

export class Boxes {
  readonly python: PythonLibraries;
  private readonly gateway: Gateway;
  private readonly turns = new Turns();
  private readonly holds = new Set<{ taskId: string }>();
  private readonly opened = new Set<string>();
  private key?: string;
  private authority?: Promise<string>;

  constructor(
    readonly computer: Computer,
    readonly settings: Settings,
  ) {
    this.gateway = new Gateway(settings.home);
    this.python = new PythonLibraries(settings, computer.kind === "docker");
  }

  open(dirs: TaskDirs, policy: Policy, progress: Progress, image?: string): Promise<Room> {
    return this.turns.take(dirs.taskId, async () => {
      const { computer } = this;
      const fault = image && cannotRunImage(computer, image);
      if (fault) throw new Error(fault);
      const authority = policy.secrets.length > 0 ? await this.loadAuthority() : undefined;
      const own = authority?.slice(authority.indexOf("-----BEGIN CERTIFICATE"));
      await writeTrust(dirs.trust, own ? [...policy.certificates, own] : policy.certificates);
      this.opened.add(dirs.taskId);
      const box = await computer.open(dirs, progress, image);
      await this.touch(dirs);
      const paths = computer.paths(dirs);
      const token = this.tokenOf(dirs);
      const isHost = computer.kind === "host";
      // On the host the gateway holds nothing in, so it is there only to fill secrets in, or to say no.
      const isDirect = isHost && !authority && !policy.isClosed;
      const rules = { ...policy, reachesAll: isHost };
      const gatewayPort = isDirect
        ? undefined
        : await this.gateway.open({ boxDir: dirs.box, doorway: box.doorway, policy: rules, token, authority });
      const env = {
        ...trustVariables(paths.trust),
        ...(gatewayPort ? gatewayVariables(box.doorway, gatewayPort, token) : companyVariables(policy)),
        ...(await this.python.variables(paths.shared)),
      };
      const withVariables = await lendVariables(dirs, paths);
      return new Room(computer.kind, dirs, paths, {
        wrap(program) {
          const argv = program.isServer ? program.argv : [...withVariables, ...program.argv];
          return box.wrap({ ...program, argv, gatewayPort, env: { ...env, ...program.env } });
        },
        withStandIns: (text) => replaceReferences(text, policy.secrets, ({ name }) => standInFor(name, token)),
        gatewayPort,
        node: box.node ?? [process.execPath],
      });
    });
  }

  /** The gateway on this machine's loopback, for a program of Tenax's own that runs outside the box. */
  async outsideProxy(dirs: TaskDirs, policy: Policy) {
    this.opened.add(dirs.taskId);
    const boxDir = `${dirs.box}/outside`;
    await mkdir(boxDir, { recursive: true });
    const token = this.tokenOf(dirs);
    const port = await this.gateway.open({
      boxDir,
      doorway: { kind: "loopback" },
      policy: { ...policy, secrets: [] },
      token,
    });
    return { boxDir, proxy: { server: `http://127.0.0.1:${port}`, username: "tenax", password: token } };
  }

  /** Keeps a box from being closed as idle, until what this gives is called. */
  hold(taskId: string): () => void {
    const hold = { taskId };
    this.holds.add(hold);
    return () => this.holds.delete(hold);
  }

  /** Keeps an open box from counting as idle. */
  async touch({ box }: TaskDirs): Promise<void> {
    await utimes(box, new Date(), new Date()).catch(ignoring("ENOENT"));
  }

  close(dirs: TaskDirs): Promise<void> {
    return this.turns.take(dirs.taskId, async () => {
      if (existsSync(dirs.box)) await this.dismantle(dirs);
    });
  }

  closeUnlessBusy(dirs: TaskDirs): Promise<void> {
    return this.turns.take(dirs.taskId, async () => {
      if (existsSync(dirs.box) && !(await this.isBusy(dirs))) await this.dismantle(dirs);
    });
  }

  async sweepUntil(signal: AbortSignal, complain: (error: unknown) => void): Promise<void> {
    const { tasksDir } = this.settings.home;
    const pause = Math.min(SWEEP_MS, this.settings.sandbox.idleSeconds * 1000);
    for (let round = 0; !signal.aborted; round++) {
      const ids = new Set(await readdir(boxesDirOf(tasksDir)).catch(() => []));
      const left = round % SWEEPS_TO_A_FULL_ONE === 0 ? await this.computer.leftovers?.().catch(complain) : undefined;
      for (const id of new Set([...ids, ...(left ?? [])])) {
        const dirs = taskDirs(tasksDir, id);
        if (!this.turns.isTaken(id)) await this.turns.take(id, () => this.closeIfUnused(dirs)).catch(complain);
      }
      await sleep(pause, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  /** For a worker that stops. Those in which a job runs stay. */
  async closeIdle(): Promise<void> {
    const { tasksDir } = this.settings.home;
    const closeOne = async (dirs: TaskDirs) => (await this.isBusy(dirs)) || this.dismantle(dirs);
    await Promise.all([...this.opened].map((id) => closeOne(taskDirs(tasksDir, id))));
  }

  private async closeIfUnused(dirs: TaskDirs): Promise<void> {
    const usedAt = (await stat(dirs.box).catch(ignoring("ENOENT")))?.mtimeMs;
    if (usedAt === undefined || !existsSync(dirs.root)) return this.dismantle(dirs);
    if (Date.now() - usedAt < this.settings.sandbox.idleSeconds * 1000) return;
    await ((await this.isBusy(dirs)) ? this.touch(dirs) : this.dismantle(dirs));
  }

  private async isBusy({ taskId, jobs }: TaskDirs): Promise<boolean> {
    return [...this.holds].some((hold) => hold.taskId === taskId) || new Jobs(jobs).isAnyRunning();
  }

  private async dismantle(dirs: TaskDirs): Promise<void> {
    this.opened.delete(dirs.taskId);
    // What cannot be closed now ends by itself once the folder is gone, or is found by a later sweep.
    await this.computer.close?.(dirs).catch(() => {});
    await rm(dirs.box, { recursive: true, force: true, maxRetries: 3 });
  }

  /** No page or other task can guess it, and it is the same after a restart. */
  private tokenOf({ taskId }: TaskDirs): string {
    this.key ??= this.settings.home.generated("gateway-key", 24);
    return sha256(`${this.key}/${taskId}`).slice(0, 24);
  }

  private loadAuthority(): Promise<string> {
    this.authority ??= import("../network/authority.js").then(({ newAuthority }) =>
      this.settings.home.madeOnce("gateway-authority.pem", newAuthority),
    );
    return this.authority;
  }
}

function proxyVariables(
  values: Record<"http_proxy" | "https_proxy" | "no_proxy", string | undefined>,
): Record<string, string> {
  const given = Object.entries(values).flatMap(([name, value]) =>
    value ? [name, name.toUpperCase()].map((each) => [each, value]) : [],
  );
  return Object.fromEntries(given);
}

function gatewayVariables({ kind }: Doorway, port: number, token: string): Record<string, string> {
  const proxy = `http://${kind === "loopback" ? `tenax:${token}@` : ""}127.0.0.1:${port}`;
  return proxyVariables({
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: kind === "loopback" ? undefined : OWN_LOOPBACK,
  });
}

function companyVariables({ proxies: { http, https, except } }: Policy): Record<string, string> {
  const direct = [OWN_LOOPBACK, ...except.map(describeHost).filter((name) => !name.startsWith("*"))].join();
  return proxyVariables({ http_proxy: http, https_proxy: https, no_proxy: (http ?? https) && direct });
}
