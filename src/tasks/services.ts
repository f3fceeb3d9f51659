import type { OfferedTool } from "../core/direct-calls.js";
import type { Evaluation, NewEvaluation } from "../core/evals.js";
import type { Checkup, Finding } from "../core/findings.js";
import type { NewServers, ServerList, ServerReport } from "../core/mcp-servers.js";
import type { ListedModel, ModelChoice, ModelEndpoint, ModelSetup } from "../core/model-list.js";
import type { AlertIntake } from "./alerts/intake.js";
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

/** Changes the set-up of the running process, and tries it. */
export interface Administration {
  describeSetup(): Promise<ModelSetup>;
  suggestModels(endpoint: ModelEndpoint): Promise<ListedModel[]>;
  testModel(choice: ModelChoice): Promise<Finding[]>;
  setDefaultModel(choice: ModelChoice): Promise<void>;
  listServers(): ServerList;
  /** Gives their names. */
  addServers(servers: NewServers): Promise<string[]>;
  testServer(name: string): Promise<ServerReport>;
  removeServer(name: string): Promise<void>;
  checkup(): Checkup;
  /** Joins the run that is under way, if there is one. */
  startCheckup(): Checkup;
}

/** What a front end is given. */
export interface Services {
  home: OpenHome;
  tasks: TaskService;
  schedules: ScheduleService;
  alerts: AlertIntake;
  evaluations: Evaluations;
  /** Loaded on first use. */
  administration(): Promise<Administration>;
  /** Tenax's own tools that another agent may call, through ./direct-calls.ts. */
  offeredTools(): Promise<OfferedTool[]>;
}
