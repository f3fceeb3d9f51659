import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { contentsOf } from "../support/folders.js";
import { ask, bash, editor, plan, terminate, together } from "../support/scripted-model.js";
import { awaitFile, statuses, upload } from "../support/tenax.js";
import { until } from "../support/wait.js";

const tenax = sharedTenax();
const fork = async (id, afterEvent, prompt?) => tenax.ended((await tenax.client.fork(id, { afterEvent, prompt })).id);
const ofType = (events, type) => events.filter((event) => event.type === type);
const linesOf = async (id) =>
  (await tenax.client.export(id, "jsonl"))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const askedBy = (requests, id) => requests.filter(({ headers }) => headers["x-tenax-task"] === id);
/** The usual reply, but in a fork that was told to stop. */
const unlessTold =
  (...replies) =>
  ({ text, turn }) =>
    text.includes("Stop here.") ? "Stopped." : replies[turn];

describe("a fork", () => {
  test("has the earlier files and conversation, and the original's stay as they are", async () => {
    const root = unlessTold(
      bash("echo one > a; echo ran >> log; mkdir empty; cd empty"),
      bash("cd ..; echo two > a; echo new > b; rm given"),
      "Done.",
    );
    const { id, requests } = await tenax.run({ root }, { files: [upload("given", "input")], labels: { team: "x" } });
    const [events, before] = [await tenax.events(id), contentsOf(tenax.path(id))];
    const afterEvent = ofType(events, "tool_result")[0].id;
    const task = await fork(id, afterEvent, "Stop here.");

    expect(task).toMatchObject({ status: "completed", answer: "Stopped.", labels: { team: "x" } });
    expect(task.forkedFrom).toEqual({ task: id, afterEvent });
    expect(task.usage.turns).toBe(1);
    expect(task.files.map(({ path }) => path)).toEqual(["a", "log"]);
    expect(["a", "b", "given", "log"].map((name) => tenax.read(task.id, name))).toEqual([
      "one\n",
      undefined,
      "input",
      "ran\n",
    ]);
    expect(askedBy(requests, task.id)[0]).toMatchObject({ turn: 1, results: ["[exit code 0]"] });
    expect((await tenax.events(task.id)).slice(0, afterEvent)).toEqual(events.slice(0, afterEvent));
    expect([await tenax.events(id), contentsOf(tenax.path(id))]).toEqual([events, before]);

    // It needs nothing of the original, even to be forked at a copied event.
    await tenax.client.remove(id);
    const second = await fork(task.id, 2, "Stop here.");
    expect(Object.keys(contentsOf(tenax.path(second.id)))).toEqual(["given"]);
  });

  test("from every event of a plan finishes, and repeats nothing that was done by then", async () => {
    const { id, requests } = await tenax.run({
      root: [plan("First", "Second"), "Both are done."],
      1: [{ text: "Writing.", ...bash("echo 1 >> log") }, "One."],
      2: [editor("create", "two", { file_text: "2" }), "Two."],
    });
    const events = await tenax.events(id);
    const [firstResult] = ofType(events, "tool_result");
    const firstReply = events.find(({ data }) => data.text === "Writing.");
    const planned = ofType(events, "plan")[0];
    const tasks = await Promise.all(events.map((event) => fork(id, event.id)));
    for (const [index, task] of tasks.entries()) {
      const [at, then] = [index + 1, events.slice(0, index + 1)];
      expect([at, task.status, task.answer]).toEqual([at, "completed", "Both are done."]);
      // This script does not repeat a call that it is told was not run.
      const hasPlan = at >= planned.id || at < planned.id - 1;
      expect([at, task.plan && statuses(task)]).toEqual([at, hasPlan ? ["completed", "completed"] : undefined]);
      const isSkipped = !hasPlan || (at >= firstReply.id && at < firstResult.id);
      expect([at, tenax.read(task.id, "log")]).toEqual([at, isSkipped ? undefined : "1\n"]);
      const said = ofType(then, "message").map(({ data }) => data.text);
      const asked = askedBy(requests, task.id).map(({ thread, turn }) => `${thread}/${turn}`);
      for (const [text, request] of [
        ["Writing.", "1/0"],
        ["One.", "1/1"],
        ["Two.", "2/1"],
        ["Both are done.", "root/1"],
      ])
        if (said.includes(text)) expect(asked, `after event ${at}`).not.toContain(request);
      const report = askedBy(requests, task.id).findLast(({ thread }) => thread === "root");
      if (hasPlan && report)
        expect(report.text.split("Step 2 (Second): completed"), `after event ${at}`).toHaveLength(2);
    }
    expect(tasks.at(-1)).toMatchObject({ verifiedBy: "steps", usage: { modelCalls: 0 } });
  });

  test("of a running task tells the model what was cut off and what was not run", async () => {
    const { id, requests } = await tenax.submit({
      root: [plan({ title: "Slow", needs: [] }, { title: "Quick", needs: [] }), "Done."],
      1: [together(bash(`echo x >> begun; ${awaitFile("go")}`), bash("echo x > later")), "One."],
      2: [bash(awaitFile("begun")), "Two."],
    });
    await tenax.until(id, (task) => task.plan?.steps[1].status === "completed");
    const { code, stdout } = await tenax.cli("fork", id);
    const task = await tenax.ended(stdout.trim());
    expect([code, task.status, tenax.read(task.id, "begun"), tenax.read(task.id, "later")]).toEqual([
      0,
      "completed",
      "x\n",
      undefined,
    ]);
    expect(askedBy(requests, task.id)[0].results).toEqual([
      expect.stringContaining("cut off"),
      expect.stringContaining("not run"),
    ]);
    tenax.touch(id, "go");
    expect([(await tenax.ended(id)).status, tenax.read(id, "later")]).toEqual(["completed", "x\n"]);
  });

  test("has a file that a person put only from that event on, and keeps an answer", async () => {
    const { id } = await tenax.submit({ root: [ask("Which?"), ({ results }) => `Took ${results[0]}`] });
    const item = await tenax.pending(id);
    await tenax.client.writeFile(id, "late", "text");
    await tenax.client.resolve(id, item.id, { answer: "blue" });
    const resolved = ofType(await tenax.events(id), "resolved")[0];
    const [before, after] = [await fork(id, resolved.id - 3), await fork(id, resolved.id)];
    expect([tenax.read(before.id, "late"), tenax.read(after.id, "late")]).toEqual([undefined, "text"]);
    expect([before.answer, after.answer]).toEqual([expect.stringContaining("not run"), "Took blue"]);
  });

  test("of a blocked task goes on as if resumed, with its baseline and packages", async () => {
    const { id } = await tenax.run({ root: [bash("true"), terminate("blocked", "No key."), "Done."] });
    const inside = (task, path) => join(tenax.home, "tasks", task, path);
    mkdirSync(inside(id, "baseline"));
    for (const path of ["baseline/HEAD", "scratch/home/package"]) writeFileSync(inside(id, path), path);
    const task = await fork(id, undefined);
    expect([task.status, (await tenax.client.get(id)).status]).toEqual(["completed", "blocked"]);
    for (const path of ["baseline/HEAD", "scratch/home/package"])
      expect(readFileSync(inside(task.id, path), "utf8")).toBe(path);
  });

  test("has what the set-up made, and runs it again only from before its end", async () => {
    const { id } = await tenax.run({ root: [bash("true"), "Done."] }, { setup: "echo $RANDOM$RANDOM >> made" });
    const [call] = ofType(await tenax.events(id), "tool_call");
    const [before, after] = [await fork(id, 2), await fork(id, call.id)];
    expect(tenax.read(after.id, "made")).toBe(tenax.read(id, "made"));
    expect(tenax.read(before.id, "made")).toMatch(/^\d+\n$/);
    expect(tenax.read(before.id, "made")).not.toBe(tenax.read(id, "made"));
  });

  test("is refused with the cause where the event or its snapshot is missing", async () => {
    const { id, task } = await tenax.run({
      root: [bash("echo > ../snapshots; echo a > a"), bash("echo b > b"), bash("rm ../snapshots"), "Done."],
    });
    const events = await tenax.events(id);
    expect(task.status).toBe("completed");
    expect(ofType(events, "notice").filter(({ data }) => data.text.includes("no snapshot"))).toHaveLength(1);
    const results = ofType(events, "tool_result");
    await expect(fork(id, results[1].id)).rejects.toMatchObject({
      status: 409,
      message: expect.stringContaining("snapshot failed"),
    });
    expect(tenax.read((await fork(id, results[2].id)).id, "b")).toBe("b\n");

    rmSync(join(tenax.home, "tasks", id, "snapshots"), { recursive: true });
    await expect(fork(id, results[2].id)).rejects.toThrow("removed");
    expect(tenax.read((await fork(id, events.length)).id, "b")).toBe("b\n");
    for (const bad of [0, -1, events.length + 1])
      await expect(fork(id, bad)).rejects.toMatchObject({
        status: 400,
        message: expect.stringContaining(`1 to ${events.length}`),
      });
    for (const bad of [1.5, "3", null]) await expect(fork(id, bad)).rejects.toThrow("whole number");
    await expect(fork("nobody", 1)).rejects.toMatchObject({ status: 404 });
    expect(await tenax.cli("fork", id, "--after", "last")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("whole number"),
    });
  });
});

describe("an export", () => {
  const hostile = "```\n# Title <script>x</script> [a](http://b)\n````";

  test("has every event with its id, and text stays text", async () => {
    const root = [plan(`Step ${hostile}`), hostile];
    const { id, task } = await tenax.run({ root, 1: [bash("seq 3"), "Counted."] }, { labels: { note: "<b>" } });
    const events = await tenax.events(id);
    const { temporalUrl: _, ...stored } = task;
    expect(await linesOf(id)).toEqual([{ type: "task", data: stored }, ...events]);

    const { code, stdout } = await tenax.cli("export", id);
    expect([code, stdout]).toEqual([0, expect.stringContaining(`\`\`\`\`\`text\n${hostile}\n\`\`\`\`\`\n`)]);
    const prose = stdout.replace(/^(`{3,})\w+\n[\s\S]*?\n\1$/gm, "");
    expect(prose).not.toMatch(/(?<!\\)[<[`]|^# Title/m);
    expect(prose.match(/^### Event \d+/gm)).toEqual(events.map((event) => `### Event ${event.id}`));
    await expect(tenax.client.export(id, "pdf")).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining("jsonl"),
    });
  });

  test("of a task that waits ends at its last event so far", async () => {
    const { id } = await tenax.submit({ root: [ask("Well?")] });
    await until("the wait", async () => (await linesOf(id)).at(-1).data.status === "waiting");
    expect(ofType(await linesOf(id), "pending")).toMatchObject([{ data: { text: "Well?" } }]);
  });
});
