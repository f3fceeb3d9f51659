// [alerts]: what an alert starts, and how much a storm may.
import type { Budget } from "../core/budget.js";
import { SetupError } from "../core/errors.js";
import type { LoadedFile } from "./file.js";

export interface AlertRule {
  /** A pattern for each label. All must match. */
  match: Record<string, string>;
  task: { agent: string; budget?: Partial<Budget>; webhook?: string; chat?: string };
}

export interface AlertSettings {
  rules: AlertRule[];
  /** For an alert that matches no rule. */
  otherwise: AlertRule;
  /** It opens the hooks and nothing else. */
  token?: string;
  /** The names of the alerts' labels that their task is given. */
  labels: string[];
  /** Whether a completed task goes on when its last alert resolves. */
  followUp: boolean;
  tasksAtOnce: number;
  tasksPerHour: number;
  alertsPerTask: number;
  charsPerTask: number;
}

export function readAlerts(file: LoadedFile, env: (name: string) => string | undefined): AlertSettings {
  const { agent = "monitoring", budget, webhook, chat, rules = [], token_env, ...given } = file.values.alerts;
  if (token_env && !env(token_env))
    throw new SetupError(`${file.placeOf("alerts", "token_env")}: alerts needs the variable ${token_env}. Export it.`);
  return {
    rules: rules.map(({ match, ...own }) => ({
      match,
      task: { agent, webhook, chat, ...own, budget: { ...budget, ...own.budget } },
    })),
    otherwise: { match: {}, task: { agent, budget, webhook, chat } },
    token: env(token_env || "TENAX_ALERTS_TOKEN") ?? (given.token || undefined),
    labels: given.labels ?? ["alertname", "severity", "instance", "job"],
    followUp: given.follow_up ?? true,
    tasksAtOnce: given.tasks_at_once ?? 5,
    tasksPerHour: given.tasks_per_hour ?? 20,
    alertsPerTask: given.alerts_per_task ?? 20,
    charsPerTask: given.chars_per_task ?? 6000,
  };
}
