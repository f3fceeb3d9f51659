// An evaluation and its trials as the journal holds them.
import type { CallRef } from "./entries.js";
import type { Evaluation, Trial, Variant } from "./evals.js";

export const GRADING_WORKFLOW = "grading";

/** What an expectation's command goes by among its task's jobs. */
export const gradingCallOf = (taskId: string): CallRef => ({ taskId, thread: "grading", turn: 0, position: 0 });

export interface EvaluationRecord extends Omit<Evaluation, "trials"> {
  parallel: number;
}

export interface TrialRef {
  evaluationId: string;
  position: number;
}

export interface Grade extends Pick<Trial, "faults"> {
  state: Exclude<Trial["state"], "not_started" | "running">;
}

export interface TrialRecord extends TrialRef, Omit<Trial, "case" | "variant" | "repeat"> {
  /** How many of its questions were answered. */
  answered?: number;
  /** Why the run cancelled its task. */
  stopped?: Grade;
  /** The judge's replies. */
  judgements?: string[];
}

export interface GradingActivities {
  gradeTrial(ref: TrialRef): Promise<void>;
}

export const sizeOf = ({ cases, variants, repeats }: EvaluationRecord) => cases.length * variants.length * repeats;

/** By repeat, then case, then variant, so that a part of a run is already a fair comparison. */
export function trialAt(
  { cases, variants }: EvaluationRecord,
  position: number,
): { repeat: number; casePosition: number; variant: Variant } {
  const round = Math.floor(position / variants.length);
  const variant = variants[position % variants.length] as Variant;
  return { repeat: Math.floor(round / cases.length) + 1, casePosition: round % cases.length, variant };
}

/** `begun` is in order, and has no gaps. */
export function publicEvaluation(record: EvaluationRecord, begun: TrialRecord[]): Evaluation {
  const { parallel: _, ...evaluation } = record;
  const trials = Array.from({ length: sizeOf(record) }, (_, position): Trial => {
    const { repeat, casePosition, variant } = trialAt(record, position);
    const { state = "not_started", taskId, status, faults = [], usage } = begun[position] ?? {};
    const name = record.cases[casePosition]?.name ?? "";
    return { case: name, variant: variant.name, repeat, state, taskId, status, faults, usage };
  });
  return { ...evaluation, trials };
}
