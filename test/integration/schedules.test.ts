import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { msToTs, tsToMs } from "@temporalio/common";
import { describe, expect, test } from "vitest";
import { timetableOf } from "../../src/tasks/timetable.js";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { ask, bash, httpError, inTurn } from "../support/scripted-model.js";
import { awaitFile, BIN, ROOT, Tenax, upload } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const runsOf = async (tenax, id) => (await tenax.client.list({ label: [`schedule:${id}`] })).tasks.reverse();
const nthRun = (tenax, id, number) => until(`run ${number}`, async () => (await runsOf(tenax, id))[number - 1]);
const get = async (tenax, id) => (await tenax.fetch(`/v1/schedules/${id}`)).json();
const numberOf = ({ text }) => Number(/This is run (\d+)/.exec(text)[1]);
const toldTo = (script, number) => script.of("root").find((request) => numberOf(request) === number).text;
const passed = (time) => until("the time to pass", () => Date.now() > time);

async function add(tenax, threads, { task, ...timing }) {
  const script = tenax.model.script(threads);
  return { ...script, ...(await tenax.client.createSchedule({ ...timing, task: { ...task, prompt: script.prompt } })) };
}

async function triggered(tenax, id) {
  return tenax.ended((await tenax.client.controlSchedule(id, "trigger")).lastRun.taskId);
}

async function clocksOf(tenax) {
  const ids = [];
  for await (const { scheduleId } of (await tenax.temporal()).schedule.list()) ids.push(scheduleId);
  return ids;
}

const clockOf = (tenax, id) =>
  until("Temporal to list it", async () => (await clocksOf(tenax)).find((name) => name.endsWith(id)));

describe("on one server", () => {
  const tenax = sharedTenax();

  test.concurrent("the example makes a schedule in the user's zone, and shows its first report", async () => {
    const script = tenax.model.script({ root: [bash("echo one >> covered.md"), "Nothing much happened."] }, "Temporal");
    mkdirSync(join(tenax.home, "bin"));
    symlinkSync(BIN, join(tenax.home, "bin/tenax"));
    const env = { PATH: `${tenax.home}/bin:${process.env.PATH}`, TZ: "Asia/Tokyo" };
    const { code, stdout } = await tenax.spawn([join(ROOT, "examples/morning-report.sh"), script.prompt], { env }).done;
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Nothing much happened\./);
    expect(stdout).toMatch(/Asia\/Tokyo, keeping its workspace\n +next +\w+day \S+ 07:00\n +last .* completed/);
    const { id } = (await tenax.client.listSchedules()).schedules.find(({ timezone }) => timezone === "Asia/Tokyo");
    expect((await runsOf(tenax, id))[0].labels).toEqual({ report: "morning", schedule: id });
    expect(toldTo(script, 1)).toMatch(/started by hand at .* in the time zone Asia\/Tokyo/);
  });

  test.concurrent("a time is skipped, for all to see, while the last run works", async () => {
    const { id } = await add(tenax, { root: [bash(awaitFile("go")), "Done."] }, { every: "2s" });
    const first = await nthRun(tenax, id, 1);
    const { reason } = await until("a skip", async () => (await get(tenax, id)).skipped);
    expect(reason).toMatch(new RegExp(`${first.id} is still \\w+, and runs do not overlap`));
    await expect(tenax.client.controlSchedule(id, "trigger")).rejects.toMatchObject({ status: 409 });
    expect((await tenax.cli("schedule", "ls")).stdout).toMatch(/skipped +\d+ times?, last on /);
    expect(await runsOf(tenax, id)).toHaveLength(1);
    tenax.touch(first.id, "go");
    const second = await nthRun(tenax, id, 2);
    expect(second.createdAt >= (await tenax.ended(first.id)).endedAt).toBe(true);
    await tenax.client.removeSchedule(id);
    await tenax.client.cancel(second.id);
  });

  test.concurrent("neither a question nor a block stops the next run, which is told of it", async () => {
    const replies = [ask("Which city?"), httpError(401, { error: { message: "Bad key" } })];
    const schedule = await add(
      tenax,
      { root: (request) => replies[numberOf(request) - 1] ?? "Fine." },
      { every: "2s" },
    );
    const { id } = schedule;
    await tenax.ended((await nthRun(tenax, id, 3)).id);
    const { superseded } = await tenax.client.controlSchedule(id, "pause");
    const [asked, blocked] = await runsOf(tenax, id);
    expect(asked).toMatchObject({ status: "cancelled", reason: expect.stringMatching(/Nobody answered.*Which city/) });
    expect(blocked.status).toBe("blocked");
    expect(superseded).toMatchObject({ count: 1, reason: expect.stringContaining(asked.id) });
    expect(toldTo(schedule, 2)).toMatch(/ended as cancelled: Nobody answered.*Which city/);
    expect(toldTo(schedule, 3)).toContain("ended as blocked");
  });

  test.concurrent("a trigger takes the place of a run that waits for a person", async () => {
    const { id } = await add(tenax, { root: inTurn(ask("Which?"), "Fine.") }, { every: "1d" });
    const { taskId } = (await tenax.client.controlSchedule(id, "trigger")).lastRun;
    await tenax.pending(taskId);
    expect((await triggered(tenax, id)).answer).toBe("Fine.");
    expect((await tenax.client.get(taskId)).status).toBe("cancelled");
  });

  test.concurrent("kept files outlive their run, with links as links", async () => {
    const outside = join(tenax.home, "outside");
    writeFileSync(outside, "Not the task's.");
    const making = `echo more >> in.txt; mkdir -p .hid/empty; echo : > .hid/x; chmod +x .hid/x; ln -s ${outside} link; mkfifo pipe`;
    const root = (request) => (numberOf(request) === 1 && request.turn === 0 ? bash(making) : "The price is 7.");
    const task = { files: [upload("in.txt", "given\n")] };
    const schedule = await add(tenax, { root }, { every: "1d", keepWorkspace: true, task });
    await tenax.client.remove((await triggered(tenax, schedule.id)).id);
    expect((await get(tenax, schedule.id)).lastRun.status).toBe("deleted");
    const { id, files } = await triggered(tenax, schedule.id);
    expect(tenax.read(id, "in.txt")).toBe("given\nmore\n");
    expect(lstatSync(tenax.path(id, ".hid/x")).mode & 0o100).toBeTruthy();
    expect(readlinkSync(tenax.path(id, "link"))).toBe(outside);
    expect([".hid/empty", "pipe"].map((name) => existsSync(tenax.path(id, name)))).toEqual([true, false]);
    expect(files).toEqual([]);
    expect(toldTo(schedule, 2)).toContain("<last_answer>\nThe price is 7.\n");

    await tenax.client.remove(id);
    const folder = join(tenax.home, "schedules", schedule.id);
    rmSync(join(folder, JSON.parse(readFileSync(join(folder, "schedule.json"), "utf8")).kept), { recursive: true });
    expect(tenax.read((await triggered(tenax, schedule.id)).id, "in.txt")).toBe("given\n");

    const clock = await clockOf(tenax, schedule.id);
    await tenax.client.removeSchedule(schedule.id);
    expect(existsSync(folder)).toBe(false);
    await expect((await tenax.temporal()).schedule.getHandle(clock).describe()).rejects.toThrow(/not found|completed/);
  });

  test.concurrent("each run has the inputs, however large, and nothing of the last run", async () => {
    const task = { files: [upload("big.txt", "x".repeat(5_000_000))] };
    const { id } = await add(tenax, { root: [bash("echo >> mine"), "Done."] }, { every: "1d", task });
    await triggered(tenax, id);
    const second = await triggered(tenax, id);
    expect([tenax.read(second.id, "big.txt").length, tenax.read(second.id, "mine")]).toEqual([5_000_000, "\n"]);
  });

  test.concurrent("a run that a crash left uncounted is not made again", async () => {
    const done = gate();
    const { id } = await add(tenax, { root: () => done.opened.then(() => "Done.") }, { every: "1d" });
    const record = join(tenax.home, "schedules", id, "schedule.json");
    cpSync(record, `${record}.before`);
    const { taskId } = (await tenax.client.controlSchedule(id, "trigger")).lastRun;
    cpSync(`${record}.before`, record);
    await expect(tenax.client.controlSchedule(id, "trigger")).rejects.toThrow(taskId);
    expect(await get(tenax, id)).toMatchObject({ runs: 1, lastRun: { taskId } });
    done.open();
  });

  test.concurrent("triggers at the same moment make one run", async () => {
    const done = gate();
    const { id } = await add(tenax, { root: () => done.opened.then(() => "Done.") }, { every: "1d" });
    const answers = await Promise.allSettled([1, 2, 3].map(() => tenax.client.controlSchedule(id, "trigger")));
    expect(answers.map(({ reason }) => reason?.status ?? 200).sort()).toEqual([200, 409, 409]);
    done.open();
  });

  test.concurrent("the times of a pause are not caught up", async () => {
    const schedule = await add(tenax, { root: ["Done."] }, { every: "3s" });
    const { runs, nextRunAt } = await tenax.client.controlSchedule(schedule.id, "pause");
    expect(nextRunAt).toBeUndefined();
    await passed(Date.now() + 6000);
    expect(await runsOf(tenax, schedule.id)).toHaveLength(runs);
    const resumedAt = Date.now();
    expect(Date.parse((await tenax.client.controlSchedule(schedule.id, "resume")).nextRunAt)).toBeGreaterThan(
      resumedAt,
    );
    expect((await tenax.ended((await nthRun(tenax, schedule.id, runs + 1)).id)).status).toBe("completed");
    await tenax.client.removeSchedule(schedule.id);
  });

  test.concurrent.for([
    ["0 9 13 * 5", "UTC"],
    ["0 0 * * 7", "Asia/Kolkata"],
    ["0 0 30 2 1", "UTC"],
    ["30 2 * * *", "America/New_York"],
    ["*/20 1,2 * * 0", "Europe/Berlin"],
    ["30 * * 3,10 0", "Europe/Berlin"],
    ["30 * * 3,11 0", "America/New_York"],
    ["0 0 * * *", "America/Santiago"],
    ["15 2 * * *", "Australia/Lord_Howe"],
  ])("Temporal fires at each time of %s in %s for a year", async ([cron, timezone]) => {
    const schedule = await add(tenax, { root: ["Done."] }, { cron, timezone });
    const [start, end] = [Date.now(), Date.now() + 366 * 86_400_000];
    const { startTime } = await (await tenax.temporal()).workflowService.listScheduleMatchingTimes({
      namespace: "default",
      scheduleId: await clockOf(tenax, schedule.id),
      startTime: msToTs(start),
      endTime: msToTs(end),
    });
    await tenax.client.removeSchedule(schedule.id);
    const timetable = timetableOf(schedule);
    const ours = [];
    for (let time = timetable.next(start); time < end; time = timetable.next(time)) ours.push(time);
    const theirs = startTime.map(tsToMs);
    expect(ours.length).toBeGreaterThan(3);
    expect(ours.filter((time) => !theirs.includes(time)).map((time) => new Date(time))).toEqual([]);
    // It also fires in the hour that comes twice, which starts nothing.
    expect(theirs.length - ours.length).toBeLessThan(7);
  });

  test.concurrent.for([
    [{ cron: "0 25 * * *" }, /cron: .*bad hour/],
    [{ every: "soon" }, /every: "soon"/],
    [{ every: "1d", timezone: "Berlin" }, /timezone: .*Europe\/Berlin/],
    [{ every: "1d", task: { prompt: " " } }, /task.prompt/],
    [{ every: "1d", task: { model: "none" } }, /model: /],
    [{ every: "1d", task: { outputSchema: { type: "nothing" } } }, /outputSchema: /],
    [{ every: "1d", task: { labels: { schedule: "mine" } } }, /labels: /],
    [{ every: "1d", task: { files: [upload("../out", "")] } }, /outside the workspace/],
    [{ every: "1d", task: { files: [upload("a", ""), upload("./a", "")] } }, /Two files/],
    [{ every: "1d", keepWorkspace: true, task: { repo: ROOT } }, /fresh copy/],
  ])("%o is refused", async ([given, cause]) => {
    const adding = tenax.client.createSchedule({ ...given, task: { prompt: "Go.", ...given.task } });
    await expect(adding).rejects.toMatchObject({ status: 400, message: expect.stringMatching(cause) });
  });

  test.concurrent("an id that names no schedule is not found, and the routes are described", async () => {
    for (const id of ["s-none", "../tasks", `s-${"x".repeat(500)}`])
      await expect(tenax.client.removeSchedule(id)).rejects.toMatchObject({ status: 404 });
    expect(await tenax.cli("schedule", "add", "Go.")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--cron/),
    });
    expect((await (await tenax.fetch("/openapi.json")).json()).paths).toHaveProperty(["/v1/schedules/{id}/trigger"]);
  });

  test("a home that shares the namespace has its own, and tidies what was removed while it was down", async () => {
    const ours = await add(tenax, { root: ["Done."] }, { every: "1d" });
    const other = new Tenax(tenax.model, { env: { TEMPORAL_ADDRESS: tenax.temporalAddress } });
    try {
      await other.start();
      expect(await other.client.listSchedules()).toEqual({ schedules: [] });
      const { id } = await add(other, { root: ["Done."] }, { every: "1d" });
      const clock = await clockOf(tenax, id);
      await other.kill();
      expect((await other.cli("schedule", "rm", id)).code).toBe(0);
      await other.start();
      await until("its clock to go", async () => !(await clocksOf(tenax)).includes(clock));
      await clockOf(tenax, ours.id);
    } finally {
      await other.dispose();
    }
  });
});

testAlone("a morning report goes on after a kill in the middle of a run, and catches up once", async ({ tenax }) => {
  const root = (request) => {
    const number = numberOf(request);
    if (request.turn > 0) return `Report ${number}.`;
    return bash(`echo ${number} >> runs; ${number === 2 ? awaitFile("go") : ""}`);
  };
  const script = tenax.model.script({ root });
  await tenax.start();
  const flags = ["--every", "3s", "--timezone", "Europe/Berlin", "--keep-workspace", "--label", "team:ops"];
  const id = (await tenax.cli("schedule", "add", script.prompt, ...flags)).stdout.trim();
  const second = await nthRun(tenax, id, 2);
  await until("its command", () => tenax.read(second.id, "runs") === "1\n2\n");
  await tenax.kill();
  const killedAt = Date.now();
  tenax.touch(second.id, "go");
  expect((await tenax.cli("schedule", "ls")).stderr).toContain("nothing fires until");
  await passed(killedAt + 10_000);
  const restartedAt = Date.now();
  await tenax.start();

  const fourth = await tenax.ended((await nthRun(tenax, id, 4)).id);
  expect((await tenax.cli("schedule", "pause", id)).stdout).toMatch(/next +paused/);
  expect(tenax.read(fourth.id, "runs")).toBe("1\n2\n3\n4\n");
  const runs = (await runsOf(tenax, id)).slice(0, 4);
  expect(runs.map(({ answer }) => answer)).toEqual(["Report 1.", "Report 2.", "Report 3.", "Report 4."]);
  expect(runs.slice(1).every(({ createdAt }, index) => createdAt >= runs[index].endedAt)).toBe(true);
  expect(fourth.labels).toEqual({ team: "ops", schedule: id });
  expect(toldTo(script, 3)).toMatch(/time zone Europe\/Berlin.*catch-up run.*<last_answer>\nReport 2\./s);
  // The one run stands for all the times of the downtime, so the next is for a time after it.
  const timeOf = (number) => Date.parse(/\((\S+Z)\)/.exec(toldTo(script, number))[1]);
  expect(timeOf(3)).toBeGreaterThan(restartedAt - 3000);
  expect(timeOf(4)).toBeGreaterThan(restartedAt);
});

testAlone("what is added with no server, or that Temporal has lost, fires once one runs", async ({ tenax }) => {
  const script = tenax.model.script({ root: ["Done."] });
  writeFileSync(join(tenax.home, "tenax.toml"), `[llm.spare]\nmodel = "spare"\nbase_url = "${tenax.model.url}"`);
  const edit = (id, change) => {
    const path = join(tenax.home, "schedules", id, "schedule.json");
    const stored = JSON.parse(readFileSync(path, "utf8"));
    writeFileSync(`${path}.new`, JSON.stringify({ ...stored, ...change(stored) }));
    renameSync(`${path}.new`, path);
  };
  const addOffline = async (...flags) => {
    const { stdout, stderr } = await tenax.cli("schedule", "add", script.prompt, "--every", "1d", ...flags);
    expect(stderr).toContain("nothing fires until");
    // As in a backup from five days ago.
    edit(stdout.trim(), ({ coveredUntil }) => ({ coveredUntil: coveredUntil - 5 * 86_400_000 }));
    return stdout.trim();
  };
  const [id, broken] = [await addOffline(), await addOffline("--model", "spare")];
  rmSync(join(tenax.home, "tenax.toml"));
  await tenax.start();
  await tenax.ended((await nthRun(tenax, id, 1)).id);
  expect(toldTo(script, 1)).toContain("catch-up run");
  const { runs, nextRunAt } = await get(tenax, id);
  expect([runs, Date.parse(nextRunAt) > Date.now()]).toEqual([1, true]);
  expect(await until("a fault", async () => (await get(tenax, broken)).heldUp)).toMatch(/model: .*spare/);
  edit(broken, ({ fault }) => ({ fault: { ...fault, since: fault.since - 3_600_000 } }));
  const skipped = await until("a skip", async () => (await get(tenax, broken)).skipped);
  expect(skipped.reason).toMatch(/could not be made: model: .*spare/);
});

testAlone("kept files and the last answer outlive retention, a backup and its restore", async ({ tenax }) => {
  writeFileSync(join(tenax.home, "tenax.toml"), "[retention]\ntasks_days = 0.000001");
  await tenax.start();
  const schedule = await add(
    tenax,
    { root: [bash("echo run >> runs; cat runs"), "Noted."] },
    { every: "1d", keepWorkspace: true },
  );
  await tenax.client.controlSchedule(schedule.id, "trigger");
  await until("retention", async () => (await get(tenax, schedule.id)).lastRun.status === "deleted");
  const restored = new Tenax(tenax.model);
  const file = join(tenax.home, "..", `${schedule.id}.tar.gz`);
  try {
    expect((await tenax.cli("backup", file)).code).toBe(0);
    await tenax.kill();
    expect((await restored.cli("restore", file)).code).toBe(0);
    await restored.start();
    await clockOf(restored, schedule.id);
    await restored.client.controlSchedule(schedule.id, "trigger");
    const { last, text } = await until("the second run", () => schedule.of("root")[3]);
    expect(last).toContain("run\nrun");
    expect(text).toContain("<last_answer>\nNoted.");
  } finally {
    rmSync(file, { force: true });
    await restored.dispose();
  }
});
