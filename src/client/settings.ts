import type { ModelList } from "../core/model-list.js";
import type { Transport } from "./transport.js";

export class SettingsClient {
  constructor(private readonly transport: Transport) {}

  listModels(): Promise<ModelList> {
    return this.transport.json("GET", "/v1/models");
  }
}
