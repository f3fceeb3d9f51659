// What a thread is told of the memories unasked, and what its tools can do with them.
import type { Briefing, BriefingRequest } from "../core/briefing.js";
import { type CallRef, callKey } from "../core/entries.js";
import { type Memory, usedOf } from "../core/memory.js";
import { relevantTo } from "../core/memory-match.js";
import { subjectsIn } from "../core/memory-subjects.js";
import type { TaskRecord } from "../core/task-record.js";
import { count, paragraphs } from "../core/text.js";
import { estimateTokens } from "../core/tokens.js";
import { Memories } from "../store/memories.js";
import { propose } from "../store/memory-proposals.js";
import type { MemoryAccess } from "../tools/memory-access.js";
import type { Dependencies } from "./dependencies.js";

const MAX_TOKENS = 2000;
const MAX_MATCHES = 8;
const HEADING = "The team has accepted these lessons. Follow those that apply, unless the request says otherwise:";

/** A proposal may be the very note that became a case's rubric. */
export const seesUnreviewed = ({ spec }: TaskRecord) => !spec.trial;

export async function memoryBriefing(
  { journal }: Pick<Dependencies, "journal">,
  { prompt, step, maxTokens }: BriefingRequest,
  reader: { canRecall: boolean; seesUnreviewed: boolean; owner?: string },
): Promise<Briefing> {
  const memories = new Memories(journal.access, { owner: reader.owner });
  const request = paragraphs(step, prompt);
  // Apart, so that no flood of unreviewed notes can push an accepted one out.
  const matching = async (accepted: boolean) =>
    relevantTo(request, (await memories.list({ q: request, accepted, always: false })).memories);
  const standing = (await memories.list({ always: true })).memories.toReversed();
  const [accepted, unreviewed] = [await matching(true), reader.seesUnreviewed ? await matching(false) : []];

  const shown: Memory[] = [];
  let left = Math.min(maxTokens, MAX_TOKENS) - estimateTokens(HEADING);
  for (const memory of [...standing, ...accepted.slice(0, MAX_MATCHES)]) {
    const tokens = estimateTokens(lineOf(memory));
    if (tokens > left) continue;
    left -= tokens;
    shown.push(memory);
  }
  const others = unreviewed.length + accepted.filter((memory) => !shown.includes(memory)).length;
  const leftOut = standing.filter((memory) => !shown.includes(memory)).map(({ id }) => id);
  const text = paragraphs(
    shown.length > 0 && [HEADING, ...shown.map(lineOf)].join("\n"),
    reader.canRecall &&
      others > 0 &&
      `Earlier tasks left ${count(others, "note")} that may bear on this. To read, call recall.`,
  );
  return {
    text: text || undefined,
    used: shown.map(usedOf),
    notices:
      leftOut.length > 0 ? [`These memories apply always, but there was no room for them: ${leftOut.join(", ")}.`] : [],
  };
}

function lineOf({ text, about }: Memory): string {
  return `- ${about.length > 0 ? `[${about.join(", ")}] ` : ""}${text.replaceAll("\n", "\n  ")}`;
}

export function memoryFor({ journal }: Pick<Dependencies, "journal">, task: TaskRecord, call: CallRef): MemoryAccess {
  return {
    async remember(text, given) {
      const about = given?.length ? given : subjectsIn([text], task.spec.labels);
      const { result } = await journal.change(task.id, (change) =>
        change.once(`remember/${callKey(call)}`, () =>
          propose(change, { text, about, origin: "remembered" }, call.thread),
        ),
      );
      return result;
    },
    async recall(q, limit) {
      const accepted = seesUnreviewed(task) ? undefined : true;
      return (await new Memories(journal.access, { owner: task.spec.owner }).list({ q, limit, accepted })).memories;
    },
  };
}
