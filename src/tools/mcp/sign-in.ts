// OAuth's authorization code flow with PKCE, with the redirect caught on loopback.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import { codeOf, messageOf, rootCause, SetupError } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import type { Grant, Login } from "./login.js";

const PATIENCE_MINUTES = 10;

/** `visit` shows the page to the person. One whose browser is on another machine can `paste` the address where it ends. */
export async function signIn(login: Login, visit: (page: URL, paste: (address: string) => boolean) => void) {
  const { clientId, clientSecret, scope, callbackPort = 0 } = login.server.oauth;
  const state = randomBytes(16).toString("hex");
  const redirects = new EventTarget();
  let answer = new URLSearchParams();
  const accept = (address: string) => {
    const query = URL.parse(address.trim(), "http://127.0.0.1")?.searchParams;
    if (query?.get("state") !== state) return false;
    answer = query;
    return redirects.dispatchEvent(new Event("redirect"));
  };
  const listener = createServer((request, response) => {
    const isOurs = accept(request.url ?? "");
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", connection: "close" });
    response.end(isOurs ? "You can close this page and go back to Tenax." : "This is not the login that Tenax began.");
  });
  await once(listener.listen(callbackPort, "127.0.0.1"), "listening").catch((error) => {
    throw new SetupError(`Cannot listen on port ${callbackPort} (${codeOf(error)}). Change oauth.callbackPort.`);
  });
  const redirectUrl = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
  const earlier = login.read();
  // A client is registered for each login, because the port is part of its registration.
  const grant: Grant = { client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined };
  const redirected = once(redirects, "redirect", { signal: AbortSignal.timeout(PATIENCE_MINUTES * 60_000) }).then(
    () => true,
    () => false,
  );
  let verifier = "";
  const provider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: "Tenax",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: clientSecret ? undefined : "none",
    },
    state: () => state,
    clientInformation: () => grant.client,
    saveClientInformation: (client) => void Object.assign(grant, { client }),
    tokens: () => undefined,
    saveTokens: (tokens) => void Object.assign(grant, { tokens }),
    saveCodeVerifier: (made) => {
      verifier = made;
    },
    codeVerifier: () => verifier,
    redirectToAuthorization: (page) => {
      if (!/^https?:$/.test(page.protocol)) throw new Error("its login page is not a web address");
      visit(page, accept);
    },
  };
  try {
    const scopes = [scope ?? login.challenge.scope, earlier.wantedScope, earlier.wantedScope && earlier.tokens?.scope];
    const wanted = [...new Set(scopes.flatMap((each) => (each ? each.split(" ") : [])))].join(" ") || undefined;
    await login.authorize(provider, { scope: wanted });
    if (!(await redirected)) throw new Error(`nobody logged in within ${PATIENCE_MINUTES} minutes`);
    const authorizationCode = answer.get("code");
    if (!authorizationCode) throw new Error(answer.get("error_description") ?? answer.get("error") ?? "no code came");
    await login.authorize(provider, { scope: wanted, authorizationCode });
    login.write(grant);
  } catch (error) {
    const fix = grant.client
      ? ""
      : ' If it gives out client ids by hand, put one in its entry as "oauth": {"clientId": "…"}.';
    throw new SetupError(
      `The login to ${login.server.name} failed: ${oneLine(messageOf(rootCause(error)), 300)}.${fix}`,
    );
  } finally {
    listener.close();
  }
}
