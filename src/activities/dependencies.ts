import type { Boxes } from "../computer/boxes.js";
import type { TaskFiles } from "../computer/task-files.js";
import type { Rules } from "../core/approval-rules.js";
import type { Limits } from "../core/limits.js";
import type { SharedFiles } from "../files/shared-files.js";
import type { Knowledge } from "../knowledge/knowledge.js";
import type { Models } from "../model/models.js";
import type { NetworkSettings } from "../settings/network.js";
import type { Profiles } from "../settings/profiles.js";
import type { Journal } from "../store/journal.js";
import type { Telemetry } from "../telemetry/telemetry.js";
import type { Tool, ToolSource } from "../tools/tool.js";
import type { Windows } from "./windows.js";

export interface Dependencies {
  journal: Journal;
  knowledge: Knowledge;
  profiles: Profiles;
  models: Models;
  windows: Windows;
  tools: Tool[];
  sources: ToolSource[];
  rules: Rules;
  network: NetworkSettings;
  boxes: Boxes;
  limits: Limits;
  telemetry: Telemetry;
  hostId: string;
  machine(taskId: string): TaskFiles;
  /** Absent on a single machine. */
  sharedFiles?: SharedFiles;
}

/** The running attempt of an activity. */
export interface Attempt {
  /** The same for every attempt of one activity, and for no other. */
  key: string;
  /** Higher for each later attempt. */
  number: number;
  /** Moves on past a wait for a person. */
  startedAt: number;
  signal: AbortSignal;
  /** The workflow asked for the cancel. Temporal also cancels on shutdown and after a time-out. */
  isCancelled(): boolean;
  /** That of the task's placement. */
  epoch: number;
  /** For the moment before a command or a request: throws if the task has moved to another host. */
  confirm(): Promise<void>;
}
