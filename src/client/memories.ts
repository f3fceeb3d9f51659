import type { Memory, MemoryEdit, MemoryPage, MemoryQuery, NewMemory } from "../core/memory.js";
import { queryOf, type Transport } from "./transport.js";

const pathOf = (id: string) => `/v1/memories/${encodeURIComponent(id)}`;

export class MemoryClient {
  constructor(private readonly transport: Transport) {}

  list(query: MemoryQuery = {}): Promise<MemoryPage> {
    return this.transport.json("GET", `/v1/memories?${queryOf(query)}`);
  }

  /** What a person adds counts as accepted. */
  add(memory: NewMemory): Promise<Memory> {
    return this.transport.json("POST", "/v1/memories", memory);
  }

  get(id: string): Promise<Memory> {
    return this.transport.json("GET", pathOf(id));
  }

  edit(id: string, edit: MemoryEdit): Promise<Memory> {
    return this.transport.json("PATCH", pathOf(id), edit);
  }

  accept(id: string): Promise<Memory> {
    return this.transport.json("POST", `${pathOf(id)}/accept`);
  }

  async remove(id: string): Promise<void> {
    await this.transport.request(pathOf(id), { method: "DELETE" });
  }
}
