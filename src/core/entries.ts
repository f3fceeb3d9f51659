// What a thread's journal holds. An entry's key is (task, thread, turn, kind, position), and the first writer wins.
import type { ImageRef } from "./images.js";
import type { JsonObject } from "./json.js";
import type { PlanDraft } from "./plan-draft.js";
import type { Resolution, Used, Verifier } from "./task.js";

export const ROOT_THREAD = "root";

export interface ThreadRef {
  taskId: string;
  thread: string;
}

export interface TurnRef extends ThreadRef {
  turn: number;
}

export interface CallRef extends TurnRef {
  position: number;
}

export interface ToolCall {
  /** The id on the wire. Providers repeat these, so nothing is keyed on it. */
  id: string;
  name: string;
  arguments: JsonObject;
  /** Set where the arguments were unusable. Such a call is answered with `text` and never run. */
  fault?: { kind: "cut" | "malformed"; text: string };
}

export interface Claim {
  status: "success" | "failure" | "blocked";
  answer?: string;
  files?: string[];
  output?: unknown;
  /** The id of the earlier step whose wrong result stopped this one. */
  causedBy?: string;
}

/** Opaque data that came with a reply, and goes back only to the model that made it. */
export interface Echo {
  origin: string;
  data: JsonObject;
}

export interface Reply {
  text: string;
  reasoning?: string;
  calls: ToolCall[];
  /** The text stopped at the output cap, so it is no answer. */
  cut?: boolean;
  echo?: Echo;
  /** The endpoint no longer took the echoes of earlier replies. */
  forgetsEchoes?: boolean;
}

export interface EntryBodies {
  /** The thread's assignment. */
  brief: { text: string; images?: ImageRef[]; used?: Used[] };
  /** Tenax's own words to the model. */
  note: { text: string };
  /** A person's words. Its position is its number in the inbox. */
  message: { text: string };
  reply: Reply & {
    /** The last inbox row that existed when the request was built. */
    inboxSeen: number;
  };
  /** A person's response to the question or approval of the call at this position. */
  resolution: Resolution;
  /** Written before any effect that is not safe to repeat. */
  started: { host: string; epoch: number; at: number };
  /** `text` stands for the turns before `keepFrom`. It is made of `summary`, the plan, and what the user `said`. */
  compaction: { keepFrom: number; clip?: number; summary: string; said: string; text: string };
  /** A valid `planning` call. Its result follows once the plan has run. */
  draft: PlanDraft;
  result: {
    text: string;
    isError: boolean;
    claim?: Claim;
    images?: ImageRef[];
    screenshot?: string;
    /** The addresses of the pages that the call read. */
    opened?: string[];
    /** The thread's own background job was running, so that the same result again is probably patience. */
    whileWaiting?: boolean;
    /** The call did nothing but wait, which is never a loop. */
    isWait?: boolean;
    /** The seconds that it slept. */
    slept?: number;
  };
  /** A reply of the `helper` model to a tool. */
  help: { text: string };
  /** One raw reply of the verifying model. */
  judgement: { text: string };
  verdict: { passed: boolean; reason: string; by?: Verifier; causedBy?: string; lacksOutput?: true };
}

export type EntryKind = keyof EntryBodies;
export type Entry<Kind extends EntryKind = EntryKind> = {
  [K in Kind]: { turn: number; kind: K; position: number; body: EntryBodies[K] };
}[Kind];

export function ofKind<K extends EntryKind>(entries: Entry[], kind: K): Entry<K>[] {
  return entries.filter((entry) => entry.kind === kind) as Entry<K>[];
}

/** Tenax's own id of a call, unique within its task. */
export function callKey({ thread, turn, position }: CallRef): string {
  return `${thread}-${turn}-${position}`;
}

const FOLLOW_UP_STRIDE = 1000;

/** The position of the `number`th thing that the call at `position` asks while it runs. */
export const followUp = (position: number, number: number) => position + number * FOLLOW_UP_STRIDE;
export const callPositionOf = (position: number) => position % FOLLOW_UP_STRIDE;

/** What the entries of one turn claim: by `terminate`, or by text with no call. */
export function claimIn(turn: Entry[]): Claim | undefined {
  const reply = ofKind(turn, "reply")[0]?.body;
  if (!reply) return undefined;
  if (reply.calls.length === 0) return reply.cut ? undefined : { status: "success", answer: reply.text };
  const claim = ofKind(turn, "result").findLast((result) => result.body.claim)?.body.claim;
  return claim && { ...claim, answer: claim.answer || reply.text || undefined };
}

/** The positions of the notes that one turn can have. */
export const NOTE = { aboutReply: 0, nudge: 1, report: 2, goOn: 3, lastWord: 4 } as const;
