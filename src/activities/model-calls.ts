// What is common to every model call of a task: who asks, and what it is charged and told.

import type { ThreadRef } from "../core/entries.js";
import type { Role } from "../core/roles.js";
import { agentNameOf, stepOf, type TaskRecord } from "../core/task-record.js";
import { addCharge, addWork } from "../core/usage.js";
import { workOf } from "../core/work.js";
import type { Completion, ModelRequest } from "../model/model.js";
import type { Choice } from "../model/models.js";
import type { TaskChange } from "../store/task-change.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { tellOnce } from "./notices.js";

const NO_PRICE =
  "The model's price is unknown, so its calls do not count against the budget in dollars. Set its price in tenax.toml.";

type Question = Omit<ModelRequest, "model" | "profile" | "origin" | "signal" | "beforeSend">;

export class ModelCalls {
  private readonly chosen: Omit<Choice, "role">;

  constructor(
    readonly dependencies: Dependencies,
    readonly task: TaskRecord,
    private readonly thread: ThreadRef["thread"],
    readonly attempt: Attempt,
  ) {
    const agent = dependencies.profiles.read().find(agentNameOf(task, thread));
    this.chosen = { model: task.spec.model, profile: typeof agent === "string" ? undefined : agent.models };
  }

  get hasHelper(): boolean {
    return this.dependencies.models.ownModelOf({ ...this.chosen, role: "helper" }) !== undefined;
  }

  get hasEyes(): boolean {
    return this.dependencies.models.hasEyes(this.chosen.profile);
  }

  room(role: Role): number {
    return this.dependencies.models.roomFor({ ...this.chosen, role });
  }

  endpoint(role: Role) {
    return this.dependencies.models.endpointFor({ ...this.chosen, role });
  }

  /** Asks, and then runs `store` in the transaction that records the cost, so that neither exists without the other. */
  async ask<T>(question: Question, store: (completion: Completion, change: TaskChange) => T | Promise<T>): Promise<T> {
    const { task, thread, attempt } = this;
    const { models, journal } = this.dependencies;
    const stepId = stepOf(task, thread)?.id;
    const origin = { taskId: task.id, stepId, work: workOf(task, thread) };
    const { signal, confirm } = attempt;
    const completion = await models.complete({ ...question, ...this.chosen, origin, signal, beforeSend: confirm });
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
