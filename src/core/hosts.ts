// Which addresses are public, and rules that name hosts: `name`, `*.name`, an address or a range, with or without a port.
import ipaddr from "ipaddr.js";

export type Scope = "public" | "private" | "loopback" | "link-local";

export interface HostRule {
  /** A name, `*.name`, an address, or a range such as 10.0.0.0/8. */
  host: string;
  port?: number;
}

export interface Destination {
  host: string;
  port: number;
  /** What is sent there is not encrypted. */
  isPlain?: boolean;
}

const range = (cidr: string) => ipaddr.parseCIDR(cidr);

// Ranges for documentation and benchmarks count as public: proxies and VPNs hand them out for public names.
const SCOPES = Object.entries({
  // Clouds keep their metadata and credentials here.
  "link-local": "169.254.0.0/16 168.63.129.16/32 100.100.100.200/32 fe80::/10 fd00:ec2::/32",
  loopback: "127.0.0.0/8 0.0.0.0/8 ::/127",
  private:
    "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 224.0.0.0/3 fc00::/7 fec0::/10 ff00::/8 2001::/32 64:ff9b:1::/48",
}).map(([scope, ranges]) => ({ scope: scope as Scope, ranges: ranges.split(" ").map(range) }));

/** IPv6 ranges that carry an IPv4 address, and the byte at which it begins. */
const CARRIERS = Object.entries({
  "::ffff:0:0/96": 12,
  "::ffff:0:0:0/96": 12,
  "::/96": 12,
  "64:ff9b::/96": 12,
  "2002::/16": 2,
}).map(([cidr, at]) => ({ carrier: range(cidr), at }));

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const isIn = (address: Address, [start, bits]: [Address, number]) =>
  address.kind() === start.kind() && address.match(start, bits);

function parseAddress(text: string): Address {
  // The library would read ::1.2.3.4 as a mapped address, which comes to the same here.
  const address = ipaddr.parse(text);
  if (isIn(address, range("::/127"))) return address;
  const at = CARRIERS.find(({ carrier }) => isIn(address, carrier))?.at;
  return at === undefined ? address : ipaddr.fromByteArray(address.toByteArray().slice(at, at + 4));
}

export function scopeOf(address: string): Scope {
  const parsed = parseAddress(address);
  return SCOPES.find(({ ranges }) => ranges.some((each) => isIn(parsed, each)))?.scope ?? "public";
}

/** A URL's host as rules and resolvers take it. */
export const plainHost = (hostname: string) => hostname.toLowerCase().replace(/^\[|\]$|\.$/g, "");

export const isAddress = (host: string) => ipaddr.IPv4.isValidFourPartDecimal(host) || ipaddr.IPv6.isValid(host);

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return {
    host: plainHost(hostname),
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    isPlain: protocol === "http:",
  };
}

export function parseHostRule(text: string): HostRule | undefined {
  if (ipaddr.IPv6.isValid(text)) return { host: text.toLowerCase() };
  const [, given = "", port] = /^(.+?)(?::(\d{1,5}))?$/.exec(text.trim()) ?? [];
  if (port !== undefined && (Number(port) < 1 || Number(port) > 65_535)) return undefined;
  const withPort = (host: string) => ({ host, port: port === undefined ? undefined : Number(port) });
  const bare = given.replace(/^\[(.*)\]$/, "$1");
  if (ipaddr.isValidCIDR(bare)) return withPort(bare.toLowerCase());
  const name = given.replace(/^\*\./, "");
  if (/[/@?#*\\\s]/.test(name) || (name === bare && name.includes(":")) || !URL.canParse(`http://${name}`))
    return undefined;
  return withPort(`${name === given ? "" : "*."}${plainHost(new URL(`http://${name}`).hostname)}`);
}

export function describeHost({ host, port }: HostRule): string {
  return port === undefined ? host : `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Whether `rule` takes in all that `inner` names, which may be a rule too. */
export function includes(rule: HostRule, inner: HostRule): boolean {
  if (rule.port !== undefined && rule.port !== inner.port) return false;
  const [outer, part] = [rule, inner].map(({ host }) => rangeOf(host));
  if (outer || part) return Boolean(outer && part && part[1] >= outer[1] && isIn(part[0], outer));
  return rule.host === inner.host || (rule.host.startsWith("*.") && inner.host.endsWith(rule.host.slice(1)));
}

function rangeOf(host: string): [Address, number] | undefined {
  if (host.includes("/")) return range(host);
  if (!isAddress(host)) return undefined;
  const address = parseAddress(host);
  return [address, address.kind() === "ipv4" ? 32 : 128];
}

export const isLoopbackName = (host: string) =>
  /(^|\.)localhost$/.test(host) || (isAddress(host) && scopeOf(host) === "loopback");

/** Whether `destination` may be reached at `address`, one of those that its name has. */
export function mayReach(
  allowed: HostRule[],
  destination: Destination,
  address: string,
  scope = scopeOf(address),
): boolean {
  if (scope === "public") return true;
  const byAddress = { host: address, port: destination.port };
  return allowed.some((rule) => {
    // Whoever controls a name could point it at these two.
    if (scope === "link-local") return isAddress(rule.host) && includes(rule, byAddress);
    if (scope === "loopback" && rule.port === undefined) return false;
    const isLoopbackToo = scope === "loopback" && isLoopbackName(rule.host) && rule.port === destination.port;
    return isLoopbackToo || includes(rule, destination) || includes(rule, byAddress);
  });
}

export const HOST_RULE_FORMS = "a name, *.name, an address or a range, with an optional :port";

/** Why a rule cannot open anything, if so. */
export function faultOfAllowed(text: string): string | undefined {
  const rule = parseHostRule(text);
  if (!rule) return `must be ${HOST_RULE_FORMS}`;
  const needsPort = rule.port === undefined && isLoopbackName(rule.host.replace(/\/\d+$/, ""));
  return needsPort ? "must name a port, because Tenax's own controls are on this machine too" : undefined;
}
