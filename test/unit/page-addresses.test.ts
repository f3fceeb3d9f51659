import { expect, test } from "vitest";
import { faultOfHost, faultOfOrigin } from "../../src/server/access/origins.js";
import { workspacePathOf } from "../../web/src/base/addresses.js";

const OWN = { host: "0.0.0.0", publicUrl: "https://tenax.example.test" };

test.each([
  ["localhost:7380", true],
  ["LOCALHOST", true],
  ["192.0.2.7:7380", true],
  ["[::1]:7380", true],
  ["tenax.example.test", true],
  ["rebound.example.test:7380", false],
  ["127.0.0.1.example.test", false],
  ["localhost.example.test", false],
])("the page is served under %s: %s", (host, isServed) => {
  expect(faultOfHost(OWN, new URL(`http://${host}/`)) === undefined).toBe(isServed);
});

test.each([
  [{ origin: "http://127.0.0.1:7380", "sec-fetch-site": "same-origin" }, true],
  [{ origin: "https://tenax.example.test" }, true],
  [{ "sec-fetch-site": "none" }, true],
  [{ origin: "http://127.0.0.1:8000" }, false],
  [{ origin: "http://127.0.0.1:7380.example.test" }, false],
  [{ origin: "null" }, false],
  [{ "sec-fetch-site": "same-site" }, false],
])("a cookie counts with %j: %s", (headers, counts) => {
  expect(faultOfOrigin(OWN, new Request("http://127.0.0.1:7380/v1/tasks", { headers })) === undefined).toBe(counts);
});

test.each([
  ["chart.png", "", "chart.png"],
  ["./img/%E5%9B%BE%201.png?v=2#top", "docs", "docs/img/图 1.png"],
  ["../a.csv", "docs", "a.csv"],
  ["100%.png", "", "100%.png"],
  ["/workspace/out/a.png", "docs", "out/a.png"],
  ["/home/u/.tenax/tasks/1/workspace/a.png", "", "a.png"],
  ["/workspace/app/workspace/a.png", "", "app/workspace/a.png"],
  ["sandbox:/mnt/data/a.png", "", "a.png"],
  ["../../other/files/a.png", "docs", undefined],
  ["%2e%2e/%2e%2e/export", "", undefined],
  ["//example.test/a.png", "", undefined],
  ["JavaScript:alert(1)", "", undefined],
  ["#section", "", undefined],
])("%s in the folder %j is the workspace's %s", (address, folder, path) => {
  expect(workspacePathOf(address, folder)).toBe(path);
});
