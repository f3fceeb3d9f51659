// Takes what tasks have to tell to their chats: in order, at the service's pace, and until it has arrived.
import { setMaxListeners } from "node:events";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../../computer/hash.js";
import { Turns } from "../../computer/turns.js";
import { ROOT_THREAD } from "../../core/entries.js";
import { isGone, messageOf, Refusal } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { waitAtMost } from "../../core/time-limit.js";
import { ChatLinks, type Link } from "../../store/chat-links.js";
import { ChatReceipts } from "../../store/chat-receipts.js";
import { MAX_BYTES_OUT } from "./attachments.js";
import { type Chat, type Progress, type Sending, Throttled, Undeliverable } from "./chat.js";
import type { Desk } from "./desk.js";
import { newTelling, type Outgoing, Teller, type Telling } from "./telling.js";

const POLL_MS = 250;
/** Live text is shown no more often, however fast the service is. */
const LIVE_MS = 1000;
const RETRY_MS = { first: 500, most: 30_000 };
const PAGE = 100;
/** How long a gateway that stops waits for what is on its way. */
const LAST_MS = 300;

type Visit = Required<Link<Telling>>;

/** One chat's line. It lives only while there is something to tell. */
interface Lane {
  readyAt: number;
}

export class Courier {
  private readonly links: ChatLinks<Telling>;
  private readonly receipts: ChatReceipts;
  private readonly lanes = new Map<string, Promise<void>>();
  /** A report may move to another lane, when the service names its chat otherwise. */
  private readonly visits = new Turns();
  private isOver = false;
  /** Only running tasks are watched, for their live text. */
  private readonly watching = new Map<string, () => void>();

  constructor(
    private readonly desk: Desk,
    private readonly chat: Chat,
    private readonly signal: AbortSignal,
  ) {
    this.links = new ChatLinks(desk.home.journal.access, desk.service);
    this.receipts = new ChatReceipts(desk.home.journal.access, desk.service);
    setMaxListeners(0, signal);
  }

  async run(): Promise<void> {
    const { lanes, signal } = this;
    try {
      while (!signal.aborted) {
        for (const chat of await this.links.chatsDue().catch((error) => this.complain(error) ?? []))
          if (!lanes.has(chat))
            lanes.set(
              chat,
              this.serve(chat).finally(() => lanes.delete(chat)),
            );
        await this.until(Date.now() + POLL_MS);
      }
      // What is on its way is noted as sent, or it would be sent again.
      await waitAtMost(LAST_MS, Promise.all(lanes.values()));
    } finally {
      this.isOver = true;
      for (const stop of this.watching.values()) stop();
    }
  }

  private async serve(chat: string): Promise<void> {
    const lane = { readyAt: 0 };
    for (let failures = 0; await this.until(lane.readyAt); ) {
      let link: Link<Telling> | undefined;
      try {
        link = await this.links.nextDue(chat);
        if (!link) return;
        const { taskId } = link;
        await this.visits.take(taskId, () => this.visit(taskId, lane));
        failures = 0;
      } catch (error) {
        if (isGone(error)) continue;
        const backOff = Math.min(RETRY_MS.first * 2 ** failures++, RETRY_MS.most);
        lane.readyAt =
          Date.now() + Math.max(error instanceof Throttled ? error.retryAfterMs : backOff, this.chat.gapMs);
        if (failures === 1 || failures % 20 === 0) this.complain(error, chat);
        // A thread keeps its own order, so one that fails need not hold up the others.
        if (link?.place.thread) await this.links.rest(link.taskId, 0).catch(() => {});
      }
    }
  }

  /** Tells one task's news, with at most one update of its open reply. */
  private async visit(taskId: string, lane: Lane): Promise<void> {
    const { journal } = this.desk.home;
    this.watching.get(taskId)?.();
    const found = await this.links.ofTask(taskId);
    if (!found) return;
    const telling = found.telling ?? newTelling();
    const link = { ...found, telling };
    await this.send(link, lane, true);
    const task = await journal.load(taskId);
    const teller = new Teller(this.desk, this.chat, task, link, await this.receipts.isSeatedAt(taskId));
    const stored = JSON.stringify(telling);
    while (telling.told < task.lastEvent) {
      const events = await journal.events(taskId, telling.told, Math.min(PAGE, task.lastEvent - telling.told));
      if (events.length === 0) break;
      for (const each of events) {
        const mayBeFromChat = ["message", "resolved", "status"].includes(each.event.type);
        teller.takeIn(each, mayBeFromChat ? await this.receipts.memoOf(taskId, each.id) : undefined);
        if (telling.outbox.length === 0) continue;
        await this.save(link);
        await this.send(link, lane);
      }
    }
    const { reply } = telling;
    const update = reply?.isShown && teller.updateOf(reply, journal.liveText(taskId));
    if (update && (digestOf(update.progress) !== reply.digest || (reply.againAt ?? Infinity) <= Date.now()))
      telling.outbox.push({ kind: "show", ...update });
    if (JSON.stringify(telling) !== stored) await this.save(link);
    await this.send(link, lane);
    await this.links.rest(taskId, telling.told, reply?.againAt);
    if (reply?.isShown && task.status === "running" && !this.isOver) this.watch(taskId);
  }

  /** Empties the outbox. Each item is stored before it is sent, and struck off after. */
  private async send(link: Visit, lane: Lane, isRepeat = false): Promise<void> {
    const { outbox } = link.telling;
    for (let item = outbox[0]; item; item = outbox[0], isRepeat = false) {
      await this.until(lane.readyAt);
      this.signal.throwIfAborted();
      let wasSent = true;
      try {
        wasSent = await this.deliver(link, item, { key: item.key, isRepeat });
      } catch (error) {
        if (!(error instanceof Undeliverable)) throw error;
        await this.giveUp(link, item, error);
      }
      if (wasSent) lane.readyAt = Date.now() + this.chat.gapMs;
      outbox.shift();
      await this.save(link);
    }
  }

  /** Once the term is over, another process may have gone further. */
  private async save(link: Visit): Promise<void> {
    if (this.isOver) throw new Error("The gateway has stopped.");
    await this.links.save(link);
  }

  /** False if there was nothing to send after all. */
  private async deliver({ taskId, place, telling }: Visit, item: Outgoing, sending: Sending): Promise<boolean> {
    const { chat } = this;
    if (item.kind === "say") {
      const opened = await chat.say({ ...place }, item.text, sending);
      if (!place.thread && opened.thread)
        Object.assign(place, { thread: opened.thread, chat: opened.chat ?? place.chat });
    } else if (item.kind === "show") {
      const { memo, hasConclusion, againInMs } = (await chat.show?.(place, item.progress, item.memo, sending)) ?? {};
      const againAt = againInMs === undefined ? undefined : Date.now() + againInMs;
      if (telling.reply?.key === item.key)
        Object.assign(telling.reply, { memo, digest: digestOf(item.progress), againAt });
      const { outbox } = telling;
      if (hasConclusion && item.progress.conclusion)
        outbox.splice(1, outbox.filter((each) => each.kind === "say" && each.isConclusion).length);
    } else if (item.kind === "ask") {
      telling.asked.push({ question: item.question, memo: (await chat.ask?.(place, item.question, sending)) ?? {} });
    } else if (item.kind === "settle") {
      await chat.settle?.(place, item.question, item.outcome, item.memo);
    } else {
      const file = await this.unsentFile(taskId, item.path, telling);
      if (!file) return false;
      await chat.sendFile?.(place, { name: basename(item.path), bytes: file.bytes }, sending);
      telling.sentFiles = [...telling.sentFiles.filter(([path]) => path !== item.path), [item.path, file.hash]];
    }
    return true;
  }

  private async unsentFile(taskId: string, path: string, { sentFiles }: Telling) {
    const workspace = await this.desk.tasks.workspace(taskId);
    const bytes = await workspace.read(path, MAX_BYTES_OUT).catch((error) => {
      throw error instanceof Refusal ? new Undeliverable(error.message) : error;
    });
    const hash = sha256(bytes);
    return new Map(sentFiles).get(path) === hash ? undefined : { bytes, hash };
  }

  private async giveUp({ taskId, place, telling }: Visit, item: Outgoing, error: Undeliverable): Promise<void> {
    const { outbox, reply } = telling;
    if (item.kind === "show" && reply?.key === item.key) Object.assign(reply, { isShown: false, againAt: undefined });
    // Nobody is asked to approve what they could not be shown in full.
    if (item.kind === "say") outbox.splice(0, outbox.length, ...outbox.filter(({ kind }) => kind !== "ask"));
    const what = item.kind === "file" ? `The file ${item.path}` : "A message";
    const text = `${what} could not be sent to ${this.desk.service}:${place.chat}. ${oneLine(error.message, 300)}`;
    this.desk.home.log.warn({ taskId }, text);
    await this.desk.home.journal.change(taskId, (change) =>
      change.once(`chat/${sha256(text)}`, async () => change.notice(ROOT_THREAD, text)),
    );
  }

  /** Live text is not stored, so nothing else makes the task due when there is more of it. */
  private watch(taskId: string): void {
    let timer: NodeJS.Timeout | undefined;
    const unwatch = this.desk.home.journal.watch(taskId, (news) => {
      if (news === Number.POSITIVE_INFINITY) stop();
      if (typeof news === "number" || news.data.kind !== "text") return;
      timer ??= setTimeout(() => void this.links.markDue(taskId).catch((error) => this.complain(error)), LIVE_MS);
    });
    const stop = () => {
      unwatch();
      clearTimeout(timer);
      this.watching.delete(taskId);
    };
    this.watching.set(taskId, stop);
  }

  /** False once the gateway stops. */
  private async until(time: number): Promise<boolean> {
    await sleep(Math.max(time - Date.now(), 0), undefined, { signal: this.signal }).catch(() => {});
    return !this.signal.aborted;
  }

  private complain(error: unknown, chat?: string): undefined {
    const { home, service } = this.desk;
    if (!this.signal.aborted) home.log.warn({ service, chat }, `A chat message waits to be sent: ${messageOf(error)}`);
  }
}

const digestOf = (progress: Progress) => sha256(JSON.stringify(progress)).slice(0, 16);
