import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { testAlone as test } from "../support/fixtures.js";
import { contentsOf } from "../support/folders.js";
import { ask, bash, call, plan, together } from "../support/scripted-model.js";
import { awaitFile, statuses, Tenax, tempDir } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const dir = tempDir();
const others = [];
const emptyHome = (model) => others[others.push(new Tenax(model)) - 1];
afterAll(async () => {
  for (const other of others) await other.dispose();
  rmSync(dir, { recursive: true });
});

test("tasks that are backed up in the middle finish in an empty home, and in the original", async ({ tenax }) => {
  await tenax.start();
  const reply = gate();
  const slow = bash(`echo ran >> log; ${awaitFile("go")}`);
  const lastResult = ({ results }) => results.at(-1);
  const done = await tenax.run({
    root: [bash("echo 1 > a; ln -s a link; mkfifo pipe"), bash("echo 2 > a; rm pipe"), "Done.", "Again."],
  });
  const thinking = await tenax.submit({ root: [bash("echo ran >> log"), () => reply.opened.then(() => "Thought.")] });
  const running = await tenax.submit({ root: [together(slow, bash("echo next >> log")), ({ results }) => results[0]] });
  const checking = await tenax.submit(
    { root: ["Done.", "Done again."] },
    { check: `test -e log || { echo ran >> log; ${awaitFile("go")}; }` },
  );
  const sleeping = await tenax.submit({ root: [call("sleep", { seconds: 3600 }), lastResult] });
  const asking = await tenax.submit({ root: [ask("Which?"), lastResult] });
  const planning = await tenax.submit({
    root: [plan("First", { title: "Slow", needs: ["1"] }, { title: "Ask", needs: ["1"] }), "Planned."],
    1: [bash("echo first >> log"), "One."],
    2: [slow, "Two."],
    3: [ask("Sure?"), lastResult],
  });
  await until("the model call", () => thinking.of("root").length === 2);
  for (const { id } of [running, checking, planning])
    await until("a command", () => tenax.read(id, "log")?.includes("ran"));
  const { reason } = await tenax.until(sleeping.id, ({ status }) => status === "waiting");
  const items = [await tenax.pending(asking.id), await tenax.pending(planning.id)];
  const action = { type: "startWorkflow", workflowType: "other", taskQueue: "other" };
  await (await tenax.temporal()).schedule.create({
    scheduleId: "kept",
    spec: { intervals: [{ every: "1d" }] },
    action,
  });

  const file = join(dir, "middle.tar.gz");
  expect(await tenax.cli("backup", file)).toMatchObject({ code: 0, stdout: expect.stringContaining("7 tasks") });
  expect([statSync(file).mode & 0o777, readdirSync(dir).filter((name) => name.startsWith("."))]).toEqual([0o600, []]);
  const copy = emptyHome(tenax.model);
  expect(await copy.cli("restore", file)).toMatchObject({ code: 0, stderr: expect.stringContaining("the 6 that") });
  await copy.start();
  expect((await (await copy.temporal()).schedule.getHandle("kept").describe()).action).toMatchObject(action);
  expect((await copy.until(sleeping.id, ({ status }) => status === "waiting")).reason).toBe(reason);
  reply.open();

  for (const home of [copy, tenax]) {
    for (const [index, { id }] of [asking, planning].entries()) {
      expect(await home.pending(id)).toEqual(items[index]);
      await home.client.resolve(id, items[index].id, { answer: "Blue." });
    }
    await home.client.send(sleeping.id, "Wake up.");
    // The original's commands are still there to be let go, after all that the copy has done.
    if (home === tenax) for (const { id } of [running, checking, planning]) tenax.touch(id, "go");
    const all = [thinking, running, checking, sleeping, asking, planning];
    const tasks = await Promise.all(all.map(({ id }) => home.ended(id)));
    expect(tasks.map(({ status }) => status)).toEqual(all.map(() => "completed"));
    expect(tasks.map(({ answer }) => answer)).toEqual([
      "Thought.",
      expect.stringContaining(home === copy ? "Outcome unknown" : "[exit code 0]"),
      home === copy ? "Done again." : "Done.",
      expect.stringContaining("A message woke you"),
      "Blue.",
      "Planned.",
    ]);
    expect(statuses(tasks[5])).toEqual(["completed", "completed", "completed"]);
    const logs = [thinking, running, checking, planning].map(({ id }) => home.read(id, "log"));
    expect(logs).toEqual(["ran\n", "ran\nnext\n", "ran\n", "first\nran\n"]);
  }
  for (const { requests } of [thinking, running, sleeping, asking, planning])
    expect(requests.filter(({ thread, turn }) => thread === "root" && turn === 0)).toHaveLength(1);

  expect(contentsOf(copy.path(done.id))).toEqual(contentsOf(tenax.path(done.id)));
  const afterEvent = (await copy.events(done.id)).find(({ type }) => type === "tool_result").id;
  await copy.client.pause((await copy.client.fork(done.id, { afterEvent: 1 })).id);
  const early = await copy.client.fork(done.id, { afterEvent: afterEvent + 1 });
  await copy.ended(early.id);
  expect(copy.read(early.id, "link")).toBe("1\n");
});

test("a task that never stops writing is restored with the files that its journal knows of", async ({ tenax }) => {
  await tenax.start();
  let last = Number.POSITIVE_INFINITY;
  const { id } = await tenax.submit({ root: ({ turn }) => (turn < last ? bash(`echo ${turn} >> log`) : "Done.") });
  await tenax.written(id, "log");
  const file = join(dir, "busy.tar.gz");
  expect((await tenax.cli("backup", file)).code).toBe(0);
  await tenax.client.cancel(id);
  last = tenax.read(id, "log").split("\n").length + 2;
  const copy = emptyHome(tenax.model);
  expect((await copy.cli("backup", "restore", file)).code).toBe(0);
  await copy.start();
  expect((await copy.ended(id)).status).toBe("completed");
  const results = (await copy.events(id)).filter(({ type }) => type === "tool_result");
  const lines = copy.read(id, "log").trimEnd().split("\n").map(Number);
  const isCertain = (turn) => !results[turn].data.isError;
  expect(new Set(lines).size).toBe(lines.length);
  expect(lines.filter(isCertain)).toEqual([...results.keys()].filter(isCertain));
});

test("bad input is refused with its cause, and leaves nothing behind", async ({ tenax }) => {
  const refused = async (home, args, cause) =>
    expect(await home.cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  const file = join(dir, "small.tar.gz");
  await refused(tenax, ["backup", file], "no journal");
  await tenax.cli("ls");
  await refused(tenax, ["backup", join(dir, "missing", "file")], "Cannot write");
  await refused(tenax, ["backup", join(tenax.home, "file")], "inside the home");
  await refused(tenax, ["backup", dir], "not an ordinary file");
  expect((await tenax.cli("backup", file)).code).toBe(0);
  await refused(tenax, ["restore", file], "is not empty");

  const whole = readFileSync(file);
  const flipped = Buffer.from(whole);
  // One changed bit can stand for the same bytes, as within a run of zeros.
  for (let at = 0; at < 32; at++) flipped[(whole.length >> 1) + at] ^= 0xff;
  const copy = emptyHome();
  await refused(copy, ["restore", join(dir, "none")], "no file");
  for (const bytes of [whole.subarray(0, -4), flipped, "text", ""]) {
    writeFileSync(join(dir, "bad"), bytes);
    await refused(copy, ["restore", join(dir, "bad")], "not a whole backup");
    expect(readdirSync(copy.home)).toEqual([]);
  }
  expect([(await copy.cli("restore", file)).code, existsSync(join(copy.home, "journal.db"))]).toEqual([0, true]);
});
