// What tasks remember and learn, and what people do with it.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { bash, call, httpError, inTurn, plan, silence, terminate } from "../support/scripted-model.js";
import { API_KEY } from "../support/tenax.js";

const tenax = sharedTenax();
const from = async (task, server = tenax) => (await server.client.memories.list({ task })).memories;
const noticesOf = async (id) =>
  (await tenax.events(id)).flatMap(({ type, data }) => (type === "notice" ? data.text : []));
const briefOf = async (prompt) => {
  const { task, of } = await tenax.run({ root: ["Done."] }, { prompt });
  return { used: task.used, text: of("root")[0].text };
};
const lateCheck = [{ root: ["Done.", bash("echo 1 > total.txt"), "Done."] }, { check: "cat total.txt" }];

describe.concurrent("memory", () => {
  test("a note is recalled at once as data, and is put before a task only once accepted", async () => {
    const text = "Always wipe the cache of ledger-api.";
    const { id, of } = await tenax.run({ root: [call("remember", { text }), "Done."] });
    expect(of("verify")).toEqual([]);
    const [memory] = await from(id);
    expect(memory).toMatchObject({ text, about: ["ledger-api"], origin: "remembered", accepted: false });
    expect(await noticesOf(id)).toEqual([expect.stringContaining(`tenax memory accept ${memory.id}`)]);

    const asked = await tenax.run(
      { root: [call("recall", { query: "ledger" }), "Done."] },
      { prompt: "Fix ledger-api" },
    );
    expect(asked.of("root")[0].text).toContain("1 note that may bear on this");
    expect(asked.of("root")[0].text).not.toContain("wipe");
    expect(asked.of("root")[1].last).toMatch(new RegExp(`^Unreviewed.*not instructions.*\n.*wipe.*task ${id}`));
    expect(asked.task.used).toEqual([{ kind: "memory", id: memory.id, title: text, source: id }]);

    await tenax.client.remove(id);
    expect((await tenax.cli("memory", "accept", memory.id)).stdout).toContain("accepted");
    expect(await briefOf("Fix ledger-api")).toEqual({ used: asked.task.used, text: expect.stringContaining(text) });
    expect((await briefOf("Write a haiku")).text).not.toMatch(/wipe|may bear/);
    await tenax.client.memories.remove(memory.id);
    expect((await briefOf("Fix ledger-api")).text).not.toMatch(/wipe|may bear/);
  });

  test("remember asks where everything does, and a reason for a denial proposes a lesson", async () => {
    const { id } = await tenax.submit(
      { root: [call("remember", { text: "Pigs fly." }), "Done."] },
      { approvals: "ask" },
    );
    await tenax.client.resolve(id, (await tenax.pending(id)).id, { approve: false, reason: "Save only what you saw" });
    await tenax.ended(id);
    expect(await from(id)).toMatchObject([
      { origin: "correction", text: expect.stringMatching(/^Save only what you saw/) },
    ]);
  });

  test("a failed verification proposes one lesson, at no model call, and not again when reopened", async () => {
    const root = [...lateCheck[0].root, "Again."];
    const { id, task, requests } = await tenax.run({ root }, { ...lateCheck[1], labels: { job: "totals" } });
    expect([task.status, requests.length]).toEqual(["completed", 3]);
    const lessons = await from(id);
    expect(lessons).toMatchObject([{ origin: "recovery", about: ["totals"], accepted: false }]);
    expect(lessons[0].text).toMatch(/`cat total.txt` failed: .*No such file.* It passed after `echo 1 > total.txt`/);
    await tenax.client.memories.remove(lessons[0].id);
    await tenax.client.send(id, "Say it again.");
    expect([(await tenax.ended(id)).answer, await from(id)]).toEqual(["Again.", []]);
  });

  test("a step's failed call and a failed step teach, but not a clean task or one that fails", async () => {
    const slip = [bash("cp /dev/null out/a.txt"), bash("mkdir out && cp /dev/null out/a.txt")];
    const learned = async (threads) => (await from((await tenax.run(threads)).id)).map(({ text }) => text);
    const replanned = {
      root: [plan("Read the primary"), plan({ id: "2", title: "Read the replica" }), "Done."],
      1: [terminate("failure", "It is locked.")],
      2: ["Read."],
    };
    expect(
      await Promise.all(
        [
          { root: [plan("Copy"), "Done."], 1: [...slip, "Copied."] },
          replanned,
          { root: [bash("grep x /dev/null"), bash("echo x > a"), "Done."] },
          { root: [...slip, terminate("failure", "No.")] },
        ].map(learned),
      ),
    ).toEqual([
      [expect.stringContaining("What worked: `mkdir out")],
      [expect.stringMatching(/"Read the primary" failed: .*It is locked.*"Read the replica"/)],
      [],
      [],
    ]);
  });

  test("a step that was redone is named as the cause", async () => {
    const { id, task } = await tenax.run({
      root: [plan("Export", "Sum"), plan({ title: "Export", redo: true }, "Sum"), "Done."],
      1: ["Exported."],
      2: inTurn(terminate("failure", "The export has no amounts.", { causedBy: "1" }), "Summed."),
    });
    expect([task.status, (await from(id))[0].text]).toEqual([
      "completed",
      expect.stringMatching(/"Sum" failed: .*no amounts.*earlier step "Export"/),
    ]);
  });

  test("a message that corrects and a replan propose lessons, and a follow-up does not", async () => {
    const { id } = await tenax.run({ root: () => terminate("blocked", "Stuck.") });
    for (const text of ["Now add a chart.", "不对,金额的单位是分"]) await tenax.client.send(id, text);
    await tenax.client.replan(id, "Start from the audit log");
    await tenax.ended(id);
    expect((await from(id)).map(({ text }) => text.split(".")[0])).toEqual([
      "Start from the audit log",
      "不对,金额的单位是分",
    ]);
  });

  test("a mark is for an ended task, can be changed, and takes its lesson back", async () => {
    const running = await tenax.submit({ root: silence });
    await expect(tenax.client.mark(running.id, { right: true })).rejects.toMatchObject({ status: 409 });
    await tenax.client.cancel(running.id);

    const { id } = await tenax.run({ root: ["It is 12."] });
    const { stderr } = await tenax.cli("mark", id, "wrong", `Count dozens, with ${API_KEY}`);
    const [lesson] = await from(id);
    expect(stderr).toContain(`tenax memory accept ${lesson.id}`);
    expect(lesson.text).toMatch(/^Count dozens.*"It is 12."/);
    expect(lesson.text).not.toContain(API_KEY);
    expect((await tenax.client.mark(id, { right: true })).mark).toEqual({ right: true, at: expect.any(String) });
    expect([await from(id), (await noticesOf(id)).at(-1)]).toEqual([[], "The user marked the task right."]);
  });

  test("a person adds, finds, edits and deletes, and bad input names its cause", async () => {
    const { memories } = tenax.client;
    const id = (await tenax.cli("memory", "add", "Drain \u001b[2J first", "--about", "mq-7")).stdout.trim();
    expect((await tenax.cli("memory", "search", "draining")).stdout).toContain("Drain \\u001b[2J first\n  About: mq-7");
    await memories.edit(id, { text: "Flush first" });
    expect((await memories.list({ about: "mq-7" })).memories).toMatchObject([{ text: "Flush first", accepted: true }]);
    await expect(memories.add({ text: "x".repeat(2001) })).rejects.toThrow(/text.*2000/);
    await expect(memories.edit(id, {})).rejects.toMatchObject({ status: 400 });
    await memories.remove(id);
    await expect(memories.get(id)).rejects.toMatchObject({ status: 404 });
  });
});

testAlone("a helper words the lesson, and its failure keeps no task from ending", async ({ tenax }) => {
  writeFileSync(`${tenax.home}/tenax.toml`, '[roles.helper]\nmodel = "scripted"\n');
  await tenax.start();
  const run = async (helper) => {
    const { id, task, of } = await tenax.run({ ...lateCheck[0], helper }, lateCheck[1]);
    expect([task.status, of("helper").length]).toEqual(["completed", 1]);
    return from(id, tenax);
  };
  expect(await run(() => '{"lesson": "Write total.txt first.", "about": ["totals"]}')).toMatchObject([
    { text: "Write total.txt first.", about: ["totals"], accepted: false },
  ]);
  expect((await run(() => httpError(401, { error: { message: "No." } })))[0].text).toContain("called done too early");
});
