// The tools of a thread: those that it may call, and those whose schemas its requests carry.

import type { AgentProfile } from "../core/agents.js";
import { ROOT_THREAD, type ToolCall } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { stepOf, type TaskRecord } from "../core/task-record.js";
import { estimateTokens } from "../core/tokens.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import { matchesWildcards } from "../core/wildcards.js";
import type { Roster } from "../settings/profiles.js";
import { catalogueOf, FIND_TOOLS } from "../tools/find-tools.js";
import { terminateWithOutput } from "../tools/terminate.js";
import type { Listing, Tool } from "../tools/tool.js";
import { type CheckedCall, definitionOf, Toolbox } from "../tools/toolbox.js";
import type { Dependencies } from "./dependencies.js";
import { withRecordings } from "./recorded.js";

const BEFORE_THE_PLAN = ["planning", "ask_human", "terminate"];
/** Up to these, the schemas of a user's servers go with every request, which spares the turn that finds them. */
const SERVER_SCHEMAS = { tokens: 5000, shareOfWindow: 0.1, tools: 40 };
const LOADED_SHARE_OF_WINDOW = 0.25;

/** The thread's profile, or why it has none. */
export function agentOf(roster: Roster, task: TaskRecord, thread: string): AgentProfile | string {
  const found = roster.find(stepOf(task, thread)?.agent ?? task.spec.agent);
  const prompt = task.spec.trial?.prompt;
  return typeof found === "string" || prompt === undefined ? found : { ...found, prompt };
}

export function mustPlanFirst({ spec, state }: TaskRecord, thread: string): boolean {
  return thread === ROOT_THREAD && (state.needsNewPlan === true || (spec.mode === "plan" && !state.plan));
}

export async function offerTo(
  { tools, sources, profiles }: Dependencies,
  task: TaskRecord,
  thread: string,
  signal: AbortSignal,
): Promise<Offer> {
  const agent = agentOf(profiles.read(), task, thread);
  if (typeof agent === "string") throw new Refusal("conflict", agent);
  const listings = await Promise.all(sources.map((source) => source.list(task.id, signal, agent)));
  return new Offer(task, thread, agent, tools, listings);
}

export class Offer {
  readonly callable: Tool[];
  readonly instructions: string[];
  readonly notices: string[];
  private readonly toolbox: Toolbox;

  constructor(
    private readonly task: TaskRecord,
    private readonly thread: string,
    readonly agent: AgentProfile,
    builtIn: Tool[],
    listings: Listing[],
  ) {
    const { outputSchema } = task.spec;
    const withOutput = outputSchema && thread === ROOT_THREAD ? [terminateWithOutput(outputSchema)] : [];
    // The built-in tools come last, so that no other can take the name of one.
    this.toolbox = new Toolbox(
      withRecordings(task, [...listings.flatMap(({ tools }) => tools), ...builtIn, ...withOutput]),
    );
    const mayPlan = thread === ROOT_THREAD && task.spec.mode !== "direct";
    const all = this.toolbox.tools.map(({ name }) => name);
    const names = agent.tools.flatMap((pattern) => all.filter((name) => matchesWildcards(pattern, name)));
    this.callable = this.toolbox.named([...new Set(names)].filter((name) => mayPlan || name !== "planning"));
    this.instructions = listings.flatMap(({ instructions }) => instructions);
    this.notices = listings.flatMap(({ notices }) => notices);
  }

  check(call: ToolCall): CheckedCall {
    return this.toolbox.check(
      call,
      mustPlanFirst(this.task, this.thread) ? BEFORE_THE_PLAN : this.callable.map(({ name }) => name),
    );
  }

  /** They change only when the thread loads a tool or a server changes, because a change empties the provider's cache. */
  definitions(room: number): ToolDefinition[] {
    const served = this.callable.filter(({ group }) => group !== undefined);
    const areFew =
      served.length <= SERVER_SCHEMAS.tools &&
      tokensOf(served) <= Math.min(SERVER_SCHEMAS.tokens, room * SERVER_SCHEMAS.shareOfWindow);
    const waiting = this.callable.filter((tool) => (tool.group === undefined ? tool.onDemand : !areFew));
    const loaded = this.toolbox
      .named(this.task.state.loaded?.[this.thread] ?? [])
      .filter((tool) => waiting.includes(tool));
    while (loaded.length > 1 && tokensOf(loaded) > room * LOADED_SHARE_OF_WINDOW) loaded.shift();
    return [...this.callable.filter((tool) => !waiting.includes(tool)), ...loaded].flatMap((tool) => {
      const definition = definitionOf(tool);
      if (tool.name !== FIND_TOOLS) return definition;
      return waiting.length > 0
        ? { ...definition, description: `${definition.description}\n${catalogueOf(waiting)}` }
        : [];
    });
  }
}

const tokensOf = (tools: Tool[]) => estimateTokens(JSON.stringify(tools.map(definitionOf)));
