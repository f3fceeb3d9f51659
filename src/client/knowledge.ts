import type { Transport } from "./transport.js";

export class KnowledgeClient {
  constructor(readonly transport: Transport) {}
}
