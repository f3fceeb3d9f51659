import { TenaxClient } from "../../dist/client.js";

let made = 0;

/**
 * Makes a named token on a running Tenax: by default a new user's. It takes `name`, `role`, `user`, `approves` and
 * `expiresAt`, and gives those with the secret as `token`, and `headers`, `fetch` and a `client` that use it.
 */
export async function addToken(tenax, request = {}) {
  const body = JSON.stringify({ name: `token-${++made}`, ...request });
  const response = await tenax.fetch("/v1/tokens", { method: "POST", body });
  const issued = await response.json();
  if (!response.ok) throw new Error(issued.detail);
  const headers = { authorization: `Bearer ${issued.token}` };
  return {
    ...issued,
    headers,
    fetch: (path, init = {}) => tenax.fetch(path, { ...init, headers: { ...headers, ...init.headers } }),
    client: new TenaxClient({ url: tenax.url, token: issued.token }),
  };
}
