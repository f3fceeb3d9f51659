import type { Briefing } from "../core/briefing.js";
import { type Entry, NOTE, ofKind, ROOT_THREAD, type TurnRef } from "../core/entries.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Window } from "../model/transcript.js";
import type { Journal } from "../store/journal.js";
import { briefOf } from "./briefs.js";
import { tell } from "./notices.js";

const GO_ON = "The user asked you to go on. What stopped you may have been put right, so try again.";

/** What the thread has not yet been told. */
export async function newInputs(
  journal: Journal,
  task: TaskRecord,
  ref: TurnRef,
  window: Window,
  lookUp: () => Promise<Briefing>,
): Promise<Entry[]> {
  const { thread, turn } = ref;
  const inWindow = ofKind(window.turns.findLast((each) => ofKind(each, "reply").length > 0) ?? [], "reply")[0];
  const lastReply = (inWindow ?? (window.compaction && (await journal.lastEntry(ref, "reply"))))?.body;
  if (lastReply?.inboxSeen === task.inboxLast) return [];

  const messages = await journal.messagesAfter(task.id, lastReply?.inboxSeen ?? 0);
  const inputs = messages.map(({ seq, text }): Entry => ({ turn, kind: "message", position: seq, body: { text } }));
  if (!lastReply) {
    const { text, used, notices = [] } = await lookUp();
    await tell(journal, task, thread, notices);
    const body = {
      text: await briefOf(journal, task, thread, text),
      used: used.length > 0 ? used : undefined,
      images: thread === ROOT_THREAD ? task.spec.images : undefined,
    };
    return [{ turn, kind: "brief", position: 0, body }, ...inputs];
  }
  const isResumed = inputs.length === 0 && (await journal.wasResumedAfter(task.id, lastReply.inboxSeen));
  return isResumed ? [{ turn, kind: "note", position: NOTE.goOn, body: { text: GO_ON } }] : inputs;
}
