// A secret's value goes only to the hosts that it is bound to. Everything else sees `${secret:NAME}` or a stand-in.
import { Refusal } from "../core/errors.js";
import { type Destination, describeHost, includes, isLoopbackName } from "../core/hosts.js";
import type { Secret } from "../settings/network.js";

// Not `${secret:0:4}` or `${secret:-x}`, which are bash's own.
const REFERENCE = /\$\{secret:([A-Za-z_][\w-]*)\}/g;

export const referenceTo = (name: string) => `\${secret:${name}}`;
export const mentionsSecret = (text: string) => text.search(REFERENCE) >= 0;

/** What a command holds in place of the value. No shell or URL encoding changes it. */
export const standInFor = (name: string, token = "") => `tenax-secret-${name}-${token}`;

/** Plain HTTP to another machine needs a rule with the port, so that a slip to http:// sends no secret in the clear. */
export function isBound({ hosts }: Secret, destination: Destination): boolean {
  const isExposed = destination.isPlain && !isLoopbackName(destination.host);
  return hosts.some((rule) => includes(rule, destination) && (!isExposed || (rule.port ?? 443) !== 443));
}

export function replaceReferences(text: string, secrets: Secret[], replace: (secret: Secret) => string): string {
  return text.replace(REFERENCE, (reference, name) => {
    const secret = secrets.find((each) => each.name === name);
    if (secret) return replace(secret);
    const names = secrets.map((each) => each.name).join(", ") || "none";
    throw new Refusal("not_found", `There is no ${reference}. The secrets are: ${names}.`);
  });
}

/** `text` with its secrets' values, for sending to `destination`. Refuses a secret that is bound elsewhere. */
export function fillSecrets(
  text: string,
  secrets: Secret[],
  destination: Destination,
  encode = (value: string) => value,
): string {
  return replaceReferences(text, secrets, (secret) => {
    if (isBound(secret, destination)) return encode(secret.value);
    throw new Refusal(
      "invalid",
      `${referenceTo(secret.name)} may go only to ${secret.hosts.map(describeHost).join(", ")}, and not to ${describeHost(destination)}.`,
    );
  });
}
