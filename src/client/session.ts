import type { NewSignInLink, Session, SignInLink } from "../core/session.js";
import type { Transport } from "./transport.js";

export class SessionClient {
  constructor(private readonly transport: Transport) {}

  get(): Promise<Session> {
    return this.transport.json("GET", "/v1/session");
  }

  /** In a browser, this gets the cookie. */
  signIn(): Promise<Session> {
    return this.transport.json("POST", "/v1/session");
  }

  async signOut(): Promise<void> {
    await this.transport.request("/v1/session", { method: "DELETE" });
  }

  makeLink(link: NewSignInLink = {}): Promise<SignInLink> {
    return this.transport.json("POST", "/v1/sign-in-links", link);
  }
}
