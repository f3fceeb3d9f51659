import type { Transport } from "./transport.js";

export class McpServerClient {
  constructor(readonly transport: Transport) {}
}
