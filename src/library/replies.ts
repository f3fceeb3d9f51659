// What a scripted model can say.
import type { JsonObject } from "../core/json.js";

export interface ChatMessage {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: { id: string }[];
  tool_call_id?: string;
}

/** What Tenax asked of the model. */
export interface ModelRequest {
  /** `root`, a step's id, or a role such as `verify`. */
  thread: string;
  /** How many replies the conversation holds. */
  turn: number;
  /** The text of the last message, which after a call is its result. */
  last: string;
  /** The results of all calls so far. */
  results: string[];
  /** The names of the tools whose schemas came with it. */
  tools: string[];
  /** All of its messages' text. */
  text: string;
  headers: Record<string, string | string[] | undefined>;
  body: JsonObject & { messages: ChatMessage[]; tools?: { function: { name: string } }[] };
  bytes: Uint8Array;
  /** Settles when the connection does. */
  closed: Promise<unknown>;
}

export interface Completion {
  text?: string;
  reasoning?: string;
  /** Arguments that are a string are sent as they are, and need not be JSON. */
  calls?: { name: string; args: object | string; id?: string }[];
  finish?: string;
  usage?: JsonObject;
}

export interface HttpFailure {
  status: number;
  body?: unknown;
  headers?: Record<string, string> | undefined;
}

export interface Pieces {
  pieces: (string | Promise<string>)[];
}

/** Text with no call ends its thread, as the answer. */
export type FixedReply = string | Completion | HttpFailure | Pieces;
export type Reply = FixedReply | Promise<FixedReply> | ((request: ModelRequest) => FixedReply | Promise<FixedReply>);

export const call = (name: string, args: object | string = {}): Completion => ({ calls: [{ name, args }] });
/** Several calls in one reply. */
export const together = (...replies: Completion[]): Completion => ({
  calls: replies.flatMap(({ calls = [] }) => calls),
});
export const bash = (command: string, more?: JsonObject) => call("bash", { command, ...more });
export const python = (code: string, more?: JsonObject) => call("python_execute", { code, ...more });
export const editor = (command: string, path: string, more?: JsonObject) =>
  call("str_replace_editor", { command, path, ...more });
/** Each step is a title, or `{id, title, needs, agent, check}`. */
export const plan = (...steps: (string | JsonObject)[]) =>
  call("planning", { title: "The plan", rationale: "It splits well.", steps });
export const terminate = (status: "success" | "failure" | "blocked", answer?: string, more?: JsonObject) =>
  call("terminate", { status, answer, ...more });
export const ask = (inquire: string) => call("ask_human", { inquire });
/** For the thread `verify`. */
export const verdict = (passed: boolean, reason = "So the evidence shows.") => JSON.stringify({ passed, reason });
export const httpError = (status: number, body?: unknown, headers?: Record<string, string>): HttpFailure => ({
  status,
  body,
  headers,
});
/** A reply whose text is sent piece by piece. A piece may be a promise. */
export const inPieces = (...pieces: Pieces["pieces"]): Pieces => ({ pieces });
/** A reply that never comes. */
export const silence = (): Promise<never> => new Promise(() => {});

/** The first reply the first time that it is asked for, the second the next time, and then the last. */
export function inTurn(first: Reply, ...later: Reply[]): Reply {
  const replies = [first, ...later];
  let asked = 0;
  return (request) => resolveReply(replies[Math.min(asked++, later.length)] ?? first, request);
}

export const resolveReply = (reply: Reply, request: ModelRequest) =>
  typeof reply === "function" ? reply(request) : reply;
