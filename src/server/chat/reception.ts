// What comes in from a chat: who may say it, which task it is for, and that it is acted on once.
import { Turns } from "../../computer/turns.js";
import { actorOf, type Caller, FRONT_ENDS } from "../../core/callers.js";
import { CHAT_LABEL } from "../../core/chat.js";
import { isGone, Refusal } from "../../core/errors.js";
import type { NewTask } from "../../core/task.js";
import { paragraphs } from "../../core/text.js";
import { ChatLinks } from "../../store/chat-links.js";
import { ChatReceipts } from "../../store/chat-receipts.js";
import type { TaskChange } from "../../store/task-change.js";
import { requestCancel, resolvePending, resume, sendMessage } from "../../tasks/controls.js";
import { messageSchema, parseRequest } from "../../tasks/requests.js";
import { type Attachment, loadAttachments } from "./attachments.js";
import type { Click, Inbox, Received } from "./chat.js";
import { type Desk, languageFor, pageOf, parseTicket } from "./desk.js";
import { describeTask } from "./texts.js";
import { type Command, commandIn, WORDS, type Words } from "./words.js";

const REFUSAL_GAP_MS = 10 * 60_000;
const MAX_REFUSALS = 50;
const LEADING_TASK_ID = /^([0-9a-z]{9}-[0-9a-z]{5})(?![\w-])[\s:：,，]*/;

export class Reception implements Inbox {
  private readonly links: ChatLinks;
  private readonly receipts: ChatReceipts;
  private readonly turns = new Turns();
  private readonly refusedAt = new Map<string, number>();

  constructor(private readonly desk: Desk) {
    this.links = new ChatLinks(desk.home.journal.access, desk.service);
    this.receipts = new ChatReceipts(desk.home.journal.access, desk.service);
  }

  /** One at a time for each task, so that a follow-up does not overtake a message whose files are still loading. */
  message(received: Received): Promise<string | undefined> {
    const { place, user } = received;
    return this.turns.take(`${place.chat}/${place.thread ?? user}`, () => this.take(received));
  }

  async click({ id, place, user, ticket, approve }: Click): Promise<{ isSettled: boolean; text: string }> {
    const { desk } = this;
    const { taskId, itemId } = parseTicket(ticket);
    const link = await this.links.ofTask(taskId);
    const words = WORDS[languageFor(desk, link ? (await desk.home.journal.load(taskId)).spec.prompt : "")];
    if (!link) return { isSettled: true, text: words.withdrawn };
    if (link.place.chat !== place.chat || link.place.thread !== place.thread)
      return { isSettled: false, text: words.wrongPlace };
    const caller = this.callerOf(user, "admin");
    if (!caller.mayApprove && (approve || !this.isListed(user, place.chat)))
      return { isSettled: false, text: words.notApprover(desk.service, user) };
    try {
      await desk.tasks.as(caller).resolve(taskId, itemId, { approve }, `${desk.service}/${id}`);
      return { isSettled: true, text: approve ? words.approved(user) : words.denied(user) };
    } catch (error) {
      if (isGone(error)) return { isSettled: true, text: words.alreadyAnswered };
      if (error instanceof Refusal) return { isSettled: false, text: words.refused(error.message) };
      throw error;
    }
  }

  private async take(received: Received): Promise<string | undefined> {
    const { id, place, user, isAddressed } = received;
    if (!this.isListed(user, place.chat)) return isAddressed ? this.refuse(received) : undefined;
    if (await this.receipts.has(id)) return undefined;
    const { taskId, text } = await this.addresseeOf(received);
    if (!taskId && !isAddressed) return undefined;
    const prompt = taskId ? (await this.desk.home.journal.load(taskId)).spec.prompt : "";
    const words = WORDS[languageFor(this.desk, prompt + text)];
    const command = received.files.length > 0 ? undefined : text ? commandIn(text) : taskId ? "status" : "help";
    try {
      if (command) return await this.obey(command, received, taskId, words);
      const files = await loadAttachments(received.files, words);
      const attached =
        files.length > 0 && (taskId || !text) && words.attached(files.map(({ path }) => path).join(", "));
      const { text: said } = parseRequest(messageSchema, { text: paragraphs(text, attached) });
      await (taskId ? this.goOn(taskId, received, said, files) : this.start(received, said, files));
      return undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // On a full disk even this cannot be stored.
      await this.receipts.add(id).catch(() => {});
      return words.refused(error.message);
    }
  }

  private async addresseeOf({ place, user, text: whole }: Received): Promise<{ taskId?: string; text: string }> {
    const text = whole.trim();
    if (place.thread) return { taskId: (await this.links.inThread(place.chat, place.thread))?.taskId, text };
    const [lead = "", named] = LEADING_TASK_ID.exec(text) ?? [];
    if (named && (await this.links.ofTask(named))?.place.chat === place.chat)
      return { taskId: named, text: text.slice(lead.length) };
    return { taskId: await this.receipts.seatOf(place.chat, user), text };
  }

  private async start(received: Received, prompt: string, files: Attachment[]): Promise<void> {
    const { tasks, service, members } = this.desk;
    const request: NewTask = {
      prompt,
      agent: members.agent,
      labels: { [CHAT_LABEL]: `${service}:${received.place.chat}` },
      files: files.map(({ path, bytes }) => ({ path, base64: bytes.toString("base64") })),
    };
    await tasks.as(this.callerOf(received.user, "user")).create(request, undefined, {
      alongside: async (change) => {
        await new ChatLinks(change.access, service).add(change.task.id, received.place);
        await this.record(change, received, 0);
      },
    });
  }

  private async goOn(taskId: string, received: Received, text: string, files: Attachment[]): Promise<void> {
    const caller = this.callerOf(received.user, "admin");
    for (const { path, bytes } of files) await this.desk.tasks.as(caller).writeFile(taskId, path, bytes);
    await this.control(taskId, received, (change) => {
      const question = change.task.state.pending.find(({ kind }) => kind === "question");
      return question
        ? resolvePending(change, question.id, { answer: text }, actorOf(caller))
        : sendMessage(change, text);
    });
  }

  private async obey(command: Command, received: Received, taskId: string | undefined, words: Words): Promise<string> {
    const { id, place, user } = received;
    if (taskId && (command === "cancel" || command === "resume")) {
      // The words below are the reply to this message, so its handle is used up.
      await this.control(taskId, { ...received, memo: undefined }, command === "cancel" ? requestCancel : resume);
      return command === "cancel" ? words.cancelling : words.resuming;
    }
    const { access } = this.desk.home.journal;
    await access.write(async (db) => {
      const receipts = new ChatReceipts({ ...access, db, write: (make) => make(db) }, this.desk.service);
      await receipts.add(id);
      if (command === "new") await receipts.seat(place.chat, user);
    });
    if (command === "help") return words.help(place.thread !== undefined);
    if (command === "new") return place.thread ? words.newThread : words.newTask;
    return taskId
      ? describeTask(await this.desk.home.journal.load(taskId), words, pageOf(this.desk, taskId))
      : words.noTask;
  }

  private async control(taskId: string, received: Received, make: (change: TaskChange) => Promise<void>) {
    await this.desk.tasks.as(this.callerOf(received.user, "admin")).control(taskId, async (change) => {
      const before = change.task.lastEvent;
      await make(change);
      await this.record(change, received, before);
    });
  }

  /** In the transaction that acts on the message, so that a crash leaves both or neither. */
  private async record(change: TaskChange, { id, place, user, memo }: Received, before: number): Promise<void> {
    const receipts = new ChatReceipts(change.access, this.desk.service);
    const taskId = change.task.id;
    const at = change.emitted.findIndex(({ type }) => type === "message" || type === "resolved");
    const event = change.emitted.length > 0 ? { taskId, id: before + 1 + Math.max(at, 0) } : undefined;
    await receipts.add(id, { event, memo });
    if (!place.thread) await receipts.seat(place.chat, user, taskId);
  }

  private isListed(user: string, chat: string): boolean {
    const { users, groups } = this.desk.members;
    return users.includes(user) || groups.includes(chat);
  }

  /** "admin" is for a task that speaks in this place: being there gives a say in it, whoever owns it. */
  private callerOf(person: string, role: "user" | "admin"): Caller {
    const { service, members } = this.desk;
    const via = FRONT_ENDS.find((each) => each === service) ?? "api";
    const user = new Map(Object.entries(members.accounts ?? {})).get(person) ?? `${service}:${person}`;
    return { name: person, user, via, role, mayApprove: members.approvers.includes(person) };
  }

  /** Seldom, so that strangers cannot use up the bot's rate. */
  private refuse({ place, user, isDirect, text }: Received): string | undefined {
    const { desk, refusedAt } = this;
    for (const [key, at] of refusedAt) if (Date.now() - at > REFUSAL_GAP_MS) refusedAt.delete(key);
    const key = `${place.chat}/${user}`;
    if (refusedAt.has(key) || refusedAt.size >= MAX_REFUSALS) return undefined;
    refusedAt.set(key, Date.now());
    desk.home.log.info({ service: desk.service, user, chat: place.chat }, "A person who is not listed was refused.");
    return WORDS[languageFor(desk, text)].notAllowed(desk.service, user, isDirect ? undefined : place.chat);
  }
}
