// A tool that a user writes. These shapes are public, and stay as they are.
import type { ZodType } from "zod";
import type { JsonObject } from "./json.js";

export const REPLAY_RULES = ["safe", "attach", "once"] as const;

/** Paths are relative to the task's workspace. One that leads out of it, even by a link, is refused. */
export interface WorkspaceFiles {
  read(path: string): Promise<Uint8Array>;
  readText(path: string): Promise<string>;
  /** Replaces the file in one step, and makes the folders that lead to it. */
  write(path: string, content: string | Uint8Array): Promise<void>;
  /** The files below a folder, without hidden ones. */
  list(folder?: string): Promise<{ path: string; size: number }[]>;
}

export interface OwnToolContext {
  taskId: string;
  /** The same for every run of this call, and for no other call. */
  idempotencyKey: string;
  /** An earlier run of this `attach` call was cut off, and may have had its effect. */
  isRepeat: boolean;
  /** Fires when the task is cancelled or the worker stops. */
  signal: AbortSignal;
  files: WorkspaceFiles;
  /** Shows a line to whoever watches the task. It is not stored, and the model does not see it. */
  progress(line: string): void;
}

export interface OwnTool<Args = unknown> {
  name: string;
  /** For the model: what the tool does, and when to use it. */
  description: string;
  /** The arguments: a Zod object, or the JSON Schema of an object. */
  schema: ZodType<Args> | ({ type: "object" } & JsonObject);
  /**
   * What follows a crash in the middle of a call.
   * - `safe`: the tool only reads, so it runs again.
   * - `attach`: it runs again with the same `idempotencyKey`, by which it finds what its first run did.
   * - `once`: it does not run again, and the model is told that the outcome is unknown.
   */
  replay: (typeof REPLAY_RULES)[number];
  /** Each call waits for a person's yes, unless an approval rule allows it. */
  needsApproval?: boolean;
  /** The model is shown only its name and first sentence, until it asks for more. */
  onDemand?: boolean;
  /** The model is given a string as it is, any other value as JSON, and the message of what is thrown. */
  run(args: Args, context: OwnToolContext): unknown;
}
