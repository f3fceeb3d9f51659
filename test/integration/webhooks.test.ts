import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tsToMs } from "@temporalio/common";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { WebhookEndpoint } from "../../src/network/webhook.js";
import { loadSettings } from "../../src/settings/settings.js";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { ask, bash, inTurn, silence, terminate } from "../support/scripted-model.js";
import { until } from "../support/wait.js";
import { receiver } from "../support/webhooks.js";

const SECRET = `whsec_${Buffer.from("a key for the tests, of 32 bytes").toString("base64")}`;
const MAY_ALLOW = '[network]\nmay_allow = ["127.0.0.1"]';

const workflowOf = async (tenax, { headers }) =>
  (await tenax.temporal()).workflow.getHandle(headers["webhook-id"].replace("msg", "webhook").replaceAll("_", "-"));

describe("on one server", () => {
  const tenax = sharedTenax({ env: { TENAX_WEBHOOK_SECRET: SECRET }, toml: MAY_ALLOW });

  test.concurrent("a question and an end are each told once, signed", async ({ onTestFinished }) => {
    const { got, nth, request } = await receiver(undefined, onTestFinished);
    const { id } = await tenax.submit({ root: [ask("Which city?"), `Zürich ${SECRET}`] }, request);
    const { data } = await nth(1);
    await tenax.client.resolve(id, data.pending[0].id, { answer: "That one." });
    await (await workflowOf(tenax, await nth(2))).result();
    const { temporalUrl: _, ...task } = await tenax.client.get(id);
    expect(got.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers))).toEqual([
      { type: "task.waiting", timestamp: expect.any(String), data: expect.objectContaining({ id, status: "waiting" }) },
      { type: "task.completed", timestamp: expect.any(String), data: { ...task, answer: "Zürich [redacted]" } },
    ]);
    expect(got[0].headers["webhook-id"]).not.toBe(got[1].headers["webhook-id"]);
    expect(got[0].path).toBe("/hook?x=1");
  });

  test.concurrent("a later try tells of the task as it was, and follows no redirect", async ({ onTestFinished }) => {
    const moved = () => [307, { location: "/elsewhere" }];
    const { got, nth, request } = await receiver(inTurn(moved, moved, [200]), onTestFinished);
    const { id } = await tenax.submit({ root: [ask("Which?"), "First.", terminate("failure", "No.")] }, request);
    await tenax.client.resolve(id, (await nth(1)).data.pending[0].id, { answer: "That." });
    await nth(2);
    await tenax.client.send(id, "Again.");
    await nth(5);
    const triesOf = (type) => got.filter((each) => each.type === type);
    expect(new Set(got.map(({ path }) => path))).toEqual(new Set(["/hook?x=1"]));
    for (const [first, again] of [triesOf("task.waiting"), triesOf("task.completed")]) {
      const { status, pending, reason } = first.data;
      expect(again).toMatchObject({ timestamp: first.timestamp, data: { status, pending } });
      expect([again.data.reason, again.data.answer]).toEqual([reason, first.data.answer]);
      expect(again.headers["webhook-id"]).toBe(first.headers["webhook-id"]);
      expect(again.at - first.at).toBeGreaterThanOrEqual(5000);
    }
    expect(triesOf("task.failed")).toHaveLength(1);
  });

  test.concurrent("Retry-After sets the timer", async ({ onTestFinished }) => {
    const { nth, request } = await receiver(() => [429, { "retry-after": "3600" }], onTestFinished);
    await tenax.run({ root: ["Done."] }, request);
    const workflow = await workflowOf(tenax, await nth(1));
    const timer = await until("its timer", async () =>
      (await workflow.fetchHistory()).events.find((event) => event.timerStartedEventAttributes),
    );
    expect(tsToMs(timer.timerStartedEventAttributes.startToFireTimeout)).toBe(3_600_000);
  });

  test.concurrent("410 ends it, with a notice", async ({ onTestFinished }) => {
    const { got, nth, host, request } = await receiver(() => [410], onTestFinished);
    const { id } = await tenax.run({ root: ["Done."] }, request);
    await (await workflowOf(tenax, await nth(1))).result();
    expect(got).toHaveLength(1);
    const notice = (await tenax.events(id)).at(-1).data.text;
    expect(notice).toBe(`The webhook task.completed to ${host} was given up. It answered 410.`);
  });

  test.concurrent("deleting the task ends it", async ({ onTestFinished }) => {
    const deleting = ({ data }) => tenax.client.remove(data.id).then(() => [500]);
    const { got, nth, request } = await receiver(deleting, onTestFinished);
    await tenax.submit({ root: ["Done."] }, request);
    await (await workflowOf(tenax, await nth(1))).result();
    expect(got).toHaveLength(1);
  });

  test.concurrent("a closed or malformed address is refused", async ({ onTestFinished }) => {
    const { got, host } = await receiver(undefined, onTestFinished);
    for (const [webhook, cause] of [
      [`http://${host}/`, /^webhook: .* is closed/],
      [`http://${host.replace("127.0.0.1", "localhost")}/`, /is closed/],
      [`ftp://${host}/`, /begins with http/],
      ["not an address", /begins with http/],
      [`http://me:word@${host}/`, /password/],
    ]) {
      const refusal = { status: 400, message: expect.stringMatching(cause) };
      await expect(tenax.client.create({ prompt: "Go.", webhook })).rejects.toMatchObject(refusal);
    }
    expect(got).toEqual([]);
  });
});

test("a receiver that says nothing is left, and the rules hold at each try", async () => {
  const { got, host, request } = await receiver(silence);
  const { network } = loadSettings({ TENAX_HOME: import.meta.dirname });
  const post = (allow) =>
    new WebhookEndpoint(new URL(request.webhook), { ...network, allow }, "none").post("a", "{}", Buffer.of(1), 300);
  expect((await post([])).fault).toMatch(/is closed/);
  expect(got).toEqual([]);
  expect((await post([{ host: "127.0.0.1", port: Number(host.split(":")[1]) }])).fault).toMatch(/no answer in 0.3 s/);
});

testAlone("a delivery outlives a kill, and `tenax run` stays for its own", async ({ tenax }) => {
  const { got, nth, host, request } = await receiver(inTurn(silence, [204], [204], [503]));
  writeFileSync(join(tenax.home, "tenax.toml"), `[network]\nallow = ["${host}"]`);
  await tenax.start();
  const path = join(tenax.home, "webhook-secret");
  const secret = readFileSync(path, "utf8").trim();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const { id } = await tenax.submit(
    { root: [bash(`cat ${path}`), ({ last }) => last] },
    { ...request, network: "none" },
  );
  const cutOff = await nth(1);
  await tenax.kill();
  await tenax.start();
  const { body, headers } = await nth(2);
  expect([body, headers["webhook-id"]]).toEqual([cutOff.body, cutOff.headers["webhook-id"]]);
  expect(new Webhook(secret).verify(body, headers).data).toMatchObject({
    id,
    answer: expect.stringContaining("[redacted]"),
  });
  await (await workflowOf(tenax, cutOff)).result();
  await tenax.kill();

  const run = () => tenax.cli("run", tenax.model.script({ root: ["Done."] }).prompt, "--webhook", request.webhook);
  expect((await run()).stderr).not.toContain("webhook");
  expect(got).toHaveLength(3);
  expect((await run()).stderr).toContain("A webhook has not been delivered yet");
});

testAlone("a malformed key stops the start", async ({ tenax }) => {
  const { code, stderr } = await tenax.command(["serve"], { env: { TENAX_WEBHOOK_SECRET: "hunter2-hunter2" } }).done;
  expect([code, stderr.includes("hunter2")]).toEqual([2, false]);
  expect(stderr).toMatch(/TENAX_WEBHOOK_SECRET.*must be whsec_/);
});
