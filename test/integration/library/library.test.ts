import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { Client, Connection } from "@temporalio/client";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { unzipSync } from "fflate";
import { createActivities } from "tenax/activities";
import { build } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { LAUNCH } from "../../support/chromium.js";
import { sharedTenax, testAlone } from "../../support/fixtures.js";
import { hasChromium } from "../../support/programs.js";
import { ask, call, silence } from "../../support/scripted-model.js";
import { ROOT, TOKEN } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

// It lies in the home, where no node_modules is above it.
const TOOLS = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTool, z } from "tenax/tool";

const slow = (name, replay) => defineTool({
  name, replay, description: "Takes its time.", schema: z.object({}),
  async run(_, { idempotencyKey, isRepeat, signal, progress }) {
    appendFileSync(new URL(name + ".log", import.meta.url), idempotencyKey + " " + isRepeat + "\\n");
    while (!isRepeat) {
      progress("Still at it");
      await sleep(50, undefined, { signal });
    }
    return "Found the first run.";
  },
});
export default [slow("pay", "once"), slow("book", "attach"), slow("linger", "attach")];
export const shout = {
  name: "shout", description: "Shouts a file.", replay: "safe",
  schema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  async run({ path }, { files }) {
    await files.write("loud.txt", (await files.readText(path)).toUpperCase());
    return files.list();
  },
};`;

const tenax = sharedTenax({ toml: '[tools]\nmodules = ["tools.mjs"]\n[approvals]\ndeny = ["shout(secret*)"]' });
writeFileSync(join(tenax.home, "tools.mjs"), TOOLS);
const runsOf = (name) => {
  const path = join(tenax.home, `${name}.log`);
  return existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
};

describe("own tools", () => {
  test("general calls one under the rules, and it stays in the workspace", async () => {
    const paths = ["in.txt", "secret.txt", "../outside.txt", undefined];
    const root = [...paths.map((path) => call("shout", { path })), "Done."];
    const { id, task, of } = await tenax.run(root, { files: [{ path: "in.txt", content: "héllo" }] });
    expect(of("root")[0].tools).toContain("shout");
    expect(of("root").at(-1).results).toEqual([
      '[{"path":"in.txt","size":6},{"path":"loud.txt","size":6}]',
      expect.stringContaining("rule shout(secret*) denies this"),
      expect.stringContaining("leads outside the workspace"),
      expect.stringContaining("path: required"),
    ]);
    expect(task.files.map(({ path }) => path)).toEqual(["loud.txt"]);
    expect(await (await tenax.client.download(id, "loud.txt")).text()).toBe("HÉLLO");
    expect(unzipSync(new Uint8Array(await (await tenax.client.download(id)).arrayBuffer()))).toHaveProperty([
      "loud.txt",
    ]);
  });

  test("a profile has only those that it names", async () => {
    mkdirSync(join(tenax.home, "agents"), { recursive: true });
    writeFileSync(join(tenax.home, "agents/payer.md"), "---\ndescription: Pays.\ntools: pay\n---\nPay.");
    const { of } = await tenax.run([call("book"), "Done."], { agent: "payer" });
    expect(of("root")[0].tools).toContain("pay");
    expect(of("root")[1].last).toContain("book cannot be used here");
  });

  test("one waits for approval, shows its progress, and stops on a cancel", async () => {
    const { id } = await tenax.submit([call("linger")], { approvals: "ask" });
    const { pending } = await tenax.client.wait(id);
    expect(runsOf("linger")).toEqual([]);
    await tenax.client.approve(id, pending[0].id);
    for await (const { event } of tenax.client.follow(id)) if (event.data.text === "Still at it\n") break;
    const { status, reason } = await tenax.client.cancel(id);
    expect([status, reason ?? ""]).toEqual(["cancelled", expect.not.stringContaining("no worker")]);
  });

  test("after a kill, once is not run again, attach is with its key, and the client misses nothing", async () => {
    const paying = await tenax.submit([call("pay"), "Done."]);
    const booking = await tenax.submit([call("book"), "Done."]);
    const { client } = tenax;
    const faults = [];
    const seen = [];
    const following = (async () => {
      for await (const { id } of client.follow(booking.id, { onRetry: (error) => faults.push(error) }))
        if (id) seen.push(id);
    })();
    const waiting = client.wait(paying.id);
    await until("both calls", () => runsOf("pay").length && runsOf("book").length && seen.length);
    await tenax.kill();
    await tenax.restart();

    expect((await waiting).status).toBe("completed");
    await following;
    expect(faults).not.toEqual([]);
    expect(seen).toEqual((await tenax.events(booking.id)).map(({ id }) => id));
    expect(runsOf("pay")).toHaveLength(1);
    expect(paying.of("root").at(-1).last).toContain("Outcome unknown");
    const [key] = runsOf("book")[0].split(" ");
    expect(runsOf("book")).toEqual([`${key} false`, `${key} true`]);
    expect(runsOf("pay")[0]).not.toContain(key);
    expect(booking.of("root").at(-1).last).toBe("Found the first run.");
  });

  testAlone("a broken module stops the start with its cause, and doctor says the same", async ({ tenax }) => {
    writeFileSync(join(tenax.home, "tenax.toml"), '[tools]\nmodules = ["bad.mjs"]');
    writeFileSync(join(tenax.home, "bad.mjs"), '\nthrow new Error("SHOP_URL is not set");');
    const fault = `${tenax.home}/bad.mjs: it cannot be loaded, at line 2: SHOP_URL is not set.`;
    const { code, stderr } = await tenax.cli("serve");
    expect([code, stderr.trimEnd().split("\n").at(-1)]).toEqual([2, `tenax: ${fault}`]);
    const doctor = tenax.command(["doctor"]);
    await doctor.said(/problem +tools: .*bad.mjs: it cannot be loaded, at line 2/);
  });
});

test("a script that runs out, or that fits no task, is named in the task's reason", async () => {
  expect((await tenax.run([])).task).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("no reply 0 for root"),
  });
  const { id } = await tenax.client.create({ prompt: "Nobody scripted this." });
  expect((await tenax.client.wait(id)).reason).toContain("no script fits this task");
});

test.skipIf(!hasChromium())("the client drives a task from a browser", async () => {
  const lib = { entry: join(ROOT, "dist/client.js"), formats: ["iife"], name: "Tenax" };
  const [{ output }] = await build({ configFile: false, logLevel: "silent", build: { lib, write: false } });
  const browser = await chromium.launch(LAUNCH);
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ bypassCSP: true })).newPage();
  await page.goto(`${tenax.url}/healthz`);
  await page.addScriptTag({ content: output[0].code });
  const { prompt } = tenax.model.script([ask("Which city?"), ({ last }) => `It is ${last}.`]);
  const seen = await page.evaluate(
    async ({ prompt, token }) => {
      const client = new Tenax.TenaxClient({ url: location.origin, token });
      const files = [{ path: "in.bin", content: new Blob([new Uint8Array([0, 255, 128])]) }];
      const { id } = await client.create({ prompt, files });
      await client.answer(id, (await client.wait(id)).pending[0].id, "Oslo");
      const types = [];
      for await (const { event } of client.follow(id)) types.push(event.type);
      return { types, answer: (await client.wait(id)).answer, bytes: [...(await client.readFile(id, "in.bin"))] };
    },
    { prompt, token: TOKEN },
  );
  expect(seen).toEqual({ types: expect.arrayContaining(["resolved"]), answer: "It is Oslo.", bytes: [0, 255, 128] });
});

describe("a team's own workflow", () => {
  let temporal: Client;
  let stop: () => Promise<void>;
  let workflowBundle: { code: string };
  const posts = [];
  /** The answer to the first try of each start is lost, after the server has acted on it. */
  const lossy = async (request) => {
    const key = request.headers.get("idempotency-key");
    const response = await fetch(request);
    if (key && posts.push(key) && posts.filter((each) => each === key).length === 1) throw new Error("Lost.");
    return response;
  };

  beforeAll(async () => {
    Runtime.install({ logger: new DefaultLogger("ERROR") });
    const address = tenax.temporalAddress;
    const connection = await NativeConnection.connect({ address });
    const workflowsPath = join(import.meta.dirname, "workflows.js");
    workflowBundle = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
    const activities = createActivities({ url: tenax.url, token: TOKEN, fetch: lossy, pollMs: 300 });
    const worker = await Worker.create({ connection, taskQueue: "team", workflowBundle, activities });
    const running = worker.run();
    temporal = new Client({ connection: await Connection.connect({ address }) });
    stop = async () => {
      worker.shutdown();
      await running;
      await Promise.all([connection.close(), temporal.connection.close()]);
    };
  });
  afterAll(() => stop());

  const start = (workflowId, request) =>
    temporal.workflow.start("runTask", {
      taskQueue: "team",
      workflowId,
      args: [{ ...request, labels: { workflowId } }],
    });
  const tasksOf = async (workflowId) => (await tenax.client.list({ label: [`workflowId:${workflowId}`] })).tasks;

  test("has one task though its start is retried, and its history does not grow while the task waits", async () => {
    const { prompt } = tenax.model.script([ask("Which city?"), ({ last }) => `It is ${last}.`]);
    const handle = await start("asks", { prompt });
    const historyAfterTry = async (attempt) => {
      await until(`try ${attempt}`, async () => {
        const [activity] = (await handle.describe()).raw.pendingActivities;
        return activity?.activityType.name === "tenaxWaitForTask" && activity.attempt >= attempt;
      });
      return (await handle.fetchHistory()).events.length;
    };
    expect(await historyAfterTry(2)).toBe(await historyAfterTry(5));
    const tasks = await tasksOf("asks");
    expect([tasks.length, posts.length]).toEqual([1, 2]);
    await tenax.client.answer(tasks[0].id, tasks[0].pending[0].id, "Oslo");
    expect(await handle.result()).toMatchObject({ id: tasks[0].id, status: "completed", answer: "It is Oslo." });
    await Worker.runReplayHistory({ workflowBundle }, await handle.fetchHistory());
  });

  test.each([
    ["the start", "tenaxStartTask"],
    ["the wait", "tenaxWaitForTask"],
  ])("passes on a cancel that comes during %s", async (_, activity) => {
    const handle = await start(activity, { prompt: tenax.model.script([silence]).prompt });
    await until(activity, async () =>
      (await handle.describe()).raw.pendingActivities.some(({ activityType }) => activityType.name === activity),
    );
    await handle.cancel();
    await expect(handle.result()).rejects.toMatchObject({ cause: { name: "CancelledFailure" } });
    expect((await tasksOf(activity)).map(({ status }) => status)).toEqual(["cancelled"]);
  });

  test("fails with the cause where Tenax refuses", async () => {
    await expect((await start("refused", { prompt: "Hi.", agent: "nobody" })).result()).rejects.toMatchObject({
      cause: { cause: { type: "TenaxRefusal", message: expect.stringContaining('no agent named "nobody"') } },
    });
  });
});
