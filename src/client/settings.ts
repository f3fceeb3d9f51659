import type { Checkup, Finding } from "../core/findings.js";
import type { ListedModel, ModelChoice, ModelEndpoint, ModelList, ModelSetup } from "../core/model-list.js";
import type { Transport } from "./transport.js";

/** All but `listModels` is for admins. */
export class SettingsClient {
  constructor(private readonly transport: Transport) {}

  listModels(): Promise<ModelList> {
    return this.transport.json("GET", "/v1/models");
  }

  getModelSetup(): Promise<ModelSetup> {
    return this.transport.json("GET", "/v1/models/setup");
  }

  /** The chat models that an endpoint says it has. */
  suggestModels(endpoint: ModelEndpoint): Promise<{ models: ListedModel[] }> {
    return this.transport.json("POST", "/v1/models/suggestions", endpoint);
  }

  /** Makes a real tool call, and saves nothing. */
  testModel(choice: ModelChoice): Promise<{ findings: Finding[] }> {
    return this.transport.json("POST", "/v1/models/test", choice);
  }

  setDefaultModel(choice: ModelChoice): Promise<ModelList> {
    return this.transport.json("PUT", "/v1/models/default", choice);
  }

  /** Joins the run that is under way, if there is one. */
  startCheckup(): Promise<Checkup> {
    return this.transport.json("POST", "/v1/doctor");
  }

  getCheckup(): Promise<Checkup> {
    return this.transport.json("GET", "/v1/doctor");
  }
}
