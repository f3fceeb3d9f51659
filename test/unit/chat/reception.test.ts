import { expect, test } from "vitest";
import { Refusal } from "../../../src/core/errors.js";
import { gatewayWith } from "../../support/memory-chat.js";

const file = (name, text) => ({ name, load: async () => Buffer.from(text) });

test("a listed user may anywhere, and anybody in a listed group; the others are told their ids, once", async () => {
  const { write, all } = await gatewayWith({ toml: 'accounts = { ann = "ann.lee" }' });
  const unloadable = { name: "x", load: () => expect.unreachable() };
  expect(await write("Hi", { user: "eve", chat: "lobby", files: [unloadable] })).toMatch(/`eve`.*`lobby`.*\[slack\]/);
  expect(await write("Hi", { user: "eve", chat: "lobby" })).toBeUndefined();
  expect(await write("你好", { user: "boss", chat: "d1", isDirect: true })).toMatch(/无权.*`boss` 加入 `users`。/);
  await write("Just talk", { isAddressed: false });
  expect(await all()).toEqual([]);
  await write("One", { chat: "lobby" });
  await write("Two", { user: "eve" });
  expect((await all()).map(({ spec }) => [spec.prompt, spec.owner, spec.labels.chat])).toEqual([
    ["One", "ann.lee", "slack:lobby"],
    ["Two", "slack:eve", "slack:team"],
  ]);
});

test("a message that is delivered again does nothing: at once, after a restart, or after its task's deletion", async () => {
  const rig = await gatewayWith();
  await Promise.all([rig.write("Count", { id: "a" }), rig.write("Count", { id: "a" })]);
  const [{ id }] = await rig.all();
  await rig.write("And add", { id: "b", isAddressed: false });
  await rig.end(id, undefined, { status: "blocked", reason: "No data." });
  expect(await rig.write("resume", { id: "c" })).toBe("Going on.");
  await rig.end(id, undefined, { status: "blocked", reason: "No data." });
  await rig.stop();
  rig.inboxes.length = 0;
  rig.start();
  for (const [again, text] of Object.entries({ a: "Count", b: "And add", c: "resume" }))
    expect(await rig.write(text, { id: again })).toBeUndefined();
  expect((await rig.events(id, "message")).map(({ text }) => text)).toEqual(["Count", "And add"]);
  expect((await rig.all()).map(({ status }) => status)).toEqual(["blocked"]);
  await rig.journal.remove(id);
  await rig.write("Count", { id: "a" });
  expect(await rig.all()).toEqual([]);
});

test("without threads, each person goes on with their own task until they say new, or name another", async () => {
  const { write, begin, events, all } = await gatewayWith({ hasThreads: false });
  expect(await write("status")).toMatch(/no task here/);
  const [anns, bobs] = [await begin("统计销量"), await begin("Bob's", { user: "bob" })];
  await write("cancel my order");
  expect(await write("状态")).toBe(`任务 ${anns} · 排队中`);
  expect(await write("/new")).toMatch(/新任务/);
  const next = await begin("Another");
  await write(`${bobs}: from Ann`);
  await write("and more");
  await write(`${next} from elsewhere`, { chat: "ops" });
  const said = async (id) => (await events(id, "message")).map(({ text }) => text);
  expect([await said(anns), await said(bobs), await said(next)]).toEqual([
    ["统计销量", "cancel my order"],
    ["Bob's", "from Ann", "and more"],
    ["Another"],
  ]);
  await write("Cancel.");
  expect((await all()).map(({ status }) => status)).toEqual(["queued", "cancelled", "queued", "queued"]);
});

test("a message answers the open question, in the name of who wrote it", async () => {
  const { write, begin, ask, events } = await gatewayWith();
  const id = await begin("Book it");
  await ask(id, { kind: "question", text: "Which day?" });
  await write("Friday", { user: "bob" });
  expect(await events(id, "resolved")).toEqual([
    { id: "item1", answer: "Friday", by: { name: "bob", user: "slack:bob", via: "slack" } },
  ]);
});

test("files come into the workspace under plain names, and one that cannot be had starts nothing", async () => {
  const { write, begin, all, tasks, events } = await gatewayWith();
  const tooLarge = { name: "big.zip", load: () => Promise.reject(new Refusal("too_large", "It is over 50 MiB.")) };
  expect(await write("Sum", { files: [tooLarge] })).toMatch(/big\.zip could not be taken\. It is over 50 MiB/);
  expect(await write("Sum", { files: Array(11).fill(file("a", "")) })).toMatch(/at most 10 files/);
  expect(await write("x".repeat(200_001))).toMatch(/not done.*200000/);
  const passing = { name: "a.csv", load: () => Promise.reject(new Error("reset")) };
  await expect(write("Sum", { id: "again", files: [passing] })).rejects.toThrow("reset");
  expect(await all()).toEqual([]);
  const id = await begin("Sum", { id: "again", files: [file("../a.csv", "1"), file("a.csv", "2")] });
  expect((await all())[0].spec.inputs.map(({ path }) => path)).toEqual(["a.csv", "2-a.csv"]);
  await write("", { files: [file("b.csv", "3")] });
  expect(String(await (await tasks.workspace(id)).read("b.csv", 9))).toBe("3");
  expect((await events(id, "message")).at(-1).text).toBe("Attached, in the workspace: b.csv");
});

test("only an approver approves, where it was asked, and once; who may use the task may deny", async () => {
  const rig = await gatewayWith();
  const id = await rig.begin("Clean up", { chat: "lobby" });
  await rig.ask(id, { kind: "approval", text: "bash: rm -r old" });
  await rig.ask(id, { id: "item2", kind: "approval", text: "bash: rm -r new" });
  await rig.quiet();
  const inbox = await rig.inbox();
  const click = (user, { place, question }, more) =>
    inbox.click({ id: user + question.ticket, place, user, ticket: question.ticket, approve: true, ...more });
  const [first, second] = rig.of("ask");
  for (const [refused, pattern] of [
    [click("ann", first), /`ann` to `approvers`/],
    [click("eve", first, { approve: false }), /may not/],
    [click("boss", first, { place: { chat: "ops", thread: "t" } }), /not asked here/],
    [click("boss", first, { place: { chat: "lobby", thread: "u" } }), /not asked here/],
  ])
    expect(await refused).toEqual({ isSettled: false, text: expect.stringMatching(pattern) });
  expect(await rig.events(id, "resolved")).toEqual([]);
  for (const _again of [1, 2])
    expect(await click("boss", first)).toEqual({ isSettled: true, text: "Approved by boss" });
  expect((await click("ann", first, { approve: false })).text).toMatch(/already been answered/);
  await click("ann", second, { approve: false });
  expect((await rig.events(id, "resolved")).map(({ approve, by }) => [approve, by.user])).toEqual([
    [true, "slack:boss"],
    [false, "slack:ann"],
  ]);
  await rig.quiet();
  expect(rig.of("settle").map(({ text, memo }) => [text, memo.card])).toEqual([
    ["Approved by boss", first.question.ticket],
    ["Denied by ann", second.question.ticket],
  ]);
});
