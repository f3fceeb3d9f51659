import type { z } from "zod";
import type { Boxes } from "../computer/boxes.js";
import type { TaskFiles } from "../computer/task-files.js";
import type { AgentProfile } from "../core/agents.js";
import type { CallRef, Claim, Entry } from "../core/entries.js";
import type { Shown } from "../core/events.js";
import type { Image } from "../core/images.js";
import type { JsonObject } from "../core/json.js";
import type { PlanDraft } from "../core/plan-draft.js";
import type { Used } from "../core/task.js";
import type { Egress } from "../network/egress.js";
import type { MemoryAccess } from "./memory-access.js";

export interface ToolContext {
  call: CallRef;
  machine: TaskFiles;
  boxes: Boxes;
  /** The Docker image that the task asked for. */
  image?: string;
  /** The way to hosts that the model chose, under the task's rules. */
  egress: Egress;
  /** The tools that this thread may call. */
  callable: Tool[];
  /** Fires on a cancel, and also when this attempt is merely given up for another. */
  signal: AbortSignal;
  /** Whether `signal` fired because the work itself is to stop. Otherwise leave it running. */
  isCancelled(): boolean;
  /** Throws if the task has moved to another host, as it may have while this one was frozen. */
  confirm?(): Promise<void>;
  /** An earlier attempt began this call, and was cut off. It is known only for calls that change something. */
  isRepeat: boolean;
  /** The machine restarted after this call first began, so that what the call left on disk may be incomplete. */
  rebooted: boolean;
  /** A person's answer, once the question that this call asked has one. */
  answer?: string;
  /** How long a result may be, for this task's model. */
  maxChars: number;
  /** The thread's own earlier entries. */
  history: { search(words: string[], limit: number): Promise<Entry[]>; turn(number: number): Promise<Entry[]> };
  memory: MemoryAccess;
  onOutput(text: string): void;
  /** Tells people something, once a task. */
  notice(text: string): Promise<void>;
  /** Asks while the call stays under way, and gives the answer. A question is withdrawn when its call ends. */
  askPerson(text: string, until?: AbortSignal): Promise<string>;
  /** One question to the `helper` model, where the settings name one. */
  askHelper?(system: string, text: string): Promise<string>;
  /** In a trial: what a Flink once answered. The tools read it in place of any that is configured. */
  flinkRecording?(): Promise<Uint8Array>;
  /** Shortens text to its head and tail, and keeps the whole in a file that it names. */
  fit(text: string, maxChars: number): Promise<string>;
}

export interface Observation extends Shown {
  text: string;
  isError?: boolean;
  claim?: Claim;
  images?: Image[];
  /** The pages that the call read, besides the one in its `url` argument. */
  opened?: string[];
  /** Tools whose schemas the thread's requests are to carry from now on. */
  loads?: string[];
  /** What the call showed of the team's knowledge, memory or skills. */
  used?: Used[];
  /** A call that only reads has left files in the workspace. */
  wroteFiles?: boolean;
  /** The call did nothing but wait, which is never a loop. */
  isWait?: boolean;
  slept?: number;
}

export type ToolResult = Observation | { question: string } | { draft: PlanDraft } | { sleepSeconds: number };

export interface Preview {
  /** Shown in place of the call's arguments. */
  details?: string;
  /** The whole of the change, as a unified diff. */
  diff?: string;
}

export interface Tool<Args = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Args>;
  /** The JSON Schema that the model is shown, where it is not made from `schema`. */
  parameters?: JsonObject;
  /** Its schema is sent only once the thread has found or called it. */
  onDemand?: boolean;
  /** It is on demand in a small window, where each schema costs room and distracts the model. */
  isSecondary?: boolean;
  /** Its schema is left out where the task reaches no `host` at all, or not the `internet`. */
  needs?: "host" | "internet";
  /** Its schema is left out, because the server that it needs is not configured. A call says so. */
  lacksServer?: boolean;
  /** The server that it comes from. Such tools are on demand when there are many. */
  group?: string;
  /** It waits for approval unless a rule allows it. */
  isDestructive?: boolean;
  /** After a crash: `safe` runs again, `attach` finds its first run, `once` is reported as unknown. */
  replay: "safe" | "attach" | "once";
  /**
   * `read` calls run at once. `edit` and `command` change the workspace, `remote` something outside, and `memory` the
   * team's notes. `control` steers the thread.
   */
  effect(args: Args): "read" | "edit" | "command" | "remote" | "memory" | "control";
  /** The argument that says most about a call. */
  headline(args: Args): string;
  /** What the pattern of an approval rule is held against, where that is not the headline. */
  subject?(args: Args): string;
  /** The call is answered from a trial's recordings and does nothing, so that no rule or approval applies. */
  isRecorded?(args: Args): boolean;
  /** Rewrites forms that models are known to send into the schema's own. */
  normalize?(args: JsonObject): JsonObject;
  /**
   * For an approval: what the call would change. It changes nothing. If it throws, or gives an observation, that is the
   * call's result, and nobody is asked.
   */
  preview?(args: Args, context: Pick<ToolContext, "call" | "machine" | "signal">): Promise<Preview | Observation>;
  /** What it throws becomes an observation. */
  run(args: Args, context: ToolContext): Promise<ToolResult>;
}

export interface Listing {
  tools: Tool[];
  /** Paragraphs for the system prompt. */
  instructions: string[];
  /** For people. A task is given each once. */
  notices: string[];
}

/** What a thread's profile lets it have. Default: all. */
export type Wanted = Pick<AgentProfile, "tools" | "mcp" | "skills" | "knowledge">;

/** Tools that come and go, or that keep something open for a task. */
export interface ToolSource {
  /** Called before every turn and every call, so it must be quick. It never throws for a server that is down. */
  list(taskId: string, signal: AbortSignal, wanted?: Wanted): Promise<Listing>;
  /** The task has ended. It may be reopened. */
  release(taskId: string): Promise<void>;
  close(): Promise<void>;
}

export function defineTool<Args>(tool: Tool<Args>): Tool {
  return tool;
}

/** Whether a thread may have to find or call it before its schema is sent. */
export const mayNeedLoading = ({ onDemand, isSecondary, group }: Tool): boolean =>
  Boolean(onDemand || isSecondary) || group !== undefined;
