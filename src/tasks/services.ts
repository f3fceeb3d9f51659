import type { Evaluation, NewEvaluation } from "../core/evals.js";
import type { OpenHome } from "./open-home.js";
import type { ScheduleService } from "./schedules.js";
import type { TaskService } from "./service.js";

export interface Evaluations {
  create(request: NewEvaluation): Promise<Evaluation>;
  get(id: string): Promise<Evaluation>;
  /** Newest first. */
  list(): Promise<Evaluation[]>;
  /** Returns once its tasks have stopped. */
  cancel(id: string): Promise<Evaluation>;
  remove(id: string): Promise<void>;
}

/** What a front end is given. */
export interface Services {
  home: OpenHome;
  tasks: TaskService;
  schedules: ScheduleService;
  evaluations: Evaluations;
}
