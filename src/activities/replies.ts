// Storing a model's reply, and telling the workflow what is in it.
import { sha256 } from "../computer/hash.js";
import {
  callKey,
  claimIn,
  type Entry,
  NOTE,
  ofKind,
  type Reply,
  type ToolCall,
  type TurnRef,
} from "../core/entries.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import type { Thought } from "../core/protocol.js";
import { stepOf } from "../core/task-record.js";
import { oneLine } from "../core/text.js";
import { numberOf, type Window } from "../model/transcript.js";
import type { TaskChange } from "../store/task-change.js";
import { summarize } from "../tools/toolbox.js";
import { shorten } from "./claims.js";
import { isLastWord } from "./closing.js";
import type { Offer } from "./offer.js";

const CUT_OFF =
  "Your reply was cut off at the output limit. Give a shorter one, and write long content to a file in parts.";
const TOO_MANY_CALLS = `Only the first ${MAX_CALLS_PER_TURN} calls of your last reply were run.`;

/** What a request was made from. */
export interface Asked {
  window: Window;
  inputs: Entry[];
  inboxSeen: number;
  offer: Offer;
}

/** Stores the reply with what it read. If another attempt was first, gives that one's. */
export async function storeReply(
  change: TaskChange,
  ref: TurnRef,
  { window, inputs, inboxSeen, offer }: Asked,
  reply: Reply,
): Promise<Thought> {
  const { thread, turn } = ref;
  const calls = withOwnIds(reply.calls, ref, window);
  const entry: Entry = { turn, kind: "reply", position: 0, body: { ...reply, calls, inboxSeen } };
  if (!(await change.append(thread, entry))) return thoughtOf(offer, await change.turn(ref));
  for (const each of [...inputs, ...notesAfter(reply, turn)]) await change.append(thread, each);
  const used = change.addUsed(ofKind(inputs, "brief")[0]?.body.used ?? []);
  if (used.length > 0) change.notice(thread, `Using: ${used.map(({ title }) => oneLine(title, 100)).join("; ")}`);

  const thought = thoughtOf(
    offer,
    change.asStored([...window.turns.filter((each) => numberOf(each) === turn).flat(), entry]),
  );
  const step = stepOf(change.task, thread)?.id;
  const { text, reasoning } = reply;
  if (text || reasoning) change.emit({ type: "message", step, data: { role: "assistant", text, reasoning } });
  announceCalls(change, ref, calls, thought);
  return thought;
}

export function announceCalls(change: TaskChange, ref: TurnRef, calls: ToolCall[], thought: Thought): void {
  const step = stepOf(change.task, ref.thread)?.id;
  for (const [position, { name, arguments: args }] of calls.entries()) {
    const summary = thought.calls[position]?.summary ?? name;
    change.emit({
      type: "tool_call",
      step,
      data: { id: callKey({ ...ref, position }), name, arguments: args, summary },
    });
  }
}

export function thoughtOf(offer: Offer, turn: Entry[]): Thought {
  const reply = ofKind(turn, "reply")[0]?.body;
  if (!reply) throw new Error("The turn has no reply.");
  const claim = reply.calls.length === 0 ? claimIn(turn) : undefined;
  const calls = reply.calls.map((call, position) => {
    const checked = offer.check(call);
    const readOnly = "fault" in checked || checked.tool.effect(checked.args) === "read";
    return { position, summary: summarize(call, checked), readOnly };
  });
  const heard = ofKind(turn, "message").length > 0 || undefined;
  const mayHaveLastWord = (offer.owesOutput && !isLastWord(turn)) || undefined;
  return { kind: "reply", calls, claim: claim && shorten(claim), heard, mayHaveLastWord, inboxSeen: reply.inboxSeen };
}

function notesAfter({ calls, cut }: Reply, turn: number): Entry[] {
  const text = calls.length > MAX_CALLS_PER_TURN ? TOO_MANY_CALLS : cut && calls.length === 0 && CUT_OFF;
  return text ? [{ turn: turn + 1, kind: "note", position: NOTE.aboutReply, body: { text } }] : [];
}

/** Keeps the provider's id where every provider would take it back. Nine letters and digits suit them all. */
function withOwnIds(calls: ToolCall[], ref: TurnRef, { turns }: Window): ToolCall[] {
  const used = new Set(turns.flatMap((turn) => ofKind(turn, "reply")[0]?.body.calls.map(({ id }) => id) ?? []));
  return calls.slice(0, MAX_CALLS_PER_TURN).map((call, position) => {
    const isFit = /^[\w-]{1,40}$/.test(call.id) && !used.has(call.id);
    const id = isFit ? call.id : sha256(callKey({ ...ref, position })).slice(0, 9);
    used.add(id);
    return { ...call, id };
  });
}
