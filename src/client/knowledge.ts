import type {
  DocumentInfo,
  IndexStatus,
  KnowledgeDocument,
  KnowledgeQuery,
  NewDocument,
  SearchResults,
  StoredDocument,
} from "../core/knowledge.js";
import type { Transport } from "./transport.js";

const queryOf = (values: object) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));
const pathOf = (id: string) => `/v1/knowledge/documents/${encodeURIComponent(id)}`;

export class KnowledgeClient {
  constructor(private readonly transport: Transport) {}

  add(document: NewDocument): Promise<StoredDocument> {
    return this.transport.json("POST", "/v1/knowledge", document);
  }

  /** `source` ends in the file's name. */
  async addFile(
    file: { source: string; title?: string; collection?: string },
    bytes: Uint8Array,
  ): Promise<StoredDocument> {
    const response = await this.transport.request(`/v1/knowledge/files?${queryOf(file)}`, {
      method: "POST",
      body: bytes,
    });
    return (await response.json()) as StoredDocument;
  }

  search(query: KnowledgeQuery): Promise<SearchResults> {
    return this.transport.json("GET", `/v1/knowledge?${queryOf(query)}`);
  }

  async list(collection?: string): Promise<DocumentInfo[]> {
    const all: DocumentInfo[] = [];
    for (let next: string | undefined = ""; next !== undefined; ) {
      const page: { documents: DocumentInfo[]; next?: string } = await this.transport.json(
        "GET",
        `/v1/knowledge/documents?${queryOf({ collection, next })}`,
      );
      all.push(...page.documents);
      next = page.next;
    }
    return all;
  }

  get(id: string): Promise<KnowledgeDocument> {
    return this.transport.json("GET", pathOf(id));
  }

  async remove(id: string): Promise<void> {
    await this.transport.request(pathOf(id), { method: "DELETE" });
  }

  status(): Promise<IndexStatus> {
    return this.transport.json("GET", "/v1/knowledge/index");
  }

  /** Has passages embedded for about a second. Call it until none is pending, or there is a problem. */
  embed(): Promise<IndexStatus> {
    return this.transport.json("POST", "/v1/knowledge/index");
  }
}
