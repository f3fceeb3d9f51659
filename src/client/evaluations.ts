import type { EvalCase, Evaluation, NewEvaluation } from "../core/evals.js";
import type { Transport } from "./transport.js";

const pathOf = (id: string) => `/v1/evaluations/${encodeURIComponent(id)}`;

export class EvaluationClient {
  constructor(private readonly transport: Transport) {}

  create(evaluation: NewEvaluation): Promise<Evaluation> {
    return this.transport.json("POST", "/v1/evaluations", evaluation);
  }

  get(id: string): Promise<Evaluation> {
    return this.transport.json("GET", pathOf(id));
  }

  /** Newest first. */
  list(): Promise<{ evaluations: Evaluation[] }> {
    return this.transport.json("GET", "/v1/evaluations");
  }

  cancel(id: string): Promise<Evaluation> {
    return this.transport.json("POST", `${pathOf(id)}/cancel`);
  }

  /** With its tasks. */
  async remove(id: string): Promise<void> {
    await this.transport.request(pathOf(id), { method: "DELETE" });
  }

  /** A task that has ended, as a case. `notes` say what a person should check or add. */
  caseOf(taskId: string): Promise<{ case: EvalCase; notes: string[] }> {
    return this.transport.json("GET", `/v1/tasks/${encodeURIComponent(taskId)}/case`);
  }
}
