// The address rules, as pure functions and on loopback servers of the tests' own.
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  describeHost,
  destinationOf,
  faultOfAllowed,
  includes,
  mayReach,
  parseHostRule,
  scopeOf,
} from "../../src/core/hosts.js";
import { Egress } from "../../src/network/egress.js";
import { masking } from "../../src/network/masking.js";
import { policyOf } from "../../src/network/policy.js";
import { isBound, replaceReferences } from "../../src/network/secrets.js";
import { site } from "../support/sites.js";

test.each(
  Object.entries({
    loopback: "127.0.0.1 127.255.0.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 ::ffff:7f00:1 64:ff9b::7f00:1 2002:7f00:1::",
    private:
      "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 224.0.0.1 255.255.255.255 fd12::1 ff02::1 ::ffff:10.0.0.1 ::a00:1",
    "link-local": "169.254.0.1 fe80::1 fe80::1%eth0 ::ffff:169.254.0.1 100.100.100.200",
    public: "192.0.2.1 172.32.0.1 172.15.255.255 100.128.0.1 198.18.0.1 2001:db8::1 64:ff9b::c000:201",
  }),
)("these are %s: %s", (scope, addresses) => {
  for (const address of addresses.split(" ")) expect([address, scopeOf(address)]).toEqual([address, scope]);
});

test.each([
  ["Wiki.Example.TEST.", "wiki.example.test"],
  ["*.example.test:8443", "*.example.test:8443"],
  ["10.0.0.0/8:5432", "10.0.0.0/8:5432"],
  ["[fd12::1]:80", "[fd12::1]:80"],
  ["fd12::/16", "fd12::/16"],
  ["0x7f.1:80", "127.0.0.1:80"],
  ["例子.test", "xn--fsqu00a.test"],
  ...[
    "",
    "*",
    "a b",
    "http://a.test",
    "a.test/path",
    "a.test:0",
    "a.test:70000",
    "me@a.test",
    "a.*.test",
    "10.0.0.0/33",
  ].map((given) => [given, undefined]),
])("the rule %j is read as %j", (given, read) => {
  const rule = parseHostRule(given);
  expect(rule && describeHost(rule)).toBe(read);
});

test.each([
  ["*.example.test", "a.b.example.test:1", true],
  ["*.example.test", "*.b.example.test", true],
  ["*.example.test", "example.test", false],
  ["*.example.test", "badexample.test", false],
  ["a.test:80", "a.test", false],
  ["10.0.0.0/8", "10.1.0.0/16", true],
  ["10.1.0.0/16", "10.0.0.0/8", false],
  ["10.0.0.0/8", "10.example.test", false],
])("%s takes in %s: %s", (outer, inner, expected) => {
  expect(includes(parseHostRule(outer), parseHostRule(inner))).toBe(expected);
});

test.each([
  ["wiki.test", "10.0.0.1", true],
  ["wiki.test:81", "10.0.0.1", false],
  ["10.0.0.0/24", "10.0.0.1", true],
  ["other.test", "10.0.0.1", false],
  ["wiki.test", "127.0.0.1", false],
  ["wiki.test:80", "127.0.0.1", true],
  ["0.0.0.0/0", "127.0.0.1", false],
  ["localhost:80", "::1", true],
  ["wiki.test:80", "169.254.0.1", false],
  ["0.0.0.0/0", "169.254.0.1", false],
  ["169.254.0.1", "169.254.0.1", true],
])("the rule %s opens wiki.test:80 at %s: %s", (rule, address, expected) => {
  expect(mayReach([parseHostRule(rule)], { host: "wiki.test", port: 80 }, address)).toBe(expected);
});

test("a rule for loopback must name its port", () => {
  expect(["localhost", "127.0.0.0/8", "::1", "localhost:80"].map((rule) => Boolean(faultOfAllowed(rule)))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test("a task keeps only what the settings still permit, and the default may be no network", () => {
  const settings = { allow: [], mayAllow: [parseHostRule("*.a.test")], isClosedByDefault: true, secrets: [] };
  expect(policyOf(settings, { allow: ["x.a.test", "x.b.test"] })).toMatchObject({
    isClosed: false,
    allowed: [{ host: "x.a.test" }],
  });
  expect([undefined, "public"].map((network) => policyOf(settings, network).isClosed)).toEqual([true, false]);
});

test.each([
  ["a.test", "https://a.test:8443", true],
  ["a.test", "http://a.test", false],
  ["a.test", "http://a.test:8080", false],
  ["a.test:443", "http://a.test:443", false],
  ["a.test:80", "http://a.test", true],
  ["localhost", "http://localhost:8080", true],
])("a secret for %s goes to %s: %s", (rule, url, expected) => {
  expect(isBound({ hosts: [parseHostRule(rule)] }, destinationOf(new URL(url)))).toBe(expected);
});

test("bash's own ways with a variable named secret are left alone", () => {
  const script = `echo "\${secret:0:4}" \${secret:-dev}`;
  expect(replaceReferences(script, [], String)).toBe(script);
});

test("a name is resolved once for a connection, and checked again for the next", async ({ onTestFinished }) => {
  const server = await site(() => "here");
  onTestFinished(server.stop);
  const answers = [["127.0.0.1"], ["127.0.0.2"], ["127.0.0.1", "127.0.0.2"]];
  const policy = { allowed: [parseHostRule(`127.0.0.0/31:${server.port}`)], proxies: { except: [] } };
  const egress = new Egress(policy, async () => answers.shift());
  const get = async () => {
    const request = await egress.request(new URL(`http://changing.test:${server.port}/`), "GET", {});
    return text((await once(request.end(), "response"))[0]);
  };
  expect(await get()).toBe("here");
  for (const _ of [1, 2]) await expect(get()).rejects.toThrow(/changing.test:\d+ is closed: 127.0.0.2 is a loopback/);
  expect([answers.length, server.requests.length]).toEqual([0, 1]);
});

test("however a stream is split, a secret in it is masked and the rest is kept", async () => {
  const pieces = fc.array(fc.constantFrom("secret-1", "sec", "secret-", "é", " ", "s"));
  const holds = async (parts, size) => {
    const whole = Buffer.from(parts.join(""));
    const chunks = Array.from({ length: Math.ceil(whole.length / size) }, (_, at) =>
      whole.subarray(at * size, (at + 1) * size),
    );
    expect(await text(Readable.from(chunks).pipe(masking(["secret-1"])))).toBe(
      parts.join("").replaceAll("secret-1", "********"),
    );
  };
  await fc.assert(fc.asyncProperty(pieces, fc.integer({ min: 1, max: 12 }), holds), { seed: 4 });
});
