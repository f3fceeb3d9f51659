import { setImmediate as yieldToOthers } from "node:timers/promises";
import { Refusal, unlessGone } from "../core/errors.js";
import type { Evaluation, NewEvaluation } from "../core/evals.js";
import { publicEvaluation } from "../core/trials.js";
import { EvaluationStore } from "../store/evaluations.js";
import { newTaskId } from "../tasks/create.js";
import type { OpenHome } from "../tasks/open-home.js";
import type { TaskService } from "../tasks/service.js";
import type { Evaluations } from "../tasks/services.js";
import { checkEvaluation } from "./requests.js";
import type { EvaluationRunner } from "./running/runner.js";

const DEFAULT_PARALLEL = 4;

/** Its arguments have been checked against ./requests.ts. */
export class EvaluationService implements Evaluations {
  private readonly store: EvaluationStore;

  constructor(
    private readonly home: OpenHome,
    private readonly tasks: TaskService,
    private readonly runner: EvaluationRunner,
  ) {
    this.store = new EvaluationStore(home.journal.access);
  }

  async create(request: NewEvaluation): Promise<Evaluation> {
    await checkEvaluation(this.home, request);
    const { shortage } = this.home.journal.disk;
    if (shortage) throw new Refusal("no_room", `No evaluation was made. ${shortage}`);
    const { name, cases, variants = [{ name: "default" }], repeats = 1, parallel = DEFAULT_PARALLEL, faults } = request;
    const id = newTaskId();
    const createdAt = new Date().toISOString();
    const listed = cases.map(({ name, tags }) => ({ name, tags }));
    await this.store.create(
      { id, name, status: "running", createdAt, cases: listed, variants, repeats, parallel, faults },
      cases,
    );
    const evaluation = await this.get(id);
    this.runner.lookSoon(id);
    return evaluation;
  }

  async get(id: string): Promise<Evaluation> {
    return publicEvaluation(await this.store.load(id), await this.store.trials(id));
  }

  async list(): Promise<Evaluation[]> {
    const evaluations: Evaluation[] = [];
    for (const id of await this.store.ids()) {
      const found = await this.get(id).catch(unlessGone);
      if (found) evaluations.push(found);
      await yieldToOthers();
    }
    return evaluations;
  }

  async cancel(id: string): Promise<Evaluation> {
    const evaluation = await this.stop(id);
    if (evaluation.status === "completed") throw new Refusal("conflict", "The evaluation has already ended.");
    return evaluation;
  }

  /** The tasks go first: if that fails, the evaluation is still there to be deleted again. */
  async remove(id: string): Promise<void> {
    const evaluation = await this.stop(id);
    for (const { taskId } of evaluation.trials) if (taskId) await this.tasks.remove(taskId).catch(unlessGone);
    await this.store.remove(evaluation);
    await this.home.journal.compact();
  }

  private async stop(id: string): Promise<Evaluation> {
    await this.store.end(id, "cancelled");
    await this.runner.look(id);
    return this.get(id);
  }
}
