import type { Transport } from "./transport.js";

export class MemoryClient {
  constructor(readonly transport: Transport) {}
}
