import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { act } from "../../src/activities/act.js";
import { Boxes } from "../../src/computer/boxes.js";
import { host } from "../../src/computer/host.js";
import { listFromPs } from "../../src/computer/processes.js";
import { TaskFiles } from "../../src/computer/task-files.js";
import { UNPLACED_EPOCH } from "../../src/core/placement.js";
import { Models } from "../../src/model/models.js";
import { policyOf } from "../../src/network/policy.js";
import { createLog } from "../../src/settings/log.js";
import { Profiles } from "../../src/settings/profiles.js";
import { loadSettings } from "../../src/settings/settings.js";
import { Journal } from "../../src/store/journal.js";
import { Telemetry } from "../../src/telemetry/telemetry.js";
import { bash } from "../../src/tools/bash.js";
import { works } from "../support/programs.js";
import { tempDir } from "../support/tenax.js";
import { until } from "../support/wait.js";

const dir = tempDir();
const settings = loadSettings({ TENAX_HOME: dir, TENAX_CACHE: dir });
const boxes = new Boxes(host({ env: { PATH: process.env.PATH } }, false), settings);
afterAll(() => rmSync(dir, { recursive: true }));

async function machineFor(taskId) {
  const machine = new TaskFiles(settings.home.tasksDir, taskId);
  await machine.create();
  return machine;
}

test("of many that start one job at once, one runs it", async () => {
  const machine = await machineFor("race");
  const room = await boxes.open(machine.dirs, policyOf(settings.network));
  await Promise.all(Array.from({ length: 12 }, () => machine.jobs.job("a").start(room.bash("echo ran >> log"))));
  await until("its end", () => machine.jobs.job("a").state.phase === "exited");
  expect(readFileSync(join(machine.dirs.workspace, "log"), "utf8")).toBe("ran\n");
});

test("after a reboot, a command that may have started is not started", async () => {
  const machine = await machineFor("reboot");
  const call = { thread: "root", turn: 1, position: 0 };
  const context = { machine, boxes, call, rebooted: true, signal: new AbortController().signal, fit: (text) => text };
  expect((await bash.run({ command: "touch ran", timeout: 5 }, context)).text).toContain("outcome unknown");
  expect(existsSync(join(machine.dirs.workspace, "ran"))).toBe(false);
});

/** A task at a call that may run only once, and that never returns. */
async function callOnce(taskId) {
  const journal = await Journal.open(join(dir, "journal.db"), (text) => text);
  onTestFinished(() => journal.close());
  const machine = await machineFor(taskId);
  await journal.create(taskId, { agent: "general", labels: {}, budget: {}, inputs: [] });
  const calls = [{ id: "c", name: "bash", arguments: { command: "pay" } }];
  await journal.change(taskId, (change) =>
    change.append("root", { turn: 1, kind: "reply", position: 0, body: { calls } }),
  );
  const hangs = vi.fn(() => new Promise(() => {}));
  const { network, approvals: rules } = settings;
  const tools = [{ ...bash, replay: "once", run: hangs }];
  const given = { journal, tools, sources: [], network, rules, boxes, profiles: new Profiles(settings) };
  const telemetry = new Telemetry(createLog("silent", String), String);
  const ref = { taskId, thread: "root", turn: 1, position: 0 };
  const attempt = (confirm = async () => {}) =>
    act({ ...given, telemetry, models: new Models(settings, String), machine: () => machine }, ref, {
      epoch: UNPLACED_EPOCH,
      isCancelled: () => false,
      confirm,
    });
  return { attempt, runs: hangs.mock.calls, result: () => journal.lastEntry(ref, "result") };
}

test("a tool that may run only once is reported as unknown on a second attempt", async () => {
  const { attempt, runs, result } = await callOnce("once");
  void attempt();
  await until("the first run", () => runs.length > 0);
  await attempt();
  expect(runs).toHaveLength(1);
  expect((await result()).body.text).toContain("Outcome unknown");
});

test("a tool that may run only once is not run by a host that has just lost the task", async () => {
  const { attempt, runs } = await callOnce("lost");
  await expect(attempt(() => Promise.reject(new Error("Moved")))).rejects.toThrow("Moved");
  expect(runs).toHaveLength(0);
});

test.runIf(works("ps", "ax"))("processes can be listed without /proc", async () => {
  expect(await listFromPs()).toContainEqual({
    pid: process.pid,
    parent: process.ppid,
    text: expect.stringContaining("PATH="),
  });
});
