// The tools as a task calls them, each call in its isolated process.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { createCanvas, loadImage } from "@napi-rs/canvas";
import { describe, expect, onTestFinished, test } from "vitest";
import { Engine } from "../../src/tools/data/engine.js";
import { parseStatement } from "../../src/tools/data/statement.js";
import { callTool, workspaceWith } from "../support/data.js";

const SALES = "region,amount\nNorth,1.5\nSouth,2.25\nNorth,3\n";
const WEATHER = "日期,最高,最低\n2026-12-21,3,-6\n2026-12-22,5,-4\n2026-12-23,2,-7\n";
const workspace = (files = { "sales.csv": SALES, "天气.csv": WEATHER }) => workspaceWith(files, onTestFinished);
const read = (root, path) => readFileSync(join(root, path), "utf8");

describe("sql", () => {
  test("lists the tables for an unknown one, and the columns for an unknown column", async () => {
    const root = workspace({ "sales.csv": SALES, "broken.json": "{" });
    const listed = await callTool(root, "sql", { query: "FROM orders" });
    expect(listed).toContain("sales (sales.csv, 3 rows): region VARCHAR, amount DECIMAL(38,2)");
    expect(listed).toContain("broken.json cannot be read");
    expect(await callTool(root, "sql", { query: "SELECT price FROM sales" })).toContain("3 rows): region, amount");
  });

  test("joins Parquet with CSV, and has information_schema", async () => {
    const root = workspace();
    const duck = await (await DuckDBInstance.create()).connect();
    await duck.run(`COPY (SELECT 'North' AS region, 2 AS rate) TO '${root}/rates.parquet'`);
    const query = `SELECT sum(amount * rate) AS due, (SELECT count(*) FROM information_schema.columns) AS n
      FROM sales JOIN rates USING (region)`;
    expect(await callTool(root, "sql", { query })).toBe("due | n\n9 | 7\n(1 row)");
  });

  test("saves the whole result, in which text stays text", async () => {
    const root = workspace();
    const query = `SELECT -range AS n, '=1+1' AS f, '甲,"乙"' AS t FROM range(1, 501)`;
    expect(await callTool(root, "sql", { query, saveAs: "out/all.csv" })).toContain("first 10 of 500 rows, saved in");
    const lines = read(root, "out/all.csv").trimEnd().split("\n");
    expect([lines.length, lines[0], lines[1]]).toEqual([501, "\ufeffn,f,t", `-1,'=1+1,"甲,""乙"""`]);
    expect(await callTool(root, "sql", { query: "FROM sales LIMIT 1", saveAs: "./sales.csv" })).toContain(
      "may not replace",
    );
    expect(read(root, "sales.csv")).toBe(SALES);
  });

  test("stops an endless query, cuts an endless result, and stops one that wants too much memory", async () => {
    const run = (query, more = {}, context = {}) => callTool(workspace({}), "sql", { query, ...more }, context);
    const endless = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t";
    expect(await run(endless, { timeout: 2 })).toBe("Error: The query was stopped after 2 s.");
    const cut = await run("SELECT repeat('x', 50) FROM range(1000000000000)", {}, { maxChars: 1500 });
    expect(cut).toContain("of more than 10000 rows");
    expect(cut.length).toBeLessThan(1500);
    expect(await run("SELECT len(range(n)) FROM (VALUES (2000000000)) AS v(n)")).toMatch(/^Error: .*memory/i);
  });

  test("reaches no file outside the workspace", async () => {
    const [root, outside] = [workspace(), workspace({ "private.csv": "word\nhidden" })];
    symlinkSync(join(outside, "private.csv"), join(root, "link.csv"));
    for (const query of ["FROM 'link.csv'", `FROM read_csv('${outside}/private.csv')`])
      expect(await callTool(root, "sql", { query })).toContain("leads outside the workspace");
  });

  test("takes only reading statements, and the locked engine refuses the rest by itself", async () => {
    const outside = workspace({ "private.csv": "word\nhidden" });
    const engine = await Engine.open();
    await engine.lock([]);
    for (const query of [
      `FROM read_text('${outside}/private.csv')`,
      `FROM glob('${outside}/*')`,
      `COPY (SELECT 1) TO '${outside}/new.csv'`,
      `ATTACH '${outside}/new.db'`,
      `LOAD '${outside}/private.csv'`,
      "SELECT 1; SET enable_external_access = true",
    ]) {
      await expect(parseStatement(engine, query)).rejects.toThrow(/read-only|cannot be used/);
      await expect(engine.run(query)).rejects.toThrow(/disabled|locked/);
    }
    await expect(parseStatement(engine, "SELECT 1; SELECT 2")).rejects.toThrow("one statement");
  });

  test("has the helper model write the query, and correct it once", async () => {
    const asked = [];
    const replies = ["SELECT sum(price) FROM sales", "```sql\nSELECT sum(amount) AS total FROM sales\n```"];
    const askHelper = async (_, text) => replies[asked.push(text) - 1];
    const args = { description: "the total" };
    expect(await callTool(workspace(), "sql", args, { askHelper })).toMatch(/sum\(amount\).*\ntotal\n6\.75/);
    expect(asked[0]).toContain("amount DECIMAL");
    expect(asked[1]).toContain('"price" not found');
    expect(await callTool(workspace(), "sql", args)).toContain("No helper model is set");
  });
});

describe("chart", () => {
  test("draws a file's own numbers, with its Chinese labels", async () => {
    const root = workspace();
    const text = await callTool(root, "chart", { file: "天气.csv", title: "北京 <气温>" });
    expect(text).toContain("Wrote 北京_气温.png");
    expect(text).toContain("最低: 3 values, lowest -7 at 2026-12-23");
    expect(text).not.toContain("Warning");
    expect(JSON.parse(read(root, "北京_气温.vl.json")).data.values.map(({ y }) => y)).toEqual([3, -6, 5, -4, 2, -7]);
    expect(read(root, "北京_气温.svg")).toContain(">北京 &lt;气温&gt;</text>");

    const image = await loadImage(join(root, "北京_气温.png"));
    const canvas = createCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const pixels = new Uint32Array(canvas.getImageData(0, 0, image.width, image.height).data.buffer);
    for (const color of [0xffa8784c, 0xff1885f5])
      expect(pixels.filter((each) => each === color).length).toBeGreaterThan(2000);
  });

  test("draws a spec on a query's rows, and warns of characters that no font has", async () => {
    const root = workspace();
    const encoding = { x: { field: "region" }, y: { field: "twice", type: "quantitative", aggregate: "sum" } };
    const spec = {
      mark: "bar",
      title: "\u{3134a}",
      transform: [{ calculate: "datum.amount * 2", as: "twice" }],
      encoding,
    };
    expect(await callTool(root, "chart", { query: "FROM sales", spec, name: "out/c.png" })).toContain(
      "No font here has \u{3134a}",
    );
    expect(read(root, "out/c.svg")).toContain("region: North; Sum of twice: 9");
  });

  test("writes nothing for a spec that is wrong", async () => {
    const root = workspace();
    expect(await callTool(root, "chart", { file: "sales.csv", spec: { mark: "blob" }, name: "c" })).toContain(
      "cannot draw",
    );
    expect(existsSync(join(root, "c.png"))).toBe(false);
  });

  test("has the helper model design it", async () => {
    const askHelper = async () =>
      '{"query": "SELECT region, sum(amount) AS s FROM sales GROUP BY 1", "kind": "pie", "y": "s"}';
    const root = workspace();
    await callTool(root, "chart", { description: "shares", name: "c" }, { askHelper });
    expect(read(root, "c.svg")).toContain("North (66.7%)");
  });
});
