// Evaluations: cases, run as tasks in one or more variants, and what came of each try.
import type { Budget } from "./budget.js";
import type { JsonObject } from "./json.js";
import type { EndStatus, NewTask } from "./task.js";

type Files = NonNullable<NewTask["files"]>;

/** The result that a real task's call had. A trial that makes the same call gets it, and reaches nothing outside. */
export interface RecordedCall {
  tool: string;
  arguments: JsonObject;
  result: string;
  isError?: boolean;
  /** The addresses of the pages that the call read, besides its `url`: after a redirect or a click. */
  opened?: string[];
  /** What the call put in the workspace, such as a download. */
  files?: Files;
  /** With `parameters`, what the model is shown of an MCP tool whose server is not there. One call of a tool has them. */
  description?: string;
  parameters?: JsonObject;
}

/** All that is given must hold. The agent sees none of it. */
export interface Expectations {
  /** Default: completed. */
  status?: EndStatus[];
  /** Must exit 0 in the workspace. The answer is in the file $TENAX_ANSWER. */
  command?: string;
  /** Put in the workspace after the task has ended, over what is there: hidden tests. */
  files?: Files;
  answer?: { contains?: string[]; lacks?: string[]; matches?: string };
  /** Task.output has all of this, and may have more keys. */
  output?: unknown;
  /** Names, in which `*` stands for any text. */
  tools?: { used?: string[]; notUsed?: string[] };
  /** A rubric for the `verify` role's model. */
  judge?: string;
}

export interface EvalCase
  extends Pick<
    NewTask,
    "prompt" | "agent" | "mode" | "check" | "setup" | "outputSchema" | "files" | "network" | "repo"
  > {
  name: string;
  tags?: string[];
  budget?: Partial<Budget>;
  /** Served to the task over HTTP, and not in its workspace. `{{site}}` in the prompt is the address. */
  site?: Files;
  /** For the agent's questions, in order. */
  answers?: string[];
  recorded?: RecordedCall[];
  /** In base64: a recording of a Flink's replies, which the Flink tools read in place of a cluster. */
  flink?: string;
  expect: Expectations;
}

/** One way to run the cases. What it leaves out is as the case or the settings have it. */
export interface Variant {
  name: string;
  model?: string;
  agent?: string;
  /** In place of the profile's prompt. */
  prompt?: string;
  /** With false, a claim of success is taken on trust. */
  verify?: boolean;
}

export interface NewEvaluation {
  name: string;
  cases: EvalCase[];
  /** Default: one, named "default". */
  variants?: Variant[];
  /** Default: 1. */
  repeats?: number;
  /** Trials at once. Default: 4. */
  parallel?: number;
  /** Cases of the suite that could not be read, each with its file and line. They are only kept, for reports. */
  faults?: string[];
}

/** One try of one case in one variant. */
export interface Trial {
  case: string;
  variant: string;
  /** From 1. */
  repeat: number;
  /** `error`: it could not be run or graded, through no fault of the agent's. It counts in no rate. */
  state: "not_started" | "running" | "passed" | "failed" | "error" | "cancelled";
  taskId?: string;
  /** How its task ended. */
  status?: EndStatus;
  /** Each expectation that did not hold, or the error. */
  faults: string[];
  usage?: { turns: number; inputTokens: number; outputTokens: number; usd?: number; seconds: number };
}

export interface Evaluation extends Pick<NewEvaluation, "faults"> {
  id: string;
  name: string;
  status: "running" | "completed" | "cancelled";
  createdAt: string;
  endedAt?: string;
  cases: Pick<EvalCase, "name" | "tags">[];
  variants: Variant[];
  repeats: number;
  trials: Trial[];
}

/** What makes a task a trial. It leaves nothing in the team's memory. */
export interface TrialSpec extends Pick<Variant, "prompt" | "verify"> {
  evaluation: string;
  /** Where its case's site is on the loopback. It is taken out when the trial ends. */
  sitePort?: number;
  /** The position of its case, if that has recordings. They stay there, since every read of the task would parse them. */
  recordedIn?: number;
  /** The same, if it has a recording of Flink. */
  flinkIn?: number;
}
