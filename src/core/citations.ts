// The pages that a text cites, held against those that were opened.
import { withoutCode } from "./code-spans.js";

const ADDRESS = /https?:\/\/[^\s<>"`\\|\u3000-\u303f\uff00-\uff65“”]+/giu;
const TRACKING = /^(utm_|fbclid$|gclid$|spm$)/;

/** Those in code are quoted data, such as an API's address, and no sources. */
export function citedIn(text: string): string[] {
  // `[address](address)` is two addresses.
  const prose = withoutCode(text).replace(/_{3,}/g, " ").replaceAll("](", " (");
  return [...new Set(prose.match(ADDRESS)?.map(withoutPunctuation))].filter((address) => URL.canParse(address));
}

export function notOpened(cited: string[], opened: string[]): string[] {
  const known = new Set(opened.map(pageOf));
  // Chinese sets no space after an address, and an address may have Chinese in it.
  const readings = (address: string) => [address, withoutPunctuation(address.replace(/\p{sc=Han}.*/u, ""))];
  return cited.filter((address) => !readings(address).some((reading) => known.has(pageOf(reading))));
}

/** A bracket that the address itself opened stays, as in /wiki/Mercury_(planet). */
function withoutPunctuation(found: string): string {
  let depth = 0;
  for (let index = 0; index < found.length; index++) {
    depth += Number("([".includes(found.charAt(index))) - Number(")]".includes(found.charAt(index)));
    if (depth < 0) return withoutPunctuation(found.slice(0, index));
  }
  let end = found.length;
  while (".,;:!?'*_~".includes(found.charAt(end - 1))) end--;
  return found.slice(0, end);
}

/** The same for addresses that differ only in ways that lead to one page. */
function pageOf(address: string): string {
  const whole = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(whole)) return address;
  const { host, pathname, searchParams } = new URL(whole);
  const query = new URLSearchParams([...searchParams].filter(([name]) => !TRACKING.test(name)));
  const path = pathname.replace(/%28|%29|%27/g, decodeURIComponent).replace(/\/(index\.html?)?$/, "");
  return `${host.replace(/^www\./, "")}${path}?${query}`;
}
