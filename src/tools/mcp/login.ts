// A remote server's credentials: the headers of its entry, and the OAuth tokens that `tenax mcp login` left in the home.
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { sha256 } from "../../computer/hash.js";
import { objectOf, tryParseJson } from "../../core/json.js";
import { configuredFetch } from "../../network/configured.js";
import type { RemoteServer } from "../../settings/mcp-server.js";
import type { Settings } from "../../settings/settings.js";

export interface Grant {
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
  /** What the server has asked for beyond what the tokens have. */
  wantedScope?: string;
}

const AUTH_MS = 30_000;

export class Login {
  /** What the server last said about how to log in. */
  challenge: ReturnType<typeof extractWWWAuthenticateParams> = {};
  private readonly file: string;
  private readonly send: typeof fetch;
  private refreshing?: Promise<void>;

  constructor(
    readonly server: RemoteServer,
    private readonly settings: Settings,
  ) {
    // By the URL too, so that a token never follows a name to another host.
    this.file = `mcp-logins/${sha256(`${server.name}\n${server.url}`).slice(0, 24)}.json`;
    this.send = configuredFetch(settings.network);
  }

  /** Read each time, because another process may have logged in or refreshed. */
  read(): Grant {
    const grant: Grant = objectOf(tryParseJson(this.settings.home.read(this.file) ?? ""));
    const { secrets } = this.settings;
    for (const secret of [grant.tokens?.access_token, grant.tokens?.refresh_token, grant.client?.client_secret])
      if (!secrets.includes(secret)) secrets.push(secret);
    return grant;
  }

  write(grant: Grant): void {
    const path = this.settings.home.file(this.file);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(grant), { mode: 0o600, flush: true });
    renameSync(`${path}.${process.pid}`, path);
  }

  forget(): void {
    rmSync(this.settings.home.file(this.file), { force: true });
  }

  /** For requests to the server itself. One that is refused for its token is sent once more, with a fresh one. */
  readonly fetch: FetchLike = async (url, init) => {
    const token = this.token;
    const response = await this.sendWith(token, url, init);
    if (response.status !== 401 || token === undefined) return response;
    // A refresh token may be good only once, so sessions share one refresh.
    if (this.token === token) {
      this.refreshing ??= this.refresh().finally(() => {
        this.refreshing = undefined;
      });
      await this.refreshing;
    }
    if (this.token === token) return response;
    await response.body?.cancel();
    return this.sendWith(this.token, url, init);
  };

  /** One pass of the SDK's OAuth flow. The entry's headers are not for the authorization server. */
  authorize(provider: OAuthClientProvider, more: { scope?: string; authorizationCode?: string } = {}) {
    const fetchFn: FetchLike = (url, init) => this.send(url, { ...init, signal: AbortSignal.timeout(AUTH_MS) });
    const { resourceMetadataUrl } = this.challenge;
    return auth(provider, { serverUrl: this.server.url, resourceMetadataUrl, fetchFn, ...more });
  }

  get token(): string | undefined {
    return this.server.headers.authorization ? undefined : this.read().tokens?.access_token;
  }

  private async sendWith(token: string | undefined, url: string | URL, init?: RequestInit): Promise<Response> {
    const headers = { ...this.server.headers, ...Object.fromEntries(new Headers(init?.headers)) };
    if (token) headers.authorization = `Bearer ${token}`;
    const response = await this.send(url, { ...init, headers });
    if (response.status !== 401 && response.status !== 403) return response;
    this.challenge = extractWWWAuthenticateParams(response);
    const { error, scope } = this.challenge;
    if (error === "insufficient_scope" && scope) this.write({ ...this.read(), wantedScope: scope });
    return response;
  }

  private async refresh(): Promise<void> {
    if (!this.read().tokens?.refresh_token) return;
    const redirectUrl = "http://127.0.0.1/callback";
    await this.authorize({
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl] },
      clientInformation: () => this.read().client,
      tokens: () => this.read().tokens,
      saveTokens: (tokens) => this.write({ ...this.read(), tokens }),
      // Nobody is here to log in anew, so the server's refusal stands.
      redirectToAuthorization: () => {},
      saveCodeVerifier: () => {},
      codeVerifier: () => "",
    }).catch((error) => {
      if (!(error instanceof OAuthError)) throw error;
    });
  }
}
