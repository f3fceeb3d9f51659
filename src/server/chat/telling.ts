// Turns a task's events into what its chat is told. All that it keeps is in `Telling`, which the journal stores, so
// that any process can go on from there.
import { bytesOf, splitMessage } from "../../core/chat-split.js";
import type { EventData, StoredEvent } from "../../core/events.js";
import type { JsonObject } from "../../core/json.js";
import type { Delta } from "../../core/live-text.js";
import { hasEnded, type PendingItem } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import { clip, oneLine, paragraphs, sliceText } from "../../core/text.js";
import { resultsAmong } from "./attachments.js";
import type { Chat, Place, Progress, Question } from "./chat.js";
import { type Desk, languageFor, pageOf, ticketOf } from "./desk.js";
import * as texts from "./texts.js";
import { WORDS, type Words } from "./words.js";

const MAX_CALLS_IN_REPLY = 30;
const MAX_ANALYSIS_CHARS = 1500;
const MAX_LIVE_CHARS = 2000;
const MAX_ANSWER_MESSAGES = 10;
const MAX_NAMED_FILES = 20;
/** Calls that the plan, the question or the conclusion shows better. */
const UNLISTED_TOOLS = ["planning", "ask_human", "terminate"];

export type Outgoing = { key: string } & (
  | { kind: "say"; text: string; isConclusion?: boolean }
  | { kind: "show"; progress: Progress; memo: JsonObject }
  | { kind: "ask"; question: Question }
  | { kind: "settle"; question: Question; outcome: string; memo: JsonObject }
  | { kind: "file"; path: string }
);

/** The reply to one message, while it may still change. */
export interface Reply {
  key: string;
  /** False in a report, until somebody joins in, and where the service cannot show it. */
  isShown: boolean;
  memo: JsonObject;
  analysis?: string;
  hasPlan?: boolean;
  ended: string[];
  /** Of what was last shown. */
  digest?: string;
  againAt?: number;
}

export interface Telling {
  /** The id of the last event that has been taken in. */
  told: number;
  /** Oldest first. The first may have been sent already. */
  outbox: Outgoing[];
  reply?: Reply;
  /** The last thing that the agent said, unless a call followed it. */
  said?: string;
  openCalls: { id: string; summary: string }[];
  asked: { question: Question; memo: JsonObject }[];
  /** So that a follow-up sends only the files that it changed. */
  sentFiles: [path: string, hash: string][];
  /** Somebody in the chat has spoken to the task. Until then it only reports. */
  isConversation?: boolean;
}

export const newTelling = (): Telling => ({ told: 0, outbox: [], openCalls: [], asked: [], sentFiles: [] });

export class Teller {
  private readonly place: Place;
  private readonly telling: Telling;
  private readonly language;
  private readonly words: Words;

  constructor(
    private readonly desk: Desk,
    private readonly chat: Chat,
    private readonly task: TaskRecord,
    { place, telling }: { place: Place; telling: Telling },
    /** Where there are no threads: somebody's next message goes to this task. */
    private readonly isCurrent: boolean,
  ) {
    this.place = place;
    this.telling = telling;
    this.language = languageFor(desk, task.spec.prompt);
    this.words = WORDS[this.language];
  }

  /** `memo` is given for an event that a message in this chat caused. */
  takeIn({ id, event }: StoredEvent, memo: JsonObject | undefined): void {
    const { telling } = this;
    telling.told = id;
    if (memo) telling.isConversation = true;
    const { type, data, step } = event;
    if (type === "message" && data.role === "user") this.heard(data.text, memo);
    else if (type === "message" && !step && data.text) telling.said = data.text;
    else if (type === "status" && hasEnded(data.status)) this.conclude(data, event.at);
    // A new task's first event comes before its message.
    else if (type === "status" && id > 1) telling.reply ??= this.newReply();
    else if ((type === "plan" || type === "step") && telling.reply) telling.reply.hasPlan = true;
    else if (type === "tool_call") this.called(data, step);
    else if (type === "tool_result") this.returned(data);
    else if (type === "pending") this.ask(data);
    else if (type === "resolved") this.resolved(data, memo);
  }

  /** The open reply as it now stands. */
  progress(reply: Reply, live: Delta[] = []): Progress {
    const open = this.telling.openCalls.slice(0, MAX_CALLS_IN_REPLY);
    const written = live.findLast(({ data }) => data.kind === "text")?.data.text ?? this.telling.said;
    return {
      language: this.language,
      analysis: paragraphs(reply.analysis, reply.hasPlan && texts.planText(this.task)),
      execution: [
        ...reply.ended.map((text) => ({ text, hasEnded: true })),
        ...open.map(({ summary }) => ({ text: texts.openCall(summary), hasEnded: false })),
      ],
      live: written && (written.length > MAX_LIVE_CHARS ? `…${sliceText(written, 1 - MAX_LIVE_CHARS)}` : written),
      status: texts.statusLine(this.task, this.words),
      isFinal: false,
    };
  }

  private newReply(memo: JsonObject = {}): Reply {
    const { told, isConversation } = this.telling;
    return { key: `${this.task.id}-r${told}`, isShown: Boolean(isConversation && this.chat.show), memo, ended: [] };
  }

  private close(status: string, conclusion?: string): void {
    const { reply, outbox } = this.telling;
    this.telling.reply = undefined;
    if (!reply?.isShown) return;
    const { execution, ...rest } = this.progress(reply);
    const ended = execution.filter(({ hasEnded }) => hasEnded);
    const progress = { ...rest, execution: ended, live: undefined, status, isFinal: true, conclusion };
    outbox.push({ kind: "show", key: reply.key, progress, memo: reply.memo });
  }

  /** Closes the open reply, and goes on in a new one. */
  private turnOver(memo?: JsonObject, between?: string): void {
    const hasPlan = this.telling.reply?.hasPlan;
    this.close(this.words.continued);
    if (between) this.say(between);
    this.telling.reply = { ...this.newReply(memo), hasPlan };
  }

  private heard(text: string, memo: JsonObject | undefined): void {
    this.telling.said = undefined;
    const isNews = !memo && this.telling.isConversation;
    this.turnOver(memo, isNews ? paragraphs(this.words.saidElsewhere, texts.quoted(text)) : undefined);
  }

  private called({ id, name, summary }: EventData["tool_call"], step: string | undefined): void {
    const { telling } = this;
    if (!step && telling.said && telling.reply && name !== "terminate")
      telling.reply.analysis ??= clip(telling.said, MAX_ANALYSIS_CHARS);
    if (name !== "terminate") telling.said = undefined;
    if (!UNLISTED_TOOLS.includes(name)) telling.openCalls.push({ id, summary: clip(summary, 200) });
  }

  private returned(result: EventData["tool_result"]): void {
    const { telling } = this;
    const call = telling.openCalls.find(({ id }) => id === result.id);
    if (!call) return;
    telling.openCalls = telling.openCalls.filter((each) => each !== call);
    if (telling.reply?.ended.length === MAX_CALLS_IN_REPLY) this.turnOver();
    telling.reply?.ended.push(texts.endedCall(call.summary, result));
  }

  private ask(item: PendingItem): void {
    const { task, chat, words, telling, language } = this;
    // It was answered elsewhere before the chat could be told.
    if (!task.state.pending.some(({ id }) => id === item.id)) return;
    const { reply } = telling;
    if (reply?.isShown) telling.outbox.push({ kind: "show", ...this.updateOf(reply) });
    const text = texts.questionText(item, words);
    const hasButtons = item.kind !== "question" && chat.ask;
    if (!hasButtons) {
      const isAnsweredHere = item.kind === "question" && chat.listen;
      const how = isAnsweredHere ? this.howToReply : paragraphs(words.howToAnswer(task.id), this.link);
      this.say(paragraphs(this.heading, text, how));
      return;
    }
    const isSaid = bytesOf(text) > (chat.maxAskBytes ?? 0);
    this.say(paragraphs(this.heading, isSaid && text));
    const question = { ticket: ticketOf(task.id, item.id), task: { id: task.id }, item, language, text, isSaid };
    telling.outbox.push({ kind: "ask", key: this.nextKey, question });
  }

  updateOf(reply: Reply, live?: Delta[]) {
    return { key: reply.key, progress: this.progress(reply, live), memo: reply.memo };
  }

  private resolved(resolved: EventData["resolved"], memo: JsonObject | undefined): void {
    const { telling } = this;
    if ("answer" in resolved) this.heard(resolved.answer, memo);
    const asked = telling.asked.find(({ question }) => question.item.id === resolved.id);
    if (!asked) return;
    telling.asked = telling.asked.filter((each) => each !== asked);
    const outcome = texts.outcomeText(resolved, this.words);
    if (this.chat.settle) telling.outbox.push({ kind: "settle", key: this.nextKey, outcome, ...asked });
    else this.say(outcome);
  }

  private conclude({ status, reason }: EventData["status"], at: string): void {
    const { task, words, telling, chat } = this;
    // If the task has gone on since, its state is about a later end, and only the events know this one's answer.
    const hasResults = status !== "cancelled" && task.state.endedAt !== undefined && task.state.endedAt <= at;
    const answer = hasResults ? task.state.answer : status === "completed" ? telling.said : undefined;
    const isStuck = status === "blocked" || status === "failed";
    const { sent, left } = resultsAmong(hasResults ? task.state.files : []);
    const unsent = (chat.sendFile ? left : [...sent, ...left]).map(({ path }) => texts.code(path, 80));
    const parts = splitMessage(answer ?? "", chat.maxBytes);
    const isCut = parts.length > MAX_ANSWER_MESSAGES;
    const conclusion = paragraphs(
      this.heading,
      status !== "completed" && `**${words.status[status]}**${reason ? words.colon + reason : ""}`,
      answer !== reason &&
        (isCut ? paragraphs(...parts.slice(0, MAX_ANSWER_MESSAGES), words.cutShort(task.id)) : answer),
      unsent.length > 0 &&
        words.filesLeft(unsent.slice(0, MAX_NAMED_FILES).join(", ") + (unsent.length > MAX_NAMED_FILES ? "…" : "")),
      isStuck && (chat.listen ? paragraphs(words.howToGoOn, this.howToReply) : words.howToGoOnElsewhere(task.id)),
      this.link,
    );
    telling.reply?.ended.push(...telling.openCalls.map(({ summary }) => texts.stoppedCall(summary, words)));
    Object.assign(telling, { openCalls: [], said: undefined });
    this.close(words.status[status], conclusion || undefined);
    this.say(conclusion, true);
    if (chat.sendFile) for (const { path } of sent) telling.outbox.push({ kind: "file", key: this.nextKey, path });
  }

  private say(text: string, isConclusion?: boolean): void {
    for (const part of splitMessage(text, this.chat.maxBytes))
      this.telling.outbox.push({ kind: "say", key: this.nextKey, text: part, isConclusion });
  }

  /** An event is taken in only while the outbox is empty, so this names one message for good. */
  private get nextKey(): string {
    return `${this.task.id}-${this.telling.told}-${this.telling.outbox.length}`;
  }

  /** Says which task speaks, where the place does not. */
  private get heading(): string | undefined {
    const { id, spec } = this.task;
    if (this.isCurrent || this.place.thread) return undefined;
    const title = oneLine(spec.prompt.trim().split("\n", 1)[0] ?? "", 120).replaceAll("*", "");
    // Whoever answers or approves a report should know whose task that serves.
    const owner = spec.chat !== undefined && spec.owner ? ` · ${texts.code(spec.owner, 80)}` : "";
    return `**${title}**\n${this.words.task(id)}${owner}`;
  }

  private get howToReply(): string | undefined {
    return this.isCurrent || this.chat.hasThreads ? undefined : this.words.howToAddress(this.task.id);
  }

  private get link(): string | undefined {
    return texts.linkTo(pageOf(this.desk, this.task.id), this.words);
  }
}
