import type { OpenHome } from "./open-home.js";
import type { ScheduleService } from "./schedules.js";
import type { TaskService } from "./service.js";

/** What a front end is given. */
export interface Services {
  home: OpenHome;
  tasks: TaskService;
  schedules: ScheduleService;
}
