// Schedules and alerts report to a chat, through the real product and the services' fakes.
import { afterAll, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { ask, bash } from "../support/scripted-model.js";
import { FakeSlack, shown } from "../support/slack.js";
import { gate, until } from "../support/wait.js";
import { FakeWecom } from "../support/wecom.js";

const [slack, wecom] = await Promise.all([FakeSlack.start(), FakeWecom.start()]);
const toml = `${slack.toml}groups = ["C0OPS"]
${wecom.toml({ groups: ["duty"] })}
[alerts]
agent = "general"
chat = "wecom-webhook:ops"
[[alerts.rules]]
match = { severity = "critical" }
chat = "wecom:duty"
`;
const tenax = sharedTenax({ toml });
afterAll(() => Promise.all([slack.stop(), wecom.stop()]));

async function fire(threads, labels = {}) {
  const { prompt: summary } = tenax.model.script(threads);
  const alerts = [
    { labels: { alertname: "HighCpu", ...labels }, annotations: { summary }, startsAt: "2030-01-01T00:00:00Z" },
  ];
  const response = await tenax.fetch("/v1/hooks/alertmanager", { method: "POST", body: JSON.stringify({ alerts }) });
  return (await response.json()).tasks[0];
}

const posted = (words) => until(words, () => slack.messages.find((message) => shown(message).includes(words)));

test("a schedule reports to a channel, with its file, and a reply in that thread goes on with the run", async () => {
  const { prompt } = tenax.model.script({ root: [bash("echo 3 > jobs.txt"), "Three jobs ran.", "None failed."] });
  const add = (chat) => tenax.cli("schedule", "add", prompt, "--cron", "0 0 1 1 *", "--chat", chat, "--json");
  expect((await add("slack:C0ELSE")).stderr).toContain('do not list "slack:C0ELSE". They list slack:C0OPS, wecom:duty');
  await tenax.client.controlSchedule(JSON.parse((await add("slack:C0OPS")).stdout).id, "trigger");
  const report = await posted("Three jobs ran.");
  expect([report.channel, report.thread_ts]).toEqual(["C0OPS", undefined]);
  await slack.reply(report, ({ files }) => files?.[0].name === "jobs.txt");
  await slack.connected();
  slack.write({ user: "U0BOB", channel: "C0OPS", thread: report.ts, text: "Did any fail?" });
  await slack.reply(report, "None failed.");
  expect(slack.violations).toEqual([]);
});

test("an alert's finding goes to the group webhook, and a rule's question to its group, where it is answered", async () => {
  wecom.know("duty");
  await fire({ root: ["A backup took the CPU."] });
  expect((await wecom.shown("webhook", "A backup took the CPU.")).text).toContain("HighCpu");
  const id = await fire(
    { root: [ask("Was there a release?"), ({ results }) => `Noted: ${results.at(-1)}`] },
    { severity: "critical" },
  );
  expect((await wecom.shown("duty", "Was there a release?")).text).toContain(`begin your message with ${id}`);
  await wecom.send("bob", `${id} At nine.`, { group: "duty" });
  await wecom.shown("duty", ({ text }) => /Noted: .*At nine/s.test(text));
  expect(wecom.violations).toEqual([]);
});

test("a report waits out an outage and a kill, and a command's own server leaves the bots alone", async () => {
  const down = gate();
  const { id } = await tenax.submit(
    { root: [() => down.opened.then(() => "Late, but here.")] },
    { chat: "slack:C0OPS" },
  );
  slack.goDown();
  down.open();
  expect((await tenax.ended(id)).status).toBe("completed");
  await tenax.kill();
  slack.comeBack();
  const connections = () => [slack.connections, wecom.attempts];
  const before = connections();
  const { prompt } = tenax.model.script({ root: ["From the command."] });
  expect((await tenax.cli("run", prompt, "--chat", "slack:C0OPS")).code).toBe(0);
  expect(connections()).toEqual(before);
  await tenax.start();
  await posted("From the command.");
  expect(slack.messages.filter((message) => shown(message).includes("Late, but here."))).toHaveLength(1);
});
