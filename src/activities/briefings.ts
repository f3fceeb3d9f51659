// Looks up what the team has stored about a thread's assignment.
import { type AgentProfile, mayCall } from "../core/agents.js";
import type { Briefing } from "../core/briefing.js";
import type { TurnRef } from "../core/entries.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import { stepOf } from "../core/task-record.js";
import { paragraphs } from "../core/text.js";
import { helperFor } from "./helper.js";
import { memoryBriefing, seesUnreviewed } from "./memory.js";
import type { ModelCalls } from "./model-calls.js";

/** After a turn's calls, its check and the set-up. */
const POSITION = MAX_CALLS_PER_TURN + 2;
/** The brief is never compacted, so it must leave a small window room for work. */
const SHARE_OF_WINDOW = { memory: 0.04, knowledge: 0.12 };

export async function briefingOf(
  calls: ModelCalls,
  ref: TurnRef,
  agent: AgentProfile,
  signal: AbortSignal,
): Promise<Briefing> {
  const { dependencies, task } = calls;
  const within = (share: number) => ({
    prompt: task.spec.prompt,
    step: stepOf(task, ref.thread)?.title,
    maxTokens: Math.floor(calls.room("agent") * share),
  });
  const askHelper = helperFor(calls, { ...ref, position: POSITION });
  const parts = [
    await dependencies.knowledge.briefing(within(SHARE_OF_WINDOW.knowledge), {
      collections: agent.knowledge,
      askHelper,
      signal,
    }),
    await memoryBriefing(dependencies, within(SHARE_OF_WINDOW.memory), {
      canRecall: mayCall(agent, "recall"),
      seesUnreviewed: seesUnreviewed(task),
      owner: task.spec.owner,
    }),
  ];
  return {
    text: paragraphs(...parts.map(({ text }) => text)) || undefined,
    used: parts.flatMap(({ used }) => used),
    notices: parts.flatMap(({ notices = [] }) => notices),
  };
}
