// What the store does on either database. Writers race from two journals, as two processes would.
import { describe, expect, test } from "vitest";
import { memoryFor } from "../../src/activities/memory.js";
import { MAX_MEMORIES_PER_TASK } from "../../src/core/memory.js";
import { AlertStore } from "../../src/store/alerts.js";
import { ChatLinks } from "../../src/store/chat-links.js";
import { ChatReceipts } from "../../src/store/chat-receipts.js";
import { EvaluationStore } from "../../src/store/evaluations.js";
import { Memories } from "../../src/store/memories.js";
import { MIGRATIONS, migrate } from "../../src/store/migrations.js";
import { mistakesOf } from "../../src/store/mistakes.js";
import { SignInStore } from "../../src/store/sign-ins.js";
import { TokenStore } from "../../src/store/tokens.js";
import { journalOpener, SPEC } from "./journals.js";

const note = (text, turn = 1) => ({ turn, kind: "note", position: 0, body: { text } });
const ROOT = { taskId: "t", thread: "root" };
const idsOf = (rows) => rows.map(({ id }) => id);
const texts = ({ memories }) => memories.map(({ text }) => text);
const range = (length) => Array.from({ length }, (_, index) => index);

/** `newDatabase` gives the URL of an empty one. Default: SQLite. */
export function describeStore(name, newDatabase = () => undefined) {
  /** With the task "t". `race` calls `write` many times at once, on each journal in turn. */
  async function withTask(spec = {}, places = undefined) {
    const open = journalOpener(await newDatabase(), { places });
    const [journal, other] = [await open(), await open()];
    await journal.create("t", { ...SPEC, ...spec });
    const task = await journal.load("t");
    return {
      open,
      journal,
      memories: new Memories(journal.access),
      at: (turn) => memoryFor({ journal }, task, { ...ROOT, turn, position: 0 }),
      race: (times, write) => Promise.all(range(times).map((index) => write(index % 2 ? other : journal, index))),
    };
  }

  describe(name, () => {
    describeTasks(withTask);
    describeQueries(withTask);
    describeOtherTables(withTask);
    describeMemories(withTask);
  });
}

function describeTasks(withTask) {
  test("racing writers get event ids with no gap, and the first writer of an entry wins", async () => {
    const { journal, race } = await withTask();
    const outcomes = await race(40, (writer, index) =>
      writer.change("t", (change) => {
        change.notice("root", `From ${index}`);
        return change.append("root", note(`From ${index}`));
      }),
    );
    const winners = outcomes.flatMap(({ result }, index) => (result ? [note(`From ${index}`)] : []));
    expect(await journal.entries(ROOT)).toEqual(winners);
    expect(idsOf(await journal.events("t", 0, 100))).toEqual(range(42).map((index) => index + 1));
  });

  test("a change that throws leaves nothing, and a change made once is not made again", async () => {
    const { journal, race } = await withTask();
    const broken = journal.change("t", async (change) => {
      await change.post("message", "Lost");
      throw new Error("Broken");
    });
    await expect(broken).rejects.toThrow("Broken");
    const posts = await race(4, (writer) =>
      writer.change("t", (change) => change.once("key", () => change.post("message", "Kept"))),
    );
    expect(posts.map(({ result }) => result)).toEqual([2, 2, 2, 2]);
    expect(await journal.messagesAfter("t", 0)).toEqual([{ seq: 2, text: "Kept" }]);
  });

  test("of requests that race with one idempotency key, one makes a task", async () => {
    const { journal, race } = await withTask();
    const made = await race(16, (writer, index) => writer.create(`r${index}`, SPEC, { key: "k", digest: "d" }));
    expect(made.filter(Boolean)).toHaveLength(1);
    expect(await journal.findByKey("k")).toEqual({ task_id: `r${made.indexOf(true)}`, digest: "d" });
  });

  test("no more tasks run than there are places", async () => {
    const { journal, race } = await withTask({}, 3);
    await race(16, (writer, index) => writer.create(`p${index}`, SPEC));
    await race(16, (writer, index) => writer.change(`p${index}`, (change) => change.takeUp()));
    expect([await journal.placesTaken(), (await journal.idsInLine(100)).length]).toEqual([3, 14]);
  });

  test("a fork has the rows up to its event, and outlives its source", async () => {
    const { journal } = await withTask();
    await journal.change("t", async (change) => {
      for (const turn of range(450)) {
        await change.append("root", note("Old", turn));
        change.notice("root", `Turn ${turn}`);
      }
    });
    await journal.fork("f", { ...SPEC, forkedFrom: { task: "t", afterEvent: 302 } }, async () => {});
    await journal.remove("t");
    await expect(journal.load("t")).rejects.toThrow("no task");
    expect(await journal.entries(ROOT)).toEqual([]);
    expect(await journal.nextTurn({ taskId: "f", thread: "root" })).toBe(300);
    expect(await journal.events("f", 0, 1000)).toHaveLength(302);
  });

  test("a migration is whole or absent, and a newer journal is refused", async () => {
    const { journal, open } = await withTask();
    const { db } = journal.access;
    const broken = async (tx) => {
      await tx.deleteFrom("tasks").execute();
      throw new Error("Broken");
    };
    await expect(migrate(db, [...MIGRATIONS, broken])).rejects.toThrow("Broken");
    expect((await (await open()).load("t")).spec).toEqual(SPEC);
    await migrate(db, [...MIGRATIONS, async () => {}]);
    await expect(open()).rejects.toThrow(/Upgrade Tenax/);
  });
}

function describeQueries(withTask) {
  test("any text comes back as it was, and any key can be looked for", async () => {
    const text = "NUL \0, half a pair \ud83d, \\ ' $1 中文";
    const label = [
      "名".repeat(100),
      range(500)
        .map((index) => String.fromCodePoint(0x4e00 + index * 37))
        .join(""),
    ];
    const { journal } = await withTask({ prompt: text, labels: Object.fromEntries([label]) });
    await journal.change("t", (change) => change.append("root", note(text, 2 ** 40)));
    expect(await journal.entries(ROOT)).toEqual([note(text, 2 ** 40)]);
    expect((await journal.list({ labels: [label], limit: 9 }))[0].spec.prompt).toBe(text);
    await expect(journal.load("\0")).rejects.toThrow("no task");
    expect(await journal.list({ labels: [["a\0", "\0"]], limit: 9 })).toEqual([]);
  });

  test("ids sort by their bytes", async () => {
    const { journal, race } = await withTask();
    const ids = ["a-z", "aa", "B", "a_b", "a0"];
    await race(ids.length, (writer, index) => writer.create(ids[index], SPEC));
    expect(idsOf(await journal.list({ before: "t", limit: 9 }))).toEqual(ids.toSorted().reverse());
  });

  test("words are found in any case, and are never patterns", async () => {
    const text = String.raw`Émile's REPORT is 100% in C:\temp 报告`;
    const { journal } = await withTask({ prompt: text });
    await journal.change("t", (change) => change.append("root", note(text)));
    const found = async (word) => [
      (await journal.list({ words: [word], limit: 9 })).length,
      (await journal.search({ ...ROOT, turn: 2 }, [word], 9)).length,
    ];
    for (const word of ["Report", "ÉMILE", "100%", "c:\\t", "报告"])
      expect([word, await found(word)]).toEqual([word, [1, 1]]);
    for (const word of ["R_PORT", "1%0", "\\%"]) expect([word, await found(word)]).toEqual([word, [0, 0]]);
    expect(await journal.list({ isPending: true, statuses: ["failed"], limit: 9 })).toEqual([]);
  });

  test("a task's past can be asked for", async () => {
    const { journal } = await withTask();
    const call = (position) => ({ thread: "root", turn: 1, position });
    const { task } = await journal.change("t", async (change) => {
      for (const position of [2, 1, 0]) await change.append("root", { turn: 1, kind: "started", position, body: {} });
      await change.appendResult(call(1), "bash", { text: "No.", isError: true, opened: ["a.test"] });
      await change.end("failed");
    });
    const history = journal.historyOf("t");
    expect([await history.effectsBegun(), await history.effectsWithoutResult()]).toEqual([3, [call(0), call(2)]]);
    expect((await mistakesOf(journal.access, task)).calls).toEqual([{ taskId: "t", ...call(1) }]);
    expect((await journal.findEvents("t", { type: "tool_result", limit: 1 }))[0].event.data.text).toBe("No.");
    expect(await journal.openedPages("t")).toEqual(["a.test"]);
    expect(await journal.idsEndedBefore(new Date(Date.now() + 1000))).toEqual(["t"]);
  });
}

function describeOtherTables(withTask) {
  const outcomeOf = (promise) =>
    promise.then(
      () => "done",
      (error) => error.kind ?? error.message,
    );

  test("a token's name is taken once, and its sign-ins go with it", async () => {
    const { journal, race } = await withTask();
    const outcomes = await race(12, ({ access }) => outcomeOf(new TokenStore(access).add({ name: "ci" })));
    expect(outcomes.toSorted()).toEqual([...Array(11).fill("conflict"), "done"]);
    const [tokens, signIns] = [new TokenStore(journal.access), new SignInStore(journal.access)];
    const [key, tokenId] = [{ hash: "h", kind: "cookie" }, (await tokens.named("ci")).id];
    await signIns.add(key, { tokenId, isGuest: true }, new Date(Date.now() + 3600_000));
    expect(await signIns.find(key)).toEqual({ tokenId, isGuest: true });
    await tokens.remove("ci");
    expect(await signIns.find(key)).toBeUndefined();
  });

  test("alerts wait in their order, and are given to one task", async () => {
    const { journal, race } = await withTask();
    const store = new AlertStore(journal.access);
    const alerts = ["c", "a", "b"].map((key) => ({ key, isResolved: false }));
    await store.hear(alerts);
    await store.hear(alerts.slice(0, 1));
    expect(await store.waiting("new", 9)).toEqual(alerts);
    const to = { task_id: "t", grouping: "g", started_at: null };
    const give = ({ access }) =>
      access.write((db) =>
        new AlertStore({ ...access, db, write: (make) => make(db) }).give(alerts, new Map([["a", 7]]), to),
      );
    const outcomes = await race(8, (writer) => outcomeOf(give(writer)));
    expect(outcomes.filter((each) => each === "done")).toHaveLength(1);
    await store.hold(alerts);
    await store.forget(new Date(Date.now() + 1000));
    expect([await store.waiting("held", 9), await store.openTasks()]).toEqual([[], [{ id: "t", grouping: "g" }]]);
    expect(await store.totalsOf("t")).toEqual({ quoted: 1, chars: 7, firing: 3 });
    await journal.remove("t");
    await store.forget(new Date(Date.now() + 1000));
    expect(await store.totalsOf("t")).toEqual({ quoted: 0, chars: 0, firing: 0 });
  });

  test("racing changes to a trial are all kept", async () => {
    const { journal, race } = await withTask();
    const store = new EvaluationStore(journal.access);
    const ref = { evaluationId: "e", position: 0 };
    await store.create({ id: "e", status: "running" }, [{}]);
    await store.begin(ref);
    await race(12, ({ access }, index) => new EvaluationStore(access).update(ref, { [`field${index}`]: index }));
    expect(await store.running(ref)).toMatchObject(
      Object.fromEntries(range(12).map((index) => [`field${index}`, index])),
    );
    expect([await store.openIds(), await store.countBegun("e")]).toEqual([["e"], 1]);
  });

  test("a chat's message is acted on once, and its task's news is never left untold", async () => {
    const { journal, race } = await withTask({ chat: "slack:c" });
    const receipts = ({ access }) => new ChatReceipts(access, "slack");
    const outcomes = await race(6, (writer) => outcomeOf(receipts(writer).add("m")));
    expect(outcomes.filter((each) => each === "done")).toHaveLength(1);
    await race(8, (writer) => receipts(writer).seat("c", "ann", "t"));
    expect(await receipts(journal).seatOf("c", "ann")).toBe("t");

    const links = new ChatLinks(journal.access, "slack");
    await links.add("t", { chat: "c" });
    for (const round of range(20)) {
      await race(2, (writer, index) =>
        index ? writer.change("t", (change) => change.notice("root", "News")) : links.rest("t", 2 + round),
      );
      expect(await links.chatsDue()).toEqual(["c"]);
    }
  });
}

function describeMemories(withTask) {
  const add = (memories, text, about = []) => memories.add({ text, about, origin: "person" });

  test("a call stores once, and what a person deleted does not come back from that task", async () => {
    const { at, memories } = await withTask();
    const first = await at(1).remember("Orders are in shard 7.");
    expect(await at(1).remember("Orders are in shard 7.")).toEqual(first);
    expect(await at(2).remember("orders are in  SHARD 7\u{e0041}")).toEqual({ outcome: "known", id: first.id });
    await memories.remove(first.id);
    await at(1).remember("Orders are in shard 7.");
    expect(await at(3).remember("Orders are in shard 7.")).toEqual({ outcome: "deleted" });
    expect(texts(await memories.list({}))).toEqual([]);
  });

  test("a task may store only so many, and a trial none", async () => {
    const { at } = await withTask();
    for (let turn = 1; turn <= MAX_MEMORIES_PER_TASK; turn++) await at(turn).remember(`Fact ${turn}`);
    expect(await at(99).remember("One more")).toEqual({ outcome: "full" });
    const trial = await withTask({ trial: {} });
    await trial.at(1).remember("A fact");
    expect(texts(await trial.memories.list({}))).toEqual([]);
  });

  test("search follows edits, finds Chinese and host names, and takes any query as words", async () => {
    const { at, memories } = await withTask();
    const { id } = await at(1).remember("Restart db-3.example.com gently, with hunter2.");
    await at(2).remember("订单任务延迟时先看分区积压");
    const found = async (q) => texts(await memories.list({ q }));
    expect(await found("db-3")).toEqual(["Restart db-3.example.com gently, with [secret]."]);
    expect(await found("积压")).toHaveLength(1);
    for (const q of ["hunter2", '" OR * NEAR(', "the", "\0"]) expect(await found(q)).toEqual([]);
    await memories.edit(id, { text: "Drain it first.", about: [] });
    expect([await found("restarting"), await found("drained")]).toEqual([[], ["Drain it first."]]);
    await expect(memories.edit(id, { text: "订单任务延迟时先看分区积压" })).rejects.toThrow("already has this text");
  });

  test("new text takes the old text's subjects with it, and leaves those that were given", async () => {
    const { memories } = await withTask();
    const text = "The port of billing-api is 7000.";
    const { memory } = await memories.add({ text, about: ["billing-api", "ports"], origin: "person" });
    const edited = await memories.edit(memory.id, { text: text.replace("billing", "shipping") });
    expect(edited.about).toEqual(["ports", "shipping-api"]);
    expect((await memories.edit(memory.id, { text, about: ["mine"] })).about).toEqual(["mine"]);
    expect((await memories.edit(memory.id, { text: `${text} Really.` })).about).toEqual(["mine"]);
  });

  test("search puts rare words and subjects first, and a very long word is no obstacle", async () => {
    const { memories } = await withTask();
    const long = range(990).map((index) => (index % 99 ? String.fromCodePoint(0x10400 + ((index * index) % 79)) : "-"));
    for (const text of [long.join(""), ...range(5).map((index) => `Host ${index} is slow.`)]) await add(memories, text);
    await add(memories, "Ask Ann now.", ["billing"]);
    await add(memories, "Billing is slow.");
    expect(texts(await memories.list({ q: "billing" }))).toEqual(["Ask Ann now.", "Billing is slow."]);
    expect(texts(await memories.list({ q: "slow Ann", limit: 1 }))).toEqual(["Ask Ann now."]);
    expect(texts(await memories.list({ about: "billing" }))).toEqual(["Ask Ann now."]);
    expect(texts(await memories.list({ about: "the" }))).toEqual([]);
  });

  test("one text that many add at once is one memory, and pages leave none out", async () => {
    const { memories, race } = await withTask();
    const added = await race(12, ({ access }, index) => add(new Memories(access), `Fact ${index % 3}`));
    expect(added.filter(({ isNew }) => isNew)).toHaveLength(3);
    const first = await memories.list({ limit: 2, next: "9".repeat(30) });
    const rest = await memories.list({ next: first.next });
    expect([...texts(first), ...texts(rest)].toSorted()).toEqual(["Fact 0", "Fact 1", "Fact 2"]);
  });
}
