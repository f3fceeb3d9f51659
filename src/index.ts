export { type RunningServer, type StartOptions, startServer } from "./app.js";
export { ApiError, type ClientOptions, type TaskQuery, TenaxClient } from "./client.js";
export type { Budget } from "./core/budget.js";
export { SetupError } from "./core/errors.js";
export type { StreamedEvent, TaskEvent } from "./core/events.js";
export type { NewSchedule, Schedule } from "./core/schedule.js";
export type { FileInfo, NewTask, PendingItem, Resolution, Step, StepStatus, Task, TaskStatus } from "./core/task.js";
export type { Usage } from "./core/usage.js";
export { loadSettings, type Settings } from "./settings/settings.js";
