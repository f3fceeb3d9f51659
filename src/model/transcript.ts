// A thread's entries as a conversation. It is well formed whatever they are: every call is followed by its result,
// and what people or Tenax said meanwhile comes after the last of those.
import { type Entry, ofKind, type ToolCall } from "../core/entries.js";
import { clipMiddle, paragraphs } from "../core/text.js";
import type { Message } from "./model.js";
import { tokensOfMessages } from "./size.js";

export const NO_RESULT =
  "This call was interrupted, and its outcome is unknown. Check what it did before you repeat it.";

/** The entries of one turn. It is never empty. */
export type Turn = Entry[];

/** The part of a thread that the model still sees. */
export interface Window {
  brief?: Entry<"brief">;
  compaction?: Entry<"compaction">;
  turns: Turn[];
}

export interface Passage {
  messages: Message[];
  tokens: number;
}

export const numberOf = (turn: Turn): number => turn[0]?.turn ?? 0;

export function byTurn(entries: Entry[]): Turn[] {
  const turns = new Map<number, Turn>();
  for (const entry of entries) if (!turns.get(entry.turn)?.push(entry)) turns.set(entry.turn, [entry]);
  return [...turns.values()];
}

/** The window after more entries, which belong to its last turn or to later ones. */
export function extend(window: Window, entries: Entry[]): Window {
  const compaction = ofKind(entries, "compaction").at(-1) ?? window.compaction;
  const reopened = window.turns.filter((turn) => numberOf(turn) === entries[0]?.turn);
  const turns = [
    ...window.turns.slice(0, window.turns.length - reopened.length),
    ...byTurn([...reopened.flat(), ...entries]),
  ];
  return {
    brief: window.brief ?? ofKind(entries, "brief")[0],
    compaction,
    turns: turns.filter((turn) => numberOf(turn) >= (compaction?.body.keepFrom ?? 0)),
  };
}

/** What opens every request: the assignment, and what stands for the turns that were dropped. */
export function openingOf({ brief, compaction }: Omit<Window, "turns">): Passage {
  const text = paragraphs(brief?.body.text, compaction?.body.text);
  const messages: Message[] = [{ role: "user", text, images: brief?.body.images }];
  return { messages, tokens: tokensOfMessages(messages) };
}

export function conversationOf(window: Window): Passage {
  const { compaction, turns } = window;
  let { messages, tokens } = openingOf(window);
  const echoesFrom = turns.findLastIndex((turn) => ofKind(turn, "reply")[0]?.body.forgetsEchoes);
  for (const [index, turn] of turns.entries()) {
    const clip = compaction && numberOf(turn) <= compaction.turn ? compaction.body.clip : undefined;
    const passage = passageOf(turn, clip, numberOf(turn) === compaction?.turn);
    tokens += passage.tokens;
    for (const message of passage.messages) {
      append(messages, message.role === "assistant" && index < echoesFrom ? { ...message, echo: undefined } : message);
    }
  }
  return { messages, tokens };
}

/** Some chat templates refuse two user messages in a row. */
function append(messages: Message[], message: Message): void {
  const last = messages.at(-1);
  if (last?.role !== "user" || message.role !== "user") messages.push(message);
  else
    messages[messages.length - 1] = {
      role: "user",
      text: paragraphs(last.text, message.text),
      images: last.images ?? message.images,
    };
}

const unclipped = new WeakMap<Turn, Passage>();

/** With `clip`, each text is cut to that many characters. `onlyInputs` spares what came after the cut was decided. */
export function passageOf(turn: Turn, clip?: number, onlyInputs = false): Passage {
  const known = clip === undefined && unclipped.get(turn);
  if (known) return known;
  const inputs = [...ofKind(turn, "note"), ...ofKind(turn, "message")].map(
    ({ body }): Message => ({ role: "user", text: clipMiddle(body.text, clip ?? Number.POSITIVE_INFINITY) }),
  );
  const messages = [...inputs, ...exchangeOf(turn, onlyInputs ? undefined : clip)];
  const passage = { messages, tokens: tokensOfMessages(messages) };
  if (clip === undefined) unclipped.set(turn, passage);
  return passage;
}

function exchangeOf(turn: Turn, clip = Number.POSITIVE_INFINITY): Message[] {
  const reply = ofKind(turn, "reply")[0]?.body;
  if (!reply) return [];
  const isClipped = Number.isFinite(clip);
  const resultAt = (position: number) => ofKind(turn, "result").find((result) => result.position === position)?.body;
  const { text, calls, reasoning, echo } = reply;
  const messages: Message[] = [
    isClipped
      ? { role: "assistant", text: clipMiddle(text, clip), calls: calls.map((call) => clipCall(call, clip)) }
      : { role: "assistant", text, calls, reasoning, echo },
    ...calls.map(({ id }, position): Message => {
      const { text: said = NO_RESULT, isError = true } = resultAt(position) ?? {};
      return { role: "tool", callId: id, text: clipMiddle(said, clip), isError };
    }),
  ];
  // Providers take no image in a result, and no user message between two results.
  const shown = calls.flatMap(({ id }, position) => (resultAt(position)?.images ?? []).map((image) => ({ id, image })));
  const labels = shown.map(({ id, image }, index) => `Image ${index + 1}, from call ${id}: ${image.name}`).join("\n");
  if (labels && isClipped)
    messages.push({ role: "user", text: `${labels}\n[Left out for lack of room. View one at a time.]` });
  else if (labels) messages.push({ role: "user", text: labels, images: shown.map(({ image }) => image) });
  for (const { body } of ofKind(turn, "verdict").filter((verdict) => !verdict.body.passed)) {
    const reason = clipMiddle(body.reason, clip);
    // Told that it has failed, a small model gives up on an answer that only lacks its form.
    const text = body.lacksOutput
      ? `${reason} If your answer stands, the status is success.`
      : `Your claim of success failed verification. ${reason}\n\nPut that right and finish again, or call terminate with status failure.`;
    messages.push({ role: "user", text });
  }
  return messages;
}

function clipCall(call: ToolCall, clip: number): ToolCall {
  const clipText = (_key: string, value: unknown) => (typeof value === "string" ? clipMiddle(value, clip) : value);
  return { ...call, arguments: JSON.parse(JSON.stringify(call.arguments, clipText)) };
}

/** A turn as lines of text, for a model that only reads about it. */
export function describeTurn(turn: Turn, clip: number): string[] {
  return passageOf(turn, clip).messages.map((message) => {
    if (message.role !== "assistant") return `${message.role === "user" ? "User" : "Result"}: ${message.text}`;
    const calls = message.calls.map(({ name, arguments: args }) => `Call: ${name} ${JSON.stringify(args)}`);
    return [`[Turn ${numberOf(turn)}]`, message.text && `Agent: ${message.text}`, ...calls].filter(Boolean).join("\n");
  });
}
