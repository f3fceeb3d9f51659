// What the rest of Tenax knows of a model.
import type { Echo, Reply, ToolCall } from "../core/entries.js";
import type { ImageRef } from "../core/images.js";
import type { ModelFailure } from "../core/model-failure.js";
import type { Role } from "../core/roles.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import type { Charge } from "../core/usage.js";
import type { Work } from "../core/work.js";
import type { ModelSettings } from "../settings/models.js";

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  reasoning?: string;
  echo?: Echo;
}

export type Message<Image = ImageRef> =
  | { role: "user"; text: string; images?: Image[] }
  | AssistantMessage
  | { role: "tool"; callId: string; text: string; isError?: boolean };

export interface ImageSource {
  base64(image: ImageRef): Promise<string>;
  /** In words, for a model that cannot see. Nothing if no model can. */
  describe(image: ImageRef): Promise<string | undefined>;
}

export interface ModelRequest {
  role: Role;
  /** The model that the task named. */
  model?: string;
  /** The models that the agent's profile gives to roles. */
  profile?: Partial<Record<Role, string>>;
  system: string;
  messages: Message[];
  tools: ToolDefinition[];
  /** The reply must be a call. Anthropic and Bedrock are not told, since their models cannot think when it is forced. */
  mustCall?: boolean;
  /** The request's size by `estimateTokens`, where the caller knows it already. */
  tokens?: number;
  images?: ImageSource;
  /** Who asks, for a gateway that attributes cost. */
  origin: { taskId: string; stepId?: string; work?: Work };
  signal: AbortSignal;
  /** Awaited before each try. If it throws, `signal` must have fired. */
  beforeSend?(): Promise<void>;
  /** Text with a new `attempt` replaces what came before it. */
  onDelta?(kind: "text" | "reasoning", text: string, attempt: number): void;
}

/** What came of a request, with what it cost on the way and what the user should be told. */
export type Completion = { charges: Charge[]; notices: string[] } & ({ reply: Reply } | { failure: ModelFailure });

/** A request as it goes to one model. */
export interface ModelCall {
  model: ModelSettings;
  request: ModelRequest;
}

export type WatchModel = (call: ModelCall, complete: () => Promise<Completion>) => Promise<Completion>;
