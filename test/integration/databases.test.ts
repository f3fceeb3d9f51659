import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DatabaseTables } from "../../src/tools/data/database-tables.js";
import { callTool, workspaceWith } from "../support/data.js";
import { hasMariadb, hasPostgres, PASSWORD, startMariadb, startPostgres } from "../support/databases.js";
import { testAlone } from "../support/fixtures.js";
import { call } from "../support/scripted-model.js";
import { upload } from "../support/tenax.js";

const SERVERS = [
  {
    kind: "PostgreSQL",
    isHere: hasPostgres(),
    start: startPostgres,
    writer: "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM orders; SELECT 1' LANGUAGE sql",
    toFile: (path) => `COPY orders TO '${path}'`,
    many: "SELECT generate_series(1, 1000000000000)",
    slow: "SELECT pg_sleep(600)",
  },
  {
    kind: "MySQL",
    isHere: hasMariadb(),
    start: startMariadb,
    writer: "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END",
    toFile: (path) => `SELECT * FROM orders INTO OUTFILE '${path}'`,
    many: "SELECT * FROM seq_1_to_1000000000000",
    slow: "SELECT sum(seq % 7) FROM seq_1_to_1000000000000",
  },
];

for (const { kind, isHere, start, writer, toFile, many, slow } of SERVERS) {
  describe.runIf(isHere)(kind, () => {
    let server: Awaited<ReturnType<typeof start>>;
    beforeAll(async () => {
      server = await start();
      await server.admin.query(`CREATE TABLE orders (id bigint, day date, city varchar(20), amount decimal(12, 2));
        INSERT INTO orders VALUES (9007199254740993, '2024-01-05', '北京', 0.10), (2, '2024-01-06', NULL, 0.20); ${writer}`);
    });
    afterAll(() => server?.stop());
    const open = (seconds = 60, url = server.url) => DatabaseTables.open({ name: "shop", kind, url }, seconds);
    const query = async (sql) => (await open()).query(sql, 10);

    test("gives exact values, and lists tables and columns", async () => {
      const { columns, rows } = await query("-- all\nSELECT * FROM orders ORDER BY day;");
      expect(columns.map((column) => column.kind)).toEqual(["number", "time", "text", "number"]);
      expect(rows).toEqual([
        ["9007199254740993", "2024-01-05", "北京", "0.10"],
        ["2", "2024-01-06", null, "0.20"],
      ]);
      expect((await query("DESCRIBE orders")).rows.map(([name]) => name)).toEqual(["id", "day", "city", "amount"]);
      for (const sql of ["SELECT * FROM sales", "SELECT price FROM orders"])
        await expect(query(sql)).rejects.toThrow(/orders: id .*, day date, city varchar/);
    });

    test("changes nothing, though the account could", async () => {
      const path = `${server.folder}/out.txt`;
      for (const sql of ["DELETE FROM orders", "SELECT wipe()", toFile(path)])
        await expect(query(sql)).rejects.toThrow(/read.only|only reads/i);
      await expect(query("SELECT 1; COMMIT; DROP TABLE orders")).rejects.toThrow(/multiple commands|syntax/);
      expect((await query("SELECT count(*) FROM orders")).rows).toEqual([["2"]]);
      expect(existsSync(path)).toBe(false);
    });

    test("stops reading at the cap on rows, and has the server stop at the time limit", async () => {
      expect(await query(many)).toMatchObject({ isCut: true, rows: { length: 10 } });
      await expect((await open(1)).query(slow, 10)).rejects.toThrow(/statement timeout|max_statement_time/);
    });

    test("names the connection whose password is wrong", async () => {
      const tables = await open(60, server.url.replace("pass%23", "other"));
      await expect(tables.overview()).rejects.toThrow(
        /connection shop failed: .*(authentication failed|Access denied)/,
      );
    });

    test("is charted, and a connection that is not there gives the list", async () => {
      const root = workspaceWith({}, onTestFinished);
      const context = { databases: [{ name: "shop", kind, url: server.url }] };
      const args = { connection: "shop", query: "SELECT day, amount FROM orders" };
      expect(await callTool(root, "chart", args, context)).toContain("highest 0.2 at 2024-01-06");
      expect(await callTool(root, "sql", { ...args, connection: "other" }, context)).toContain(
        "The settings name: shop.",
      );
    });

    if (kind !== "PostgreSQL") return;
    testAlone("a task calls the tools without loading them, and never sees the password", async ({ tenax }) => {
      writeFileSync(join(tenax.home, "tenax.toml"), `[databases.shop]\nurl = "${server.url}"`);
      await tenax.start();
      const root = [
        call("sql", { connection: "shop", query: "SELECT day, amount, 'pass#' || 'word-5e1c' AS word FROM orders" }),
        call("chart", { file: "t.csv", name: "t" }),
        call("compare", { expression: "1500ms > 1s" }),
        "Done.",
      ];
      const { task, of } = await tenax.run({ root }, { files: [upload("t.csv", "k;v\na;1,5\nb;2\n")] });
      const [first, last] = [of("root")[0], of("root").at(-1)];
      expect(first.tools).not.toContain("sql");
      expect(JSON.stringify(first.body.tools)).toContain("the connections shop (PostgreSQL)");
      expect(last.results.join("\n")).toMatch(/0\.10 \| \[redacted\][\s\S]*lowest 1\.5 at a[\s\S]*true/);
      expect(last.text).not.toContain(PASSWORD);
      expect(task.status).toBe("completed");
      expect(task.files.map(({ path }) => path)).toEqual(expect.arrayContaining(["t.png", "t.svg", "t.vl.json"]));
    });
  });
}
