// What is common to every model call of a task: who asks, and what it is charged and told.

import type { ThreadRef } from "../core/entries.js";
import type { Role } from "../core/roles.js";
import { stepOf, type TaskRecord } from "../core/task-record.js";
import { addCharge, addWork } from "../core/usage.js";
import type { Completion, ModelRequest } from "../model/model.js";
import type { TaskChange } from "../store/task-change.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { tellOnce } from "./notices.js";

const NO_PRICE =
  "The model's price is unknown, so its calls do not count against the budget in dollars. Set its price in tenax.toml.";

type Question = Omit<ModelRequest, "model" | "origin" | "signal">;

export class ModelCalls {
  constructor(
    readonly dependencies: Dependencies,
    readonly task: TaskRecord,
    private readonly thread: ThreadRef["thread"],
    private readonly attempt: Attempt,
  ) {}

  room(role: Role): number {
    return this.dependencies.models.roomFor({ role, model: this.task.spec.model });
  }

  endpoint(role: Role) {
    return this.dependencies.models.endpointFor({ role, model: this.task.spec.model });
  }

  /** Asks, and then runs `store` in the transaction that records the cost, so that neither exists without the other. */
  async ask<T>(question: Question, store: (completion: Completion, change: TaskChange) => T | Promise<T>): Promise<T> {
    const { task, thread, attempt } = this;
    const { models, journal } = this.dependencies;
    const stepId = stepOf(task, thread)?.id;
    const origin = { taskId: task.id, stepId };
    const completion = await models.complete({ ...question, model: task.spec.model, origin, signal: attempt.signal });
    const { charges, notices } = completion;
    const isUnpriced = task.spec.budget.usd !== undefined && charges.some(({ usd }) => usd === undefined);

    const { result } = await journal.change(task.id, (change) => {
      const { state } = change.task;
      for (const charge of charges) addCharge(state.meter, stepId, question.role, charge);
      addWork(state.meter, attempt.startedAt, Date.now());
      tellOnce(change, thread, isUnpriced ? [...notices, NO_PRICE] : notices);
      return store(completion, change);
    });
    return result;
  }
}
