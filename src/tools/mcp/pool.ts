// One configured server: what it offers, whether it is down, and its sessions. A task gets a session of its own at its
// first call, so tasks share neither state nor questions, and one that calls nothing starts nothing.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import type { McpServer } from "../../settings/mcp-server.js";
import type { Settings } from "../../settings/settings.js";
import { type Catalogue, readCatalogue } from "./catalogue.js";
import { NoAnswer, NotAllowed, SessionGone, TooSlow } from "./faults.js";
import { Login } from "./login.js";
import { Session } from "./session.js";
import { isOverWithin, untilAborted } from "./waiting.js";

export const PATIENCE = {
  /** How long turns wait for a server's first start, for a later try, and for a changed list. */
  firstStartMs: 20_000,
  retryMs: 2000,
  relistMs: 5000,
  backoffMs: { first: 1000, most: 60_000 },
  /** A catalogue is checked after this long, and an unused session is closed. */
  idleMs: 15 * 60_000,
  /** Copies of one program. Further tasks wait for one to end, or to be unused for `crowdedIdleMs`. */
  maxPrograms: 16,
  crowdedIdleMs: 30_000,
};
export type Patience = typeof PATIENCE;

interface Seat {
  id: symbol;
  session: Session;
  ready: Promise<void>;
  catalogue?: Catalogue;
  calls: number;
  usedAt: number;
}

/** The seat whose session read the catalogue. The first task to call takes it over, unless the server is shared. */
const SPARE = "";
const POLL_MS = 100;

export class Pool {
  readonly login?: Login;
  private catalogue?: Catalogue;
  private checkedAt = 0;
  private down?: { error: unknown; fault: string; tries: number; retryAt: number; token?: string };
  private probe?: { done: Promise<unknown>; waitUntil: number };
  private readonly seats = new Map<string, Seat>();
  /** The seat that last served each task. */
  private readonly served = new Map<string, symbol>();
  private readonly closing = new Set<Promise<void>>();
  private readonly sweeper: NodeJS.Timeout;
  private isRetired = false;

  constructor(
    readonly server: McpServer,
    private readonly settings: Settings,
    private readonly patience = PATIENCE,
  ) {
    if (server.transport !== "stdio") this.login = new Login(server, settings);
    this.sweeper = setInterval(() => this.sweep(), patience.idleMs / 4).unref();
  }

  /** What a task is offered, and why the server is down if it is. It waits only briefly, and never throws. */
  async view(taskId: string): Promise<{ catalogue?: Catalogue; fault?: string }> {
    if (this.isDue) this.startProbe();
    const { probe } = this;
    if (probe && probe.waitUntil > Date.now()) await isOverWithin(probe.done, probe.waitUntil - Date.now());
    const seat = this.seats.get(taskId) ?? this.seats.get(SPARE);
    if (seat?.catalogue && seat.session.hasChanged) await isOverWithin(this.relist(seat), this.patience.relistMs);
    if (seat?.catalogue && !seat.session.isClosed) return { catalogue: seat.catalogue };
    const { catalogue } = this;
    const starting = catalogue ? undefined : "it is still starting, and its tools come when it has";
    return { catalogue, fault: this.down?.fault ?? starting };
  }

  /** The catalogue, however long a start takes. It throws why there is none. */
  async inspect(): Promise<Catalogue> {
    const seat = this.seats.get(SPARE) ?? this.open(SPARE);
    await seat.ready;
    return seat.catalogue ?? readCatalogue(seat.session);
  }

  /** Does `work` in the task's session. `isSame`: it is that of the task's last call, if this pool knows of one. */
  async use<T>(
    taskId: string,
    signal: AbortSignal,
    work: (session: Session, isSame?: boolean) => Promise<T>,
  ): Promise<T> {
    const earlier = this.served.get(taskId);
    for (let isRetry = false; ; isRetry = true) {
      const seat = await this.seatFor(this.server.isShared ? SPARE : taskId, signal);
      try {
        await untilAborted(seat.ready, signal);
        this.served.set(taskId, seat.id);
        return await work(seat.session, earlier && earlier === seat.id);
      } catch (error) {
        if (isRetry || !(error instanceof SessionGone)) throw error;
      } finally {
        Object.assign(seat, { calls: seat.calls - 1, usedAt: Date.now() });
        if (this.isRetired) this.sweep();
      }
    }
  }

  release(taskId: string): void {
    this.drop(taskId);
    this.served.delete(taskId);
  }

  /** Its entry has changed. Calls that are under way may finish. */
  retire(): void {
    this.isRetired = true;
    clearInterval(this.sweeper);
    this.sweep();
  }

  get isEmpty(): boolean {
    return this.seats.size + this.closing.size === 0;
  }

  async close(): Promise<void> {
    this.retire();
    for (const key of this.seats.keys()) this.drop(key);
    await Promise.all(this.closing);
  }

  private get isDue(): boolean {
    if (this.probe || this.isRetired) return false;
    return this.down ? this.waitMs <= 0 : Date.now() - this.checkedAt > this.patience.idleMs && this.seats.size === 0;
  }

  /** Until the server may be tried again. */
  private get waitMs(): number {
    return this.down && !this.hasNewLogin ? this.down.retryAt - Date.now() : 0;
  }

  private get hasNewLogin(): boolean {
    return this.down?.error instanceof NotAllowed && this.down.token !== this.login?.token;
  }

  private startProbe(): void {
    const { firstStartMs, retryMs } = this.patience;
    const error = this.down?.error;
    const hangs = error instanceof TooSlow || error instanceof NoAnswer;
    const isFirst = this.down ? this.hasNewLogin : !this.catalogue;
    const wait = isFirst ? firstStartMs : this.down && !hangs ? retryMs : 0;
    if (this.seats.get(SPARE)?.calls === 0) this.drop(SPARE);
    const done = (this.seats.get(SPARE) ?? this.open(SPARE)).ready
      .catch(() => {})
      .finally(() => {
        this.probe = undefined;
      });
    this.probe = { done, waitUntil: Date.now() + wait };
  }

  /** The seat is taken: its `calls` is already raised. */
  private async seatFor(key: string, signal: AbortSignal): Promise<Seat> {
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      for (const each of [key, SPARE]) if (this.seats.get(each)?.session.isClosed) this.drop(each);
      const seat = this.seats.get(key) ?? this.adoptSpare(key) ?? (this.mayOpen() ? this.open(key) : undefined);
      // One call at a time in a shared session, so that a question reaches the task that it is for.
      if (!seat || (this.server.isShared && seat.calls > 0)) continue;
      seat.calls++;
      return seat;
    }
  }

  private adoptSpare(key: string): Seat | undefined {
    const spare = this.seats.get(SPARE);
    this.seats.delete(SPARE);
    if (spare) this.seats.set(key, spare);
    return spare;
  }

  private mayOpen(): boolean {
    const { retryMs, maxPrograms, crowdedIdleMs } = this.patience;
    if (this.isRetired) throw new Error("its entry has just changed. Call it again");
    if (this.waitMs > retryMs) throw new Error(this.down?.fault);
    if (this.waitMs > 0) return false;
    if (this.server.transport !== "stdio" || this.seats.size < maxPrograms) return true;
    const [oldest] = this.unusedFor(crowdedIdleMs);
    if (oldest !== undefined) this.drop(oldest);
    return oldest !== undefined;
  }

  private open(key: string): Seat {
    const { home, secrets } = this.settings;
    const session = new Session(this.server, this.login, secrets);
    const start = async () => {
      if (!this.login) mkdirSync(home.file("mcp"), { recursive: true, mode: 0o700 });
      await session.open();
      seat.catalogue = await readCatalogue(session);
      [this.catalogue, this.checkedAt, this.down] = [seat.catalogue, Date.now(), undefined];
    };
    const ready = start().catch((error) => {
      // A session that Tenax closed itself says nothing about the server.
      const [held] = [...this.seats].find(([, each]) => each === seat) ?? [];
      if (held === undefined) throw new Error(messageOf(error));
      this.drop(held);
      const isSecondCopy = !this.login && [...this.seats.values()].some((each) => each.catalogue);
      const advice = isSecondCopy ? '. If it cannot run twice at once, set "shared": true in its entry' : "";
      this.markDown(error, messageOf(error) + advice);
      throw new Error(messageOf(error) + advice);
    });
    ready.catch(() => {});
    const seat: Seat = { id: Symbol(), session, ready, calls: 0, usedAt: Date.now() };
    this.seats.set(key, seat);
    return seat;
  }

  private markDown(error: unknown, cause: string): void {
    // Sessions that fail together are one try.
    if (this.waitMs > 0) return;
    const { first, most } = this.patience.backoffMs;
    const { tries = 0, fault: earlier = "" } = this.down ?? {};
    // A time or a process id in the server's output must not make a new notice of each try.
    const fault = earlier.replace(/\d{2,}/g, "") === cause.replace(/\d{2,}/g, "") ? earlier : cause;
    const retryAt = Date.now() + Math.min(first * 2 ** tries, most);
    this.down = { error, fault, tries: tries + 1, retryAt, token: this.login?.token };
  }

  private async relist(seat: Seat): Promise<void> {
    seat.catalogue = await readCatalogue(seat.session).catch(() => seat.catalogue);
    if (seat === this.seats.get(SPARE)) this.catalogue = seat.catalogue;
  }

  /** The longest unused first. */
  private unusedFor(ms: number): string[] {
    return [...this.seats]
      .filter(([, { calls, usedAt, session }]) => calls === 0 && (session.isClosed || Date.now() - usedAt >= ms))
      .sort(([, a], [, b]) => a.usedAt - b.usedAt)
      .map(([key]) => key);
  }

  private sweep(): void {
    for (const key of this.unusedFor(this.isRetired ? 0 : this.patience.idleMs)) this.drop(key);
  }

  private drop(key: string): void {
    const seat = this.seats.get(key);
    if (!seat) return;
    this.seats.delete(key);
    const closed: Promise<void> = seat.session
      .close()
      .catch(() => {})
      .finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }
}
