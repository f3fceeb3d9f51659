import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../../src/settings/settings.js";
import { workspaceWith } from "../../support/data.js";

function load(toml, env = {}) {
  const home = workspaceWith({ "tenax.toml": `[databases.shop]\n${toml}` }, onTestFinished);
  return loadSettings({ TENAX_HOME: home, TENAX_CONFIG: join(home, "tenax.toml"), ...env });
}

test("a connection's password is a secret in both of its forms", () => {
  const url = "mariadb://reader:open%23sesame@db.example/shop";
  const { databases, secrets } = load('url_env = "SHOP"', { SHOP: url });
  expect(databases).toEqual([{ name: "shop", kind: "MySQL", url }]);
  expect(secrets).toEqual(expect.arrayContaining(["open%23sesame", "open#sesame"]));
});

test.each([
  ["", "tenax.toml:1: databases.shop must have one of url and url_env"],
  ['url_env = "SHOP"', "needs the variable SHOP"],
  ['url = "oracle://u:p@db.example/x"', "needs a URL such as"],
  ['url = "postgres://u:12#34@db.example/x"', "write # as %23"],
  ['uri = "postgres://db.example/x"', "Did you mean url?"],
])("refuses %j", (toml, message) => expect(() => load(toml)).toThrow(message));
