import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { loadSuite } from "../../../src/evals/suites/load.js";
import { replay } from "../../../src/ops/flink/recording.js";

const { signal } = new AbortController();
const metrics = (sum: number) => [
  { id: "Source__a b.in", min: 1, max: 2, sum },
  { id: "other", sum: 0 },
  { id: "text" },
];

async function replayed() {
  const samples = [
    { at: 1000, replies: { "/v/metrics": metrics(3), "/log": "a line" } },
    { at: 13_000, replies: { "/v/metrics": metrics(9), "/v": { status: 500, errors: ["Oops"] } } },
  ];
  const { connection, clock } = await replay(gzipSync(JSON.stringify({ samples })));
  const read = (path: string, query = {}) => connection.read(path, { query, signal });
  return { clock, read, json: async (path: string, query = {}) => JSON.parse((await read(path, query)).text) };
}

test("a metrics path lists its ids, or gives the values and aggregates that are asked for", async () => {
  const { json } = await replayed();
  expect(await json("/v/metrics")).toEqual([{ id: "Source__a b.in" }, { id: "other" }, { id: "text" }]);
  expect(await json("/v/metrics", { get: "Source__a b.in,text,absent", agg: "max,sum" })).toEqual([
    { id: "Source__a b.in", max: 2, sum: 3 },
  ]);
});

test("a sleep moves to the next sample and its time, and never repeats the last as if nothing had moved", async () => {
  const { clock, read, json } = await replayed();
  await clock.sleep(1, signal);
  expect(clock.now()).toBe(13_000);
  expect(await json("/v/metrics", { get: "Source__a b.in" })).toMatchObject([{ sum: 9 }]);
  expect(await read("/log")).toEqual({ status: 200, text: "a line" });
  expect(await read("/v")).toEqual({ status: 500, text: '{"errors":["Oops"]}' });
  expect(await read("/other")).toMatchObject({ status: 404 });
  await expect(clock.sleep(1, signal)).rejects.toThrow("no later sample");
});

test("a file that is no recording is called so", async () => {
  await expect(replay(Buffer.from("{}"))).rejects.toThrow("is not a recording");
});

test("a case whose recording is missing, or is a folder, is named with its line", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tenax-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "two"));
  for (const name of ["a", "b"]) writeFileSync(join(folder, "two", name), name);
  const cases = ["gone.gz", "two"].map((path) => `- { prompt: Why, flink: ${path}, expect: { answer: so } }\n`);
  writeFileSync(join(folder, "cases.yaml"), cases.join(""));
  expect((await loadSuite(folder)).faults).toEqual([
    expect.stringContaining("cases.yaml:1: cannot read gone.gz (no such file)"),
    expect.stringContaining("cases.yaml:2: flink: must be one file"),
  ]);
});

test.each(["1.20", "2.2"])("the recording of %s names no folder of the machine that made it", (version) => {
  const text = String(gunzipSync(readFileSync(`evals/flink/recordings/${version}.json.gz`)));
  expect(text).toContain(`"flink-version":"${version}.`);
  expect(text.match(/tenax-flink-|\.cache\/|\/root\/|\/Users\//)?.[0]).toBeUndefined();
});
