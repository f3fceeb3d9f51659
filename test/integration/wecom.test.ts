// The real product and the real SDK against the fake. Each test has a chat of its own, and so its own rate.
import { afterAll, afterEach, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { ask, bash, call, plan, terminate } from "../support/scripted-model.js";
import { awaitFile } from "../support/tenax.js";
import { until } from "../support/wait.js";
import { FakeWecom } from "../support/wecom.js";

const wecom = await FakeWecom.start();
const members = { users: ["ann", "bo", "cy", "di", "ed", "flo"], groups: ["ops"], approvers: ["boss"] };
const tenax = sharedTenax({
  toml: `${wecom.toml(members)}\n[approvals]\nallow = ["bash"]\nask = ["bash(touch *)"]\n`,
});
afterEach(() => expect(wecom.violations).toEqual([]));
afterAll(() => wecom.stop());

const timesIn = (chat, words) => wecom.textIn(chat).split(words).length - 1;
const tasksFor = async (prompt) => (await tenax.client.list()).tasks.filter((task) => task.prompt.includes(prompt));

async function begin(user, threads, words, more) {
  const script = tenax.model.script(threads, words);
  const message = await wecom.send(user, script.prompt, more);
  const { id } = await until("the task", async () => (await tasksFor(script.prompt))[0]);
  return { id, message, ...script };
}

/** A task that has shown its first call's result, and is held in its second until the file `go` is there. */
async function held(user) {
  const root = [bash("echo $((40+1))st"), bash(`${awaitFile("go")}; echo $((40+2))nd`), "All is well."];
  const { id } = await begin(user, { root });
  await wecom.shown(user, "41st");
  return id;
}

async function expectEachOnce(user) {
  await wecom.shown(user, ({ type, text }) => type === "markdown" && text.includes("All is well."));
  // A chat's messages keep their order, so a repeat would come before the answer to this.
  const { prompt } = tenax.model.script({ root: ["The next answer."] });
  await wecom.send(user, "new");
  await wecom.send(user, prompt);
  await wecom.shown(user, ({ isFinished, text }) => isFinished && text.includes("The next answer."));
  expect(["41st", "42nd", "All is well."].map((words) => timesIn(user, words))).toEqual([1, 1, 1]);
}

test("a planned task reads a quoted file, streams in two parts, and sends its chart as an image", async () => {
  const file = wecom.attach("day,sales\n1,5\n2,9\n", "sales.csv");
  const threads = {
    root: [plan({ id: "look", title: "Look at the data" }, { id: "draw", title: "Draw it" })].concat(
      terminate("success", "Sales rose. <@all> @all", { files: ["trend.png", "sales.csv"] }),
    ),
    look: [bash("tail -1 sales.csv"), "Two days."],
    draw: [call("chart", { file: "sales.csv", kind: "line", name: "trend" }), "Drawn."],
  };
  await begin("ann", threads, "Chart this.", { quote: { msgtype: "file", file } });
  await wecom.shown("ann", ({ name }) => name === "sales.csv");
  await wecom.shown("ann", ({ type, name }) => type === "image" && name === "trend.png");
  const [stream, ...files] = wecom.in("ann");
  expect(files).toHaveLength(2);
  expect(stream.frames.length).toBeGreaterThan(1);
  expect(stream.isFinished).toBe(true);
  expect(stream.text).toMatch(/^\*\*Analysis.*Look at the data.*Draw it.*\*\*Execution.*2,9.*\*\*Conclusion.*rose/s);
});

test("a long Chinese answer arrives whole, in several messages", async () => {
  const lines = Array.from({ length: 700 }, (_, at) => `第${at}条：检查点超时，请增大并行度并观察反压😀。`);
  await begin("bo", { root: [lines.join("\n")] }, "请写一份很长的报告，说明所有问题。");
  await wecom.shown("bo", ({ type, text }) => type === "markdown" && text.includes(lines.at(-1)));
  expect(wecom.in("bo").length).toBeGreaterThan(2);
  expect(wecom.textIn("bo").match(/第\d+条.*/g)).toEqual(lines);
});

test("a question is answered by voice, a redelivery starts nothing, and a follow-up continues the task", async () => {
  const root = [ask("Which city?"), ({ last }) => `Sunny in ${/Xi'an/.exec(last)}.`, "Rain tomorrow."];
  const { message, prompt, of } = await begin("cy", { root });
  await wecom.shown("cy", "Which city?");
  await wecom.deliver(message);
  await wecom.send("cy", { msgtype: "voice", voice: { content: "Xi'an" } });
  await wecom.shown("cy", ({ isFinished, text }) => isFinished && text.includes("Sunny in Xi'an."));
  await wecom.send("cy", "And tomorrow?");
  await wecom.shown("cy", ({ isFinished, text }) => isFinished && text.includes("Rain tomorrow."));
  expect(await tasksFor(prompt)).toHaveLength(1);
  expect(of("root")).toHaveLength(3);
});

test("a card follows the whole command, outlasts a refused click, and takes an approver's", async () => {
  const command = `touch made ${"and-one-more ".repeat(20)}last`;
  const { id } = await begin("gus", { root: [bash(command), "It is made."] }, "Make it.", { group: "ops" });
  const card = await wecom.shown("ops", ({ type }) => type === "template_card");
  expect(wecom.in("ops").at(-2).text).toContain(command);
  expect((await tenax.client.get(id)).prompt).toMatch(/^Make it/);

  await wecom.click("gus", card, "Approve");
  expect((await until("the refusal", () => card.cardFor.gus)).sub_title_text).toContain("may not approve");
  expect((await tenax.client.get(id)).pending).toHaveLength(1);

  await wecom.click("boss", card, "Approve");
  await wecom.shown("ops", ({ type, text }) => type === "markdown" && text.includes("It is made."));
  expect(card.card).toMatchObject({ sub_title_text: "Approved by boss", button_list: [{ text: "Answered" }] });
  expect(tenax.read(id, "made")).toBe("");
});

test("a stranger is told so, and nothing is started or downloaded", async () => {
  const { downloads } = wecom;
  await wecom.send("mallory", "Run this.", { quote: { msgtype: "file", file: wecom.attach("hello", "a.sh") } });
  await wecom.shown("mallory", "You may not use Tenax");
  expect(await tasksFor("Run this.")).toEqual([]);
  expect(wecom.downloads).toBe(downloads);
});

test("a task that starts elsewhere reports to a group's webhook", async () => {
  await tenax.run({ root: ["The disks are fine, <@all>."] }, { chat: "wecom-webhook:ops" });
  await wecom.shown("webhook", "The disks are fine");
});

test("an expired stream goes on in pushed messages", async () => {
  const id = await held("di");
  wecom.expireStreams();
  tenax.touch(id, "go");
  await expectEachOnce("di");
  expect(wecom.rejections).toContain(846608);
});

test("an outage delays the answer, and does not fail the task", async () => {
  const id = await held("ed");
  wecom.goDown();
  tenax.touch(id, "go");
  expect(await tenax.ended(id)).toMatchObject({ status: "completed" });
  wecom.comeUp();
  await expectEachOnce("ed");
});

test("after kill -9 in mid-task the answer arrives once", async () => {
  const id = await held("flo");
  // Between a frame and its being noted there is a moment in which a kill repeats its lines.
  await wecom.send("flo", "status");
  await wecom.shown("flo", id);
  await tenax.kill();
  await tenax.start();
  tenax.touch(id, "go");
  await expectEachOnce("flo");
  for (const key of [wecom.secret, wecom.webhookKey]) expect(tenax.server.stderr).not.toContain(key);
});
