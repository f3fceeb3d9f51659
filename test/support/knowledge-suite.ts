// What knowledge does on either database.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { createRedactor } from "../../src/core/secrets.js";
import { estimateTokens } from "../../src/core/tokens.js";
import { Knowledge } from "../../src/knowledge/knowledge.js";
import { createLog } from "../../src/settings/log.js";
import { loadSettings } from "../../src/settings/settings.js";
import { openSharedKnowledge } from "../../src/store/knowledge-postgres.js";
import { openKnowledgeFile } from "../../src/store/knowledge-sqlite.js";
import { KnowledgeStore } from "../../src/store/knowledge-store.js";
import { startEmbeddings } from "./embeddings.js";

const KEY = "sk-embed-5c1e9a77d2";
export const { signal } = new AbortController();
export const RUNBOOK = {
  title: "Orders job lag",
  text: "When the job is falling behind:\n\n1. Check the input rate.\n2. Find the busy operator.\n3. Raise the parallelism.\n\nORA-00942 in the log means lost grants.",
};

export const titles = async (knowledge: Knowledge, q: string, more = {}) =>
  (await knowledge.search({ q, ...more }, signal)).results.map(({ title }) => title);
export const brief = (
  knowledge: Knowledge,
  prompt: string,
  { maxTokens = 2000, ...asker }: Record<string, unknown> = {},
) =>
  knowledge.briefing(
    { prompt, maxTokens: Number(maxTokens) },
    { collections: ["*"], askHelper: undefined, signal, ...asker },
  );

/** Adds the tests. Without `newDatabase` they run on SQLite. */
export function testKnowledge(newDatabase?: () => Promise<string>) {
  let home: string;
  let url: string | undefined;
  const opened: Knowledge[] = [];
  beforeEach(async () => {
    url = await newDatabase?.();
    home = mkdtempSync(join(tmpdir(), "tenax-test-"));
  });
  afterEach(async () => {
    for (const each of opened.splice(0)) await each.close();
    rmSync(home, { recursive: true });
  });

  function open(toml = ""): Knowledge {
    writeFileSync(join(home, "tenax.toml"), toml);
    const settings = loadSettings({ TENAX_HOME: home, EMBED_KEY: KEY, TENAX_DATABASE_URL: url });
    const redact = createRedactor(settings.secrets);
    return opened[opened.push(new Knowledge(settings, redact, createLog("silent", redact))) - 1] as Knowledge;
  }

  test("short Chinese words, codes and hosts are found, and a query is never syntax", async () => {
    const knowledge = open();
    const texts = {
      zh: "消费者出现积压时先检查是否有锁等待",
      ja: "サーバーを再起動してください",
      ko: "서버가 응답하지 않습니다",
      host: "Log in to db-prod-03.corp.example.com (10.0.3.17:5432).",
      near: "Log in to db-prod-04.corp.example.com (10.0.17.3). ORA-01555.",
      code: "报错ORA-00942或ERR_CONN_RESET, 0x8007.",
    };
    for (const [title, text] of Object.entries(texts)) await knowledge.add({ title, text });
    const first = {
      ...{ 积压: "zh", 锁: "zh", 再起動: "ja", 서버: "ko" },
      ...{ "db-prod-03": "host", "DB-PROD-04.corp.example.com": "near", "10.0.3.17": "host", "10.0.17.3": "near" },
      ...{ "ora-00942": "code", ora00942: "code", "00942": "code", err_conn_reset: "code", "0x8007": "code" },
      ...{ 'NOT("积压 AND* body:^ -(': "zh", '"': undefined, "*": undefined, "OR NOT": undefined },
    };
    for (const [q, title] of Object.entries(first)) expect([q, (await titles(knowledge, q))[0]]).toEqual([q, title]);
  });

  test("a source has one document, which another process sees change and go", async () => {
    const [writer, reader] = [open(), open()];
    const add = (text: string, source?: string) => writer.add({ title: "Note", text, source });
    const changes = [
      await add("alpha", "a"),
      await add("alpha", "a"),
      await add("beta", "a"),
      await add("x"),
      await add("x"),
    ];
    expect(changes.map(({ change }) => change)).toEqual(["added", "unchanged", "updated", "added", "unchanged"]);
    await Promise.all([add("gamma"), add("gamma")]);
    expect([await titles(reader, "alpha"), await titles(reader, "beta gamma")]).toEqual([[], ["Note", "Note"]]);
    await writer.remove(changes[0]?.id ?? "");
    expect(await titles(reader, "beta")).toEqual([]);
  });

  test("a write that breaks off leaves the earlier version, and is cleared away later", async () => {
    const knowledge = open();
    const { id } = await knowledge.add({ title: "Note", text: "alpha", source: "a" });
    const database = await (url ? openSharedKnowledge(url) : openKnowledgeFile(join(home, "knowledge.db")));
    const store = new KnowledgeStore(database);
    function* breaking() {
      for (let index = 0; index < 150; index++) yield { headings: "", text: "beta" };
      throw new Error("killed");
    }
    await expect(
      store.put({ id, title: "Note", collection: "default", hash: "", text: "" }, "", breaking()),
    ).rejects.toThrow();
    expect([await titles(knowledge, "alpha"), await titles(knowledge, "beta")]).toEqual([["Note"], []]);
    await database.db.updateTable("versions").set({ updated_at: "2000" }).execute();
    await knowledge.add({ title: "Other", text: "gamma" });
    expect([...(await store.countsOf(["alpha", "beta"]))]).toEqual([["alpha", 1]]);
    await store.close();
  });

  test("a very long name is found, and an id with a NUL is not", async () => {
    const knowledge = open();
    const name = Array.from({ length: 2 }, () => randomBytes(95).toString("hex")).join("-");
    await knowledge.add({ title: "Long", text: `See ${name}.` });
    expect(await titles(knowledge, name)).toEqual(["Long"]);
    await expect(knowledge.read("a\0b")).rejects.toThrow("There is no document");
  });

  describe("a briefing", () => {
    const log = Array.from({ length: 400 }, (_, line) => `12:00:${line} worker ${line} flushed segment s${line}`).join(
      "\n",
    );

    test.each([
      ["the orders job is falling behind", true],
      ["Last night's export from the finance system stopped with ORA-00942 after the maintenance", true],
      [`${log}\nThe orders job is falling behind.`, true],
      ["the export stopped with ora00942", true],
      ["hello", false],
      ["Check the file and find the first line", false],
      ["Write a cover letter for a job as a nurse", false],
      [`${log}\nWhat is the input? Which operator is it? What is the rate?`, false],
    ])("from one document, case %#", async (prompt, isShown) => {
      const knowledge = open();
      await knowledge.add(RUNBOOK);
      expect((await brief(knowledge, prompt)).text?.includes(RUNBOOK.text) ?? false).toBe(isShown);
    });

    test("keeps to its budget, with the part of a long document that matches", async () => {
      const knowledge = open("[knowledge]\nbudget_tokens = 700");
      const section = (name: string) => `## ${name}\n\n${"Some words that fill the page. ".repeat(30)}`;
      const names = Array.from({ length: 30 }, (_, index) => (index === 17 ? "Certificate renewal" : `Part ${index}`));
      await knowledge.add({ title: "Gateway manual", source: "wiki/manual", text: names.map(section).join("\n\n") });
      for (const maxTokens of [5000, 300]) {
        const { text = "" } = await brief(knowledge, "certificate renewal", { maxTokens });
        expect(text).toMatch(
          /source="wiki\/manual" shown="excerpts">\n\[… \d+ passages left out …\]\n\n\[Gateway manual > Certificate renewal/,
        );
        expect(estimateTokens(text)).toBeLessThanOrEqual(Math.min(maxTokens, 700));
      }
      expect((await brief(knowledge, "certificate renewal", { maxTokens: 50 })).used).toEqual([]);
      expect((await brief(knowledge, "the gateway manual is outdated")).used).toHaveLength(1);
    });

    test("marks only real gaps in a long runbook, whose rest is read in pages", async () => {
      const knowledge = open();
      const step = (number: number) => `## Step ${number}\n\n${"Read the gauge and note what it says. ".repeat(22)}`;
      const steps = Array.from({ length: 12 }, (_, index) => step(index + 1));
      const whole = [...steps, "## Fail over\n\nIf ledger replication lag stays high, promote."].join("\n\n");
      const { id } = await knowledge.add({ title: "Ledger replication lag", text: whole });
      const { text = "" } = await brief(knowledge, "ledger replication lag is high");
      expect(text).toMatch(/says\.\n\n## Step 2/);
      const gaps = [...text.matchAll(/## Step (\d+)\n\n.*\n\n\[… (\d+) passages left out …\]/g)];
      expect(gaps.map(([, last, missing]) => Number(last) + Number(missing))).toEqual([12]);
      expect(text).toContain(`call search_knowledge with {"id":"${id}"}`);
      const roomy = open("[knowledge]\nbudget_tokens = 9000");
      expect((await brief(roomy, "ledger replication lag", { maxTokens: 9000 })).text).not.toMatch(
        /left out|search_knowledge/,
      );

      const [tool] = (await knowledge.tools.list("", signal)).tools;
      let read = "";
      for (let next: string | undefined = JSON.stringify({ id }); next; ) {
        const result = await tool?.run(JSON.parse(next), { maxChars: 1500 } as never);
        const page: string = result && "text" in result ? result.text : "";
        expect(page.length).toBeLessThanOrEqual(1500);
        read += /^<document .*\n([\s\S]*)\n<\/document>/.exec(page)?.[1];
        next = /call search_knowledge with (.*)\.$/.exec(page)?.[1];
      }
      expect(read).toBe(whole);
    });

    test("has a text once, and of two with one title the newer first", async () => {
      const knowledge = open();
      const edited = `${RUNBOOK.text}\n\nNever restart it during the day, and tell the people who are on call.`;
      await knowledge.add({ ...RUNBOOK, source: "old/lag.md" });
      await knowledge.add({ ...RUNBOOK, text: edited, source: "new/lag.md" });
      await knowledge.add({ title: "Orders job lag (link)", text: edited, source: "link/lag.md" });
      const { text, used } = await brief(knowledge, "orders job lag");
      expect(used.map(({ source }) => source)).toEqual(["new/lag.md", "old/lag.md"]);
      expect(text?.match(/source=\S+ note=/g)).toEqual(['source="old/lag.md" note=']);
    });

    test("goes by the file's name too", async () => {
      const knowledge = open();
      for (const name of ["mysql", "redis"])
        await knowledge.add({
          title: "Overview",
          text: `Promote replica ${name[0]}.`,
          source: `/ops/${name}-failover.md`,
        });
      expect((await brief(knowledge, "mysql failover")).used).toMatchObject([{ source: "/ops/mysql-failover.md" }]);
    });

    test("has only the profile's collections", async () => {
      const knowledge = open();
      const { id } = await knowledge.add({ ...RUNBOOK, collection: "ops-eu" });
      await knowledge.add({ title: "Other", text: "Nothing of note." });
      const usedWith = async (...collections: string[]) => (await brief(knowledge, "orders lag", { collections })).used;
      expect([await usedWith("default"), await usedWith(), await usedWith("ops-*")]).toMatchObject([[], [], [{ id }]]);
      await expect(knowledge.read(id, ["default"])).rejects.toThrow("no document");
    });

    test("has a thin request rewritten only where that is switched on, and does without a helper that fails", async () => {
      const [plain, rewriting] = [open(), open("[knowledge]\nrewrite_queries = true")];
      await plain.add(RUNBOOK);
      const askHelper = async () => "orders job lag";
      expect((await brief(plain, "purchases are late", { askHelper })).used).toHaveLength(0);
      expect((await brief(rewriting, "purchases are late", { askHelper })).used).toHaveLength(1);
      expect((await brief(rewriting, "hello", { askHelper })).used).toHaveLength(0);
      const failed = await brief(rewriting, "orders lag", { askHelper: () => Promise.reject(new Error("Down.")) });
      expect(failed).toMatchObject({ used: [{ title: RUNBOOK.title }], notices: [expect.stringContaining("Down.")] });
    });
  });

  describe("vectors", () => {
    let endpoint: Awaited<ReturnType<typeof startEmbeddings>>;
    let knowledge: Knowledge;
    beforeEach(async () => {
      endpoint = await startEmbeddings();
      knowledge = open(endpoint.toml("one", 'api_key_env = "EMBED_KEY"\nquery_prefix = "q: "'));
      await knowledge.add({ title: "Disk", text: `The disk is full. ${KEY}` });
      await knowledge.add({ title: "TLS", text: "Renew the certificate.", collection: "web" });
      await knowledge.embedFor(Infinity);
      return endpoint.stop;
    });

    test("find what shares no word, and never carry a secret", async () => {
      expect([await titles(knowledge, "磁盘"), await titles(knowledge, "磁盘", { by: "text" })]).toEqual([
        ["Disk"],
        [],
      ]);
      expect(endpoint.requests.at(-1)).toEqual({
        model: "one",
        input: [expect.any(String), "q: 磁盘"],
        authorization: `Bearer ${KEY}`,
      });
      expect(await titles(knowledge, "磁盘", { collection: "web" })).toEqual([]);
      expect((await brief(knowledge, "no padlock")).used).toMatchObject([{ title: "TLS" }]);
      expect(JSON.stringify(endpoint.requests.map(({ input }) => input))).not.toContain(KEY);
    });

    test("are made for every passage while two processes add and embed at once", async () => {
      const other = open(endpoint.toml("one", 'query_prefix = "q: "'));
      const work = async (each: Knowledge, from: number) => {
        for (let n = from; n < from + 8; n++) {
          await each.add({ title: `Refund ${n}`, text: `A refund, number ${n}.` });
          await each.embedFor(0);
        }
      };
      await Promise.all([work(knowledge, 0), work(other, 8)]);
      expect(await other.embedFor(Infinity)).toMatchObject({ passages: 18, pending: 0 });
      expect(await titles(knowledge, "money back", { by: "vectors", limit: 50 })).toHaveLength(16);
    });

    test("of another model are never used, even halfway through embedding again", async () => {
      const next = open(endpoint.toml("four"));
      expect(await next.search({ q: "padlock" }, signal)).toMatchObject({ results: [], notices: [expect.any(String)] });
      endpoint.refuse = (input: string[]) => (input.join().includes("disk") ? 503 : undefined);
      expect(await next.embedFor(Infinity)).toMatchObject({ pending: 2, problem: expect.stringContaining("503") });
      // To this model, "storage" lies where the first one put the certificate.
      for (const each of [next, knowledge]) expect(await titles(each, "storage")).toEqual([]);
      endpoint.refuse = () => undefined;
      await next.embedFor(Infinity);
      expect(await titles(next, "storage")).toEqual(["Disk"]);
    });

    test.each([{ dimensions: 96 }, { shift: 1 }])(
      "start over for another model under the same name: %o",
      async (change) => {
        Object.assign(endpoint, change);
        expect((await knowledge.search({ q: "storage" }, signal)).notices[0]).toContain("has changed");
        await knowledge.embedFor(Infinity);
        expect(await titles(knowledge, "storage")).toEqual(["Disk"]);
      },
    );

    test("an endpoint that is down leaves full text, with a notice", async () => {
      endpoint.stop();
      const { used, notices } = await brief(knowledge, "the disk is full");
      expect([used.length, notices]).toEqual([1, [expect.stringContaining("full text alone")]]);
    });

    test("a passage that is too long is cut, and one that is refused holds up no other", async () => {
      endpoint.refuse = (input: string[]) => (input.some((text) => /^Banned|.{300}/s.test(text)) ? 400 : undefined);
      await knowledge.add({ title: "Banned", text: "A refund." });
      await knowledge.add({ title: "Long", text: "A refund. ".repeat(90) });
      expect(await knowledge.embedFor(Infinity)).toMatchObject({ pending: 0 });
      expect(await titles(knowledge, "money back")).toEqual(["Long"]);
    });
  });

  return { open, fileOf: (name: string) => join(home, name) };
}
