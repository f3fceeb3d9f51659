import { spawnSync } from "node:child_process";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { Throttled, Undeliverable } from "../../../src/server/chat/chat.js";
import { Lease } from "../../../src/store/lease.js";
import { gatewayWith } from "../../support/memory-chat.js";
import { gate, until } from "../../support/wait.js";

const LONG = ["a", "b", "c"].map((letter) => letter.repeat(1500));

test("a reply has the analysis and the plan, live text, each call's result, the conclusion and the files", async () => {
  const rig = await gatewayWith({ env: { TENAX_PUBLIC_URL: "https://tenax.example.com" } });
  const id = await rig.begin("Chart the sales", { memo: { stream: 1 } });
  await rig.journal.change(id, (change) => {
    const plan = { title: "Sales", steps: [{ id: "1", title: "Draw", needs: [], status: "in_progress" }] };
    change.task.state.plan = plan;
    change.emit({ type: "message", data: { role: "assistant", text: "I will draw it." } });
    change.emit({ type: "tool_call", data: { id: "p", name: "planning", summary: "planning" } });
    change.emit({ type: "plan", data: plan });
    change.takeUp();
  });
  await rig.call(id, "wc", "12 `rows`\nin all");
  await rig.quiet();
  rig.journal.broadcast(id, { data: { id: "r", attempt: "1", kind: "text", text: "Sales ro" } });
  await until("live text", () => rig.of("show").at(-1).progress.live === "Sales ro");
  await rig.end(id, "Sales rose.", { files: { "s.png": "png", "s.svg": "svg", "s.vl.json": "{}", "out/s.csv": "1" } });
  await rig.quiet();
  expect(rig.of("show").at(-1)).toMatchObject({
    memo: { stream: 1, isPosted: true },
    progress: {
      analysis: "I will draw it.\n\n**Sales**\n\n⏹️ 1. Draw",
      execution: [{ text: "✅ `bash: wc` → `12 'rows' in all`", hasEnded: true }],
      status: "Completed",
      isFinal: true,
    },
  });
  expect(rig.texts()).toEqual([`Sales rose.\n\n[Open the task](https://tenax.example.com/tasks/${id})`]);

  await rig.tasks.send(id, "Now by month");
  await rig.end(id, "Here.", { files: { "s.png": "png", "out/s.csv": "2" } });
  await rig.quiet();
  expect(rig.texts()[1]).toBe("Said outside this chat:\n\n> Now by month");
  expect(rig.of("file").map(({ name, text }) => `${name} ${text}`)).toEqual(["s.png png", "s.csv 1", "s.csv 2"]);
});

test("a conclusion that the service shows is not said again, and many calls go on in a new reply", async () => {
  const shown = new Map();
  const show = async (_place, progress, memo, { key }) => shown.set(key, progress) && { memo, hasConclusion: true };
  const rig = await gatewayWith({ show });
  const id = await rig.begin("Go");
  for (let call = 0; call < 35; call++) await rig.call(id, `c${call}`);
  await rig.end(id, undefined, { status: "blocked", reason: "The disk is full." });
  await rig.quiet();
  expect(
    [...shown.values()].map(({ execution, isFinal, conclusion }) => [execution.length, isFinal, conclusion]),
  ).toEqual([
    [30, true, undefined],
    [5, true, expect.stringMatching(/^\*\*Blocked\*\*: The disk is full\.\n\nSay "resume"/)],
  ]);
  expect(rig.sent).toEqual([]);
});

test("an approval that is too long for its buttons is said whole, and is settled when answered elsewhere", async () => {
  const rig = await gatewayWith();
  const id = await rig.begin("Go");
  await rig.ask(id, { kind: "approval", text: `bash: ${LONG.join("\n")}`, diff: "-x\n+y" });
  await rig.quiet();
  expect(rig.sent.at(-1).question.isSaid).toBe(true);
  for (const part of [...LONG, "```diff\n-x\n+y\n```"]) expect(rig.texts().join()).toContain(part);
  await rig.tasks
    .as({ name: "kim", via: "page", role: "admin", mayApprove: true })
    .resolve(id, "item1", { approve: true });
  await rig.quiet();
  expect(rig.of("settle").map(({ text }) => text)).toEqual(["Approved by kim"]);
});

test("what happened while no gateway ran is told in order, and only the message in doubt is sent again", async () => {
  const rig = await gatewayWith({ show: undefined });
  const id = await rig.begin("Go");
  await rig.stop();
  await rig.ask(id, { kind: "question", text: "Which?" });
  await rig.tasks.resolve(id, "item1", { answer: "That" });
  await rig.end(id, LONG.join("\n\n"));
  await rig.tasks.send(id, "More");
  await rig.end(id, "Second answer");
  const stopped = gate();
  rig.after = ({ text }) => {
    if (text !== LONG[1]) return;
    rig.after = undefined;
    stopped.open(rig.stop());
    throw new Error("It arrived, and the process died.");
  };
  rig.start();
  await stopped.opened;
  rig.start();
  await rig.quiet();
  expect(rig.sent.map(({ text, isRepeat }) => [text.slice(-4), isRepeat])).toEqual([
    ["That", false],
    ["aaaa", false],
    ["bbbb", false],
    ["bbbb", true],
    ["cccc", false],
    ["More", false],
    ["swer", false],
  ]);
  expect(new Set(rig.sent.map(({ key }) => key)).size).toBe(6);
});

test("a chat that hangs, fails or throttles delays only itself, and keeps its order and its pace", async () => {
  const rig = await gatewayWith({ show: undefined, gapMs: 40 });
  const [hang, faults] = [gate(), [new Error("down"), new Throttled(10)]];
  rig.before = async ({ place }) => {
    if (place.chat !== "team") return;
    await hang.opened;
    if (faults.length > 0) throw faults.shift();
  };
  const slow = await rig.begin("Go");
  await rig.end(slow, LONG.join("\n\n"));
  await rig.end(await rig.begin("Go", { chat: "ops" }), "Quick");
  await until("the other chat's answer", () => rig.sent.length > 0);
  hang.open();
  await rig.quiet();
  expect([rig.texts(), faults]).toEqual([["Quick", ...LONG], []]);
  for (const at of [2, 3]) expect(rig.sent[at].at - rig.sent[at - 1].at).toBeGreaterThan(35);
  expect((await rig.journal.load(slow)).status).toBe("completed");
});

test("what can never be sent is a notice on the task, and nobody is asked to approve what was not shown", async () => {
  const rig = await gatewayWith();
  rig.before = ({ kind, text }) => {
    if (kind === "show" || text?.includes("bbb")) throw new Undeliverable("It was refused.");
  };
  const id = await rig.begin("Go");
  await rig.ask(id, { kind: "approval", text: LONG.join("\n") });
  await rig.quiet();
  await rig.end(id, "Still here");
  await rig.quiet();
  expect([rig.of("ask"), rig.texts().at(-1)]).toEqual([[], "Still here"]);
  expect(await rig.events(id, "notice")).toEqual([
    { text: "A message could not be sent to slack:team. It was refused." },
  ]);
});

test("a report tells only questions and results, and a reply in its thread goes on with the task", async () => {
  const rig = await gatewayWith();
  await expect(rig.tasks.create({ prompt: "x", chat: "slack:lobby" })).rejects.toThrow(
    'do not list "slack:lobby". They list slack:team, slack:ops, slack:ann.',
  );
  const { id } = await rig.tasks.create({ prompt: "Check the disks\nof all hosts", chat: "slack:ops" });
  await rig.call(id, "df");
  await rig.end(id, "All fine.");
  await rig.quiet();
  expect(rig.sent.map(({ text }) => text)).toEqual([`**Check the disks**\nTask ${id}\n\nAll fine.`]);
  await rig.write("And memory?", { chat: "ops", thread: "t1", isAddressed: false });
  await rig.end(id, "Fine too.");
  await rig.quiet();
  expect(rig.sent.slice(-2)).toMatchObject([{ kind: "show" }, { text: "Fine too.", place: { thread: "t1" } }]);
});

test("a user's report says whose it is", async () => {
  const rig = await gatewayWith();
  const lin = rig.tasks.as({ name: "lin-agent", user: "lin", via: "mcp", role: "user", mayApprove: false });
  const { id } = await lin.create({ prompt: "Check", chat: "slack:ann" });
  await rig.end(id, "Fine.");
  await rig.quiet();
  expect(rig.texts()).toEqual([`**Check**\nTask ${id} · \`lin\`\n\nFine.`]);
});

test("a report says how to answer where there are no threads, and where the service only sends", async () => {
  for (const [traits, hint] of [
    [{}, "begin your message with"],
    [{ listen: undefined, ask: undefined }, "tenax answer"],
  ]) {
    const rig = await gatewayWith({ hasThreads: false, ...traits });
    const { id } = await rig.tasks.create({ prompt: "Check", chat: "slack:ops" });
    await rig.ask(id, { kind: "question", text: "Which host?" });
    await rig.quiet();
    expect(rig.texts()).toEqual([expect.stringMatching(`Which host.*\n\n.*${hint} ${id}`)]);
  }
});

test("without threads, a task that its person has left names itself", async () => {
  const rig = await gatewayWith({ hasThreads: false });
  const left = await rig.begin("First");
  await rig.write("new");
  const current = await rig.begin("Second");
  for (const id of [left, current]) await rig.ask(id, { kind: "question", text: "Which?" }).then(rig.quiet);
  expect(rig.texts()).toEqual([
    `**First**\nTask ${left}\n\n**Question**\n\nWhich?\n\nTo reply, begin your message with ${left}`,
    "**Question**\n\nWhich?",
  ]);
});

test("a report that lands in a chat of another name goes on there, once", async () => {
  const said = [];
  const say = async (place, text) => said.push(`${place.chat} ${text.at(-1)}`) && { chat: "direct", thread: "t" };
  const rig = await gatewayWith({ say, gapMs: 300 });
  await rig.end((await rig.tasks.create({ prompt: "Check", chat: "slack:ann" })).id, LONG.join("\n\n"));
  await rig.quiet();
  await rig.stop();
  expect(said).toEqual(["ann a", "direct b", "direct c"]);
});

test("one process holds a service; the next takes over when it stops, has died, or has let its lease lapse", async () => {
  const rig = await gatewayWith();
  await rig.inbox();
  const { access } = rig.journal;
  const [stopFirst, other] = [rig.stop, new Lease(rig.journal, "slack")];
  rig.start();
  expect([await other.hold(), rig.inboxes.length]).toEqual([undefined, 1]);
  await stopFirst();
  await until("the second to listen", () => rig.inboxes.length === 2);
  await rig.stop();
  const { pid } = spawnSync(process.execPath, ["-e", ""]);
  const heldBy = async (row) => {
    await access.db.deleteFrom("leases").execute();
    const lease = { name: "slack", holder: "h", host: hostname(), pid, expires_at: "2999-01-01T00:00:00Z", ...row };
    await access.db.insertInto("leases").values(lease).execute();
    return (await other.hold()) === undefined;
  };
  expect([
    await heldBy({}),
    await heldBy({ host: "another" }),
    await heldBy({ host: "another", expires_at: "2001-01-01T00:00:00Z" }),
  ]).toEqual([false, true, false]);
});
