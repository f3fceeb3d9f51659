// What a chat service must do to carry Tenax. All else is the gateway's: who may ask, what is said in which order,
// what has been said already, and trying again.
import type { Language } from "../../core/chat.js";
import type { JsonObject } from "../../core/json.js";
import type { PendingItem, Task } from "../../core/task.js";

/** Where things are said. */
export interface Place {
  /** A channel, a group, or a person's direct chat. */
  chat: string;
  /** Where the service has threads. Then a thread is a task; otherwise a person's follow-up in the chat continues theirs. */
  thread?: string;
}

export interface Received {
  /** The same when the service delivers it again. */
  id: string;
  place: Place;
  isDirect: boolean;
  user: string;
  /** Plain, without the mention of the bot. */
  text: string;
  /** False for talk in a thread that does not address the bot, which starts nothing. */
  isAddressed: boolean;
  /**
   * Loaded only once the sender is known to be allowed. `name` is read after `load`, which may correct it.
   * `load` throws a `Refusal` for a file that can never be had. Any other error comes out of `Inbox.message`.
   */
  files: { name: string; load(maxBytes: number): Promise<Uint8Array> }[];
  /** The first `memo` of the reply to this message, such as a handle to stream on. */
  memo?: JsonObject;
}

export interface Click {
  id: string;
  /** The one that was given to `ask`. */
  place: Place;
  user: string;
  /** That of the `Question`. */
  ticket: string;
  approve: boolean;
}

export interface Inbox {
  /** Resolves once it is stored. Gives words for the sender where it was refused or was a command: say them at once. */
  message(received: Received): Promise<string | undefined>;
  /** `text` says what came of it. Unless `isSettled`, the buttons stay for someone else. */
  click(click: Click): Promise<{ isSettled: boolean; text: string }>;
}

/** One reply as it now stands, in Markdown. It replaces what was shown of it before. */
export interface Progress {
  /** For the service's own labels. */
  language: Language;
  /** The analysis, with the plan and each step's status. */
  analysis: string;
  /** A line for each call, with its result. Those that have ended come first and never change, so a service that cannot edit can add. */
  execution: { text: string; hasEnded: boolean }[];
  /** The text that is being written at this moment. */
  live?: string;
  /** What goes on now, in a line. */
  status: string;
  /** It will not change again: the task has ended, or a new message has its own reply. */
  isFinal: boolean;
  /** With the last one. If the service has no room for it here, the gateway says it apart. */
  conclusion?: string;
}

export interface Shown {
  /** Stored, and given back with the next call, also after a restart. */
  memo: JsonObject;
  hasConclusion?: boolean;
  /** Call again after this long even if nothing has changed, as for a stream that is about to expire. Not once it is final. */
  againInMs?: number;
}

export interface Question {
  /** At most 100 of A-Z, a-z, 0-9, _ and -. It comes back with a click. */
  ticket: string;
  task: Pick<Task, "id">;
  /** An approval, a plan or a budget. A question in words is only said. */
  item: PendingItem;
  language: Language;
  /** All of it in Markdown, with exactly what will run. */
  text: string;
  /** The text was longer than `maxAskBytes`, and has just been said. Only the buttons are left to show. */
  isSaid: boolean;
}

/** Names one message for good. `isRepeat`: an earlier try may have arrived, so look first where the service can. */
export interface Sending {
  key: string;
  isRepeat: boolean;
}

/** All text is Markdown that a model may have written: it must mention nobody. Any error not below is tried again. */
export interface Chat {
  /** `say` is never given more than this, in UTF-8. */
  maxBytes: number;
  /** The least time between two sendings to one chat. */
  gapMs: number;
  /** Then a report needs no word on how to reply to it. */
  hasThreads?: boolean;
  /** How much of a question's text `ask` can show beside its buttons. Default: none. */
  maxAskBytes?: number;
  /** Returns at once, and keeps connecting until `close`. Absent for a service that only sends. */
  listen?(inbox: Inbox): void;
  close(): Promise<void>;
  /** Gives the thread that the message opens, where there are threads, and the chat, if replies name it otherwise. */
  say(place: Place, text: string, sending: Sending): Promise<Partial<Place>>;
  show?(place: Place, progress: Progress, memo: JsonObject, sending: Sending): Promise<Shown>;
  /** Gives what `settle` needs. */
  ask?(place: Place, question: Question, sending: Sending): Promise<JsonObject>;
  /** The item was answered, here or elsewhere, or withdrawn. */
  settle?(place: Place, question: Question, outcome: string, memo: JsonObject): Promise<void>;
  sendFile?(place: Place, file: { name: string; bytes: Uint8Array }, sending: Sending): Promise<void>;
}

/** The service asks for a wait. */
export class Throttled extends Error {
  constructor(readonly retryAfterMs: number) {
    super("The chat service is limiting the rate.");
  }
}

/** The service will never take this, as for a channel that is gone or a file that is too large. */
export class Undeliverable extends Error {}
