import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRedactor } from "../../../src/core/secrets.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { tempDir } from "../../support/tenax.js";

function load(toml: string, env = {}) {
  const home = tempDir();
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, "tenax.toml"), toml);
  return loadSettings({ TENAX_HOME: home, ...env });
}

const serverAt = (url: string, kind = "flink") => load(`[${kind}.a]\nurl = "${url}"`).opsServers[0];

test.each([
  ["flink", " http://Flink.test:8081/ ", "http://flink.test:8081"],
  ["flink", "http://flink.test:8081/#/job/running/ab12/overview", "http://flink.test:8081"],
  ["flink", "https://yarn.test/proxy/application_1_2/index.html#/overview", "https://yarn.test/proxy/application_1_2"],
  ["flink", "https://hub.test/user/a@b.test/my flink//", "https://hub.test/user/a@b.test/my%20flink"],
  ["flink", "http://[::1]:8081", "http://[::1]:8081"],
  ["hertzbeat", "http://hb.test:1157/monitors/42", "http://hb.test:1157"],
  ["hertzbeat", "http://hb.test/hertzbeat/passport/login", "http://hb.test/hertzbeat"],
  ["prometheus", "http://p.test:9090/graph?g0.expr=up%20%25", "http://p.test:9090"],
  ["prometheus", "http://p.test/prometheus/api/v1", "http://p.test/prometheus"],
  ["prometheus", "http://p.test/query/", "http://p.test/query"],
])("%s at %j is reached at %s", (kind, given, url) => {
  expect(serverAt(given, kind)).toMatchObject({ kind, name: "a", url, login: undefined });
});

test.each([
  ["p%40ss%2Fw", "p@ss/w"],
  ["p@ss", "p@ss"],
  ["100%sure", "100%sure"],
  ["50%-and%20more%", "50%-and more%"],
  ["密码", "密码"],
])("the password %s in a URL is %s, and leaves the URL", (given, password) => {
  const server = serverAt(`http://ops:${given}@flink.test/ui`);
  expect(server).toMatchObject({ url: "http://flink.test/ui", login: { user: "ops", password } });
});

test.each([
  ["", /tenax\.toml:1: flink\.a needs a url/],
  ['url = "flink.test:8081"', /starts with http:\/\//],
  ['url = "ftp://ops:hunter22@flink.test"', /starts with http:\/\//],
  ['url = "http://ops:hunter22/x@flink.test"', /%2F/],
  ['url = "http://ops:123#hunter22@flink.test"', /%23/],
  ['url = "http://flink.test"\npassword = "hunter22"', /a password and no user/],
  ['url = "http://flink.test"\ntoken_env = "GONE"', /needs the variable GONE/],
  ['url = "http://flink.test"\nuser = "ops"\npassword_env = "EMPTY"', /needs the variable EMPTY/],
  ['url = "http://flink.test"\ntokn = "hunter22"', /tenax\.toml:3: .*token/],
])("%j is refused, and no password is quoted", (table, fault) => {
  const loading = () => load(`[flink.a]\n${table}`, { EMPTY: "" });
  expect(loading).toThrow(fault);
  expect(loading).not.toThrow("hunter22");
});

test("a table without a name is told to have one", () => {
  expect(() => load('[flink]\nurl = "http://flink.test"')).toThrow(/\[flink\.NAME\]/);
});

test("a variable gives the server `default`, and that table's token does not go to it", () => {
  const toml = '[flink.default]\nurl = "http://a.test"\ntoken = "for-a"\n[flink.b]\nurl = "http://b.test"';
  expect(load(toml, { TENAX_FLINK_URL: "http://c.test" }).opsServers).toMatchObject([
    { name: "default", url: "http://c.test", token: undefined },
    { name: "b" },
  ]);
  expect(() => load("", { TENAX_PROMETHEUS_URL: "9090" })).toThrow("TENAX_PROMETHEUS_URL needs a url");
});

test("secrets are masked in each form in which they are sent, and the names of tools are not", () => {
  const settings = load(
    `[flink.a]\nurl = "http://ops:in%20the-url@a.test"\ntoken_env = "T"
    headers = { Authorization = "Custom header-secret", X-Scope = "team-payments" }
    [hertzbeat.b]\nurl = "http://b.test"\nuser = "admin"\npassword = "hertzbeat"`,
    { T: "Bearer from-a-variable\n" },
  );
  const redact = createRedactor(settings.secrets);
  expect(settings.opsServers[0].token).toBe("from-a-variable");
  for (const secret of ["in the-url", "in%20the-url", btoa("ops:in the-url"), "from-a-variable", "header-secret"])
    expect(redact(secret)).toBe("[redacted]");
  expect(redact("hertzbeat_monitors team-payments")).toBe("hertzbeat_monitors team-payments");
});
