// The tools of a thread: those that it may call, and those whose schemas its requests carry.

import { type AgentProfile, isAmong } from "../core/agents.js";
import { DIRECT_TOOLS } from "../core/direct-calls.js";
import { ROOT_THREAD, type ToolCall } from "../core/entries.js";
import type { RecordedCall } from "../core/evals.js";
import { NOT_RUN } from "../core/never-ran.js";
import type { Failed } from "../core/protocol.js";
import { agentNameOf, stepsBefore, type TaskRecord } from "../core/task-record.js";
import { estimateTokens } from "../core/tokens.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import { matchesWildcards } from "../core/wildcards.js";
import type { Policy } from "../network/policy.js";
import type { Roster } from "../settings/profiles.js";
import { catalogueOf, FIND_TOOLS } from "../tools/find-tools.js";
import { planningWith } from "../tools/planning.js";
import { terminateAfter, terminateWithOutput } from "../tools/terminate.js";
import type { Listing, Tool } from "../tools/tool.js";
import { type CheckedCall, definitionOf, Toolbox } from "../tools/toolbox.js";
import { owesOutput } from "./closing.js";
import type { Dependencies } from "./dependencies.js";
import { recordingsOf, withRecordings } from "./recorded.js";

const BEFORE_THE_PLAN = ["planning", "ask_human", "terminate"];
/** Up to these, the schemas of a user's servers go with every request, which spares the turn that finds them. */
const SERVER_SCHEMAS = { tokens: 5000, shareOfWindow: 0.1, tools: 40 };
/** In tokens: a window of up to about 10,000. */
const SMALL_ROOM = 8000;
const LOADED_SHARE_OF_WINDOW = 0.25;

export function lacksAgent(why: string): Failed {
  return { kind: "failure", failure: { kind: "refused", message: `${why} Put that right, then resume the task.` } };
}

export function mustPlanFirst({ spec, state }: TaskRecord, thread: string): boolean {
  return thread === ROOT_THREAD && (state.needsNewPlan === true || (spec.mode === "plan" && !state.plan));
}

/** Another agent has the tools that it was offered, whatever the profile lists. */
function agentOf(roster: Roster, task: TaskRecord, thread: string): AgentProfile | string {
  const agent = roster.find(agentNameOf(task, thread));
  if (typeof agent === "string" || !task.spec.isDirected) return agent;
  return { ...agent, tools: DIRECT_TOOLS, mcp: [], skills: [], knowledge: [] };
}

export async function offerTo(
  { tools, sources, profiles, journal }: Dependencies,
  task: TaskRecord,
  thread: string,
  signal: AbortSignal,
): Promise<Offer> {
  const roster = profiles.read();
  const agent = agentOf(roster, task, thread);
  const listings = typeof agent === "string" ? [] : sources.map((source) => source.list(task.id, signal, agent));
  return new Offer(task, thread, roster, tools, await Promise.all(listings), await recordingsOf(journal, task));
}

export class Offer {
  /** The thread's profile, or why it has none. */
  readonly agent: AgentProfile | string;
  readonly callable: Tool[];
  readonly instructions: string[];
  readonly notices: string[];
  private readonly toolbox: Toolbox;

  constructor(
    private readonly task: TaskRecord,
    private readonly thread: string,
    roster: Roster,
    builtIn: Tool[],
    listings: Listing[],
    recorded: RecordedCall[] = [],
  ) {
    this.agent = agentOf(roster, task, thread);
    const agent = typeof this.agent === "string" ? undefined : this.agent;
    const others = agent ? roster.offeredTo(agent) : [];
    // The built-in tools come last, so that no other can take the name of one.
    const tools = [...listings.flatMap(({ tools }) => tools), ...builtIn, ...ownForms(task, thread, others)];
    this.toolbox = new Toolbox(withRecordings(recorded, tools));
    const mayPlan = thread === ROOT_THREAD && task.spec.mode !== "direct";
    const all = this.toolbox.tools.map(({ name }) => name);
    // A person who asks for a plan gets one, from any agent.
    const patterns = [...(mustPlanFirst(task, thread) || task.state.plan ? ["planning"] : []), ...(agent?.tools ?? [])];
    const names = patterns.flatMap((pattern) => all.filter((name) => matchesWildcards(pattern, name)));
    this.callable = this.toolbox.named([...new Set(names)].filter((name) => mayPlan || name !== "planning"));
    this.instructions = listings.flatMap(({ instructions }) => instructions);
    this.notices = [
      ...roster.faults.map((fault) => `An agent's profile has a fault. ${fault}`),
      ...listings.flatMap(({ notices }) => notices),
    ];
  }

  get owesOutput(): boolean {
    return owesOutput(this.task, this.thread);
  }

  check(call: ToolCall): CheckedCall {
    if (typeof this.agent === "string") return { fault: `${NOT_RUN}. ${this.agent}` };
    return this.toolbox.check(
      call,
      mustPlanFirst(this.task, this.thread) ? BEFORE_THE_PLAN : this.callable.map(({ name }) => name),
    );
  }

  /** They change only when the thread loads a tool or a server changes, because a change empties the provider's cache. */
  definitions(room: number, { isClosed, allowed }: Pick<Policy, "isClosed" | "allowed">): ToolDefinition[] {
    const isUseless = ({ needs, lacksServer, isRecorded }: Tool) =>
      !isRecorded &&
      (lacksServer || (isClosed && (needs === "internet" || (needs === "host" && allowed.length === 0))));
    const usable = this.callable.filter((tool) => !isUseless(tool));
    const served = this.callable.filter(({ group }) => group !== undefined);
    const areFew =
      served.length <= SERVER_SCHEMAS.tools &&
      tokensOf(served) <= Math.min(SERVER_SCHEMAS.tokens, room * SERVER_SCHEMAS.shareOfWindow);
    const preload = [
      ...(typeof this.agent === "string" ? [] : this.agent.preload),
      ...(mustPlanFirst(this.task, this.thread) ? BEFORE_THE_PLAN : []),
    ];
    const isOnDemand = ({ group, onDemand, isSecondary }: Tool) =>
      group === undefined ? onDemand || (isSecondary && room < SMALL_ROOM) : !areFew;
    const waiting = usable.filter((tool) => isOnDemand(tool) && !isAmong(preload, tool.name));
    const loaded = this.toolbox
      .named(this.task.state.loaded?.[this.thread] ?? [])
      .filter((tool) => waiting.includes(tool));
    while (loaded.length > 1 && tokensOf(loaded) > room * LOADED_SHARE_OF_WINDOW) loaded.shift();
    return [...usable.filter((tool) => !waiting.includes(tool)), ...loaded].flatMap((tool) => {
      const definition = definitionOf(tool);
      if (tool.name !== FIND_TOOLS) return definition;
      return waiting.length > 0
        ? { ...definition, description: `${definition.description}\n${catalogueOf(waiting)}` }
        : [];
    });
  }
}

const tokensOf = (tools: Tool[]) => estimateTokens(JSON.stringify(tools.map(definitionOf)));

/** The tools that take a form of their own in this thread. */
function ownForms(task: TaskRecord, thread: string, otherAgents: AgentProfile[]): Tool[] {
  const { outputSchema } = task.spec;
  if (thread === ROOT_THREAD)
    return [
      planningWith(otherAgents),
      ...(outputSchema ? [terminateWithOutput(outputSchema, task.state.hasGivenOutput)] : []),
    ];
  const earlier = stepsBefore(task, thread);
  return earlier.length > 0 ? [terminateAfter(earlier)] : [];
}
