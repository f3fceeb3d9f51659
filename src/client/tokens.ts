import type { ApprovalPage, ApprovalQuery, IssuedToken, NewToken, Token } from "../core/access-tokens.js";
import { queryOf, type Transport } from "./transport.js";

export class TokenClient {
  constructor(private readonly transport: Transport) {}

  /** Only this answer has the secret. */
  add(token: NewToken): Promise<IssuedToken> {
    return this.transport.json("POST", "/v1/tokens", token);
  }

  async list(): Promise<Token[]> {
    return (await this.transport.json<{ tokens: Token[] }>("GET", "/v1/tokens")).tokens;
  }

  async revoke(name: string): Promise<void> {
    await this.transport.request(`/v1/tokens/${encodeURIComponent(name)}`, { method: "DELETE" });
  }

  /** Who approved or denied what, newest first. */
  approvals(query: ApprovalQuery = {}): Promise<ApprovalPage> {
    return this.transport.json("GET", `/v1/approvals?${queryOf(query)}`);
  }
}
