import { ANY_TOKEN } from "./access-tokens.js";
import { isObject } from "./json.js";

export type Redact = (text: string) => string;

const MASK = "[redacted]";
// Local servers take any key, and masking the usual stand-ins would damage ordinary text and code.
const SHORTEST_SECRET = 8;
const STAND_IN =
  /^(sk-)?(placeholder|anything|whatever|password|changeme|lm-?studio|localhost|(not|no-key)[-_ ](needed|required|used)|((your|dummy|fake)[-_ ])(api[-_ ])?key|12345678\d{0,2})$/i;

export const isMasked = (secret: string) => secret.length >= SHORTEST_SECRET && !STAND_IN.test(secret);

/** A secret as it stands in plain text, in JSON, PHP's too, in a URL and in a form. */
export function formsOf(secret: string): string[] {
  const [inJson, inUrl] = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  return [secret, inJson, inJson.replaceAll("/", "\\/"), inUrl, inUrl.replaceAll("'", "%27"), inForm];
}

/** It also masks what is added to these lists later, and every named token. */
export function createRedactor(...lists: (string | undefined)[][]): Redact {
  let known = 0;
  let longestFirst: string[] = [];
  return (text) => {
    const size = lists.reduce((sum, { length }) => sum + length, 0);
    if (size !== known) {
      const forms = lists.flat().flatMap((secret) => (secret !== undefined && isMasked(secret) ? formsOf(secret) : []));
      [known, longestFirst] = [size, [...new Set(forms)].sort((a, b) => b.length - a.length)];
    }
    const masked = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
    return masked.replace(ANY_TOKEN, MASK);
  };
}

/** JSON in which only texts are masked, because a secret may look like a number. */
export function redactedJson(value: unknown, redact: Redact): string {
  const plain = JSON.stringify(value);
  if (redact(plain) === plain) return plain;
  return JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner === "string") return redact(inner);
    return isObject(inner)
      ? Object.fromEntries(Object.entries(inner).map(([key, each]) => [redact(key), each]))
      : inner;
  });
}
