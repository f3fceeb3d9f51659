// The real product and Slack's real SDK, against the fake.
import { afterAll, afterEach, describe, expect, test } from "vitest";
import { sharedTenax } from "../../support/fixtures.js";
import { ask, bash, plan, terminate } from "../../support/scripted-model.js";
import { APP_TOKEN, BOT_TOKEN, buttonsOf, FakeSlack, shown } from "../../support/slack.js";
import { awaitFile } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

const [MEMBER, APPROVER, STRANGER] = ["U0MEMBER0", "U0APPROVE", "U0STRANGE"];

const slack = await FakeSlack.start();
slack.goDown();
const tenax = sharedTenax({
  toml: `${slack.toml}users = ["${MEMBER}"]\napprovers = ["${APPROVER}"]\n[approvals]\nask = ["bash(touch *)"]\n`,
});
afterAll(() => slack.stop());
afterEach(() => expect(slack.violations).toEqual([]));

let channels = 0;

/** Mentions the bot in a channel of the test's own. */
function start(threads: object, more = {}) {
  const { prompt, requests } = tenax.model.script(threads);
  const root = slack.mention({ user: MEMBER, channel: `C${++channels}`, text: prompt, ...more });
  const tasks = async () => (await tenax.client.list()).tasks.filter((task) => task.prompt.includes(prompt));
  return {
    ...{ root, requests, tasks },
    id: async () => (await until("the task", async () => (await tasks())[0])).id,
    write: (text: string) => slack.write({ user: MEMBER, channel: root.channel, thread: root.ts, text }),
    saying: (words: string) => slack.replies(root).filter((message) => shown(message).includes(words)),
  };
}

/** The answer is a message of its own. The progress message may show the same words as they are written. */
const answer = (root: object, words: string) => slack.reply(root, (message) => shown(message).startsWith(words));

test("Tenax starts while Slack is down, and connects when it is back", async () => {
  await tenax.server.said(/Slack cannot be reached/);
  slack.comeBack();
  await slack.connected();
});

describe.concurrent("a thread", () => {
  test("shows a plan in one message, and ends with the answer and the file", async () => {
    const { root, id, saying } = start({
      root: [plan("Count the rows", "Write the report"), terminate("success", "**Three** rows.", { files: ["r.md"] })],
      1: [bash(awaitFile("go")), "Counted."],
      2: [bash("echo 三行 > r.md"), "Written."],
    });
    const progress = await slack.reply(root, "until [");
    expect(shown(progress)).toMatch(/Count the rows.*Write the report/s);
    tenax.touch(await id(), "go");
    await answer(root, "**Three** rows.");
    const { files } = await slack.reply(root, (message) => message.files);
    expect([files[0].name, String(slack.bytesOf(files[0]))]).toEqual(["r.md", "三行\n"]);
    expect(saying("Count the rows")).toEqual([progress]);
    expect(shown(progress)).toContain("echo 三行");
  });

  test("in a direct chat takes a file", async () => {
    const { root } = start(
      { root: [bash("cat $(find . -name rows.csv)"), ({ last }) => `It holds ${last}`] },
      { channel: "D1", files: { "rows.csv": "a,b" } },
    );
    await answer(root, "It holds a,b");
  });

  test("takes the answer to a question, and then a follow-up", async () => {
    const { root, write, tasks } = start({
      root: [ask("Which city?"), ({ last }) => `Sunny in ${last}`, ({ last }) => `Asked: ${last}`],
    });
    await slack.reply(root, "Which city?");
    write("Oslo");
    expect(shown(await answer(root, "Sunny in"))).toContain("Oslo");
    write("And if a &lt; b?");
    expect(shown(await answer(root, "Asked:"))).toContain("And if a < b?");
    expect(await tasks()).toHaveLength(1);
  });

  test("takes an approval only from an approver, and settles it in place", async () => {
    const { root, id } = start({ root: [bash("touch made"), "Made it."] });
    const question = await slack.reply(root, (message) => buttonsOf(message).length > 0);
    expect(shown(question)).toContain("touch made");
    slack.click(question, "Approve", MEMBER);
    await until("a refusal", () => slack.whispers.find(({ user }) => user === MEMBER));
    expect((await tenax.client.get(await id())).pending).toHaveLength(1);
    expect(buttonsOf(question)).toHaveLength(2);
    slack.click(question, "Approve", APPROVER);
    await answer(root, "Made it.");
    await until("the buttons to go", () => buttonsOf(question).length === 0);
    expect(shown(question)).toMatch(/touch made.*Approved/s);
    expect(tenax.read(await id(), "made")).toBe("");
  });

  test("of a stranger starts nothing", async () => {
    const { root, tasks } = start({ root: ["Done."] }, { user: STRANGER });
    await slack.reply(root, STRANGER);
    await slack.acknowledged();
    expect([await tasks(), slack.replies(root).length]).toEqual([[], 1]);
  });

  test("carries a long answer whole, and none of a model's mentions", async () => {
    const all = "<!channel> <!here> <!everyone> <!subteam^S012AB3CD> <@U012AB3CD> @channel https://a.test";
    const lines = Array.from({ length: 200 }, (_, n) => `Line ${n}: ${all}`);
    const { root } = start({
      root: [plan(all), terminate("success", lines.join("\n"), { files: ["@channel.txt"] })],
      1: [bash(`echo '${all}' | tee @channel.txt`), all],
    });
    await slack.reply(root, (message) => message.files);
    await slack.reply(root, "Line 199");
    const said = slack.replies(root).map(shown).join("\n").replaceAll("\u200b", "");
    expect(lines.filter((line) => !said.includes(line))).toEqual([]);
  });
});

test("an outage and then a 429 delay the answer, and do not fail the task", async () => {
  const { root, id, saying } = start({ root: [bash(awaitFile("go")), "In spite of all."] });
  await slack.reply(root, "until [");
  slack.goDown();
  const before = slack.calls.length;
  tenax.touch(await id(), "go");
  expect((await tenax.ended(await id())).status).toBe("completed");
  const tried = (status: number) =>
    slack.calls.slice(before).some((call) => call.args.channel && call.status === status);
  await until("a try during the outage", () => tried(503));
  slack.throttle("chat.postMessage", 3);
  slack.comeBack();
  await answer(root, "In spite of all.");
  expect([tried(429), saying("In spite of all.").length]).toEqual([true, 1]);
});

test("after kill -9 in mid-task the answer comes once, and a redelivered mention starts nothing", async () => {
  const { root, id, tasks, saying, write } = start({ root: [bash(awaitFile("go")), "Still here.", "Welcome."] });
  const progress = await slack.reply(root, "until [");
  const task = await id();
  await tenax.kill();
  const meanwhile = start({ root: ["Heard you."] });
  slack.deliver(root);
  slack.loseAnswer("chat.postMessage", ({ text }) => text.startsWith("Still here."));
  tenax.touch(task, "go");
  await tenax.restart();
  await answer(root, "Still here.");
  await answer(meanwhile.root, "Heard you.");
  // What is said in a thread is said in order, so any repeat comes before this.
  write("Thanks.");
  await answer(root, "Welcome.");
  expect([(await tasks()).length, saying("Still here.").length]).toEqual([1, 1]);
  expect(saying("until [")).toEqual([progress]);
  expect(tenax.server.stderr).not.toMatch(new RegExp(`${BOT_TOKEN}|${APP_TOKEN}`));
});
