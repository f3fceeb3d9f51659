// The adapter and the real SDK against the fake, on a clock that the test moves.
import { randomBytes } from "node:crypto";
import { createServer } from "node:https";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { contextFor, newAuthority } from "../../src/network/authority.js";
import { Throttled, Undeliverable } from "../../src/server/chat/chat.js";
import { openWecom } from "../../src/server/chat/wecom/index.js";
import { openWecomWebhooks } from "../../src/server/chat/wecom/webhook.js";
import { until } from "../support/wait.js";
import { FakeWecom } from "../support/wecom.js";

const MINUTE = 60_000;
const MB = 1024 * 1024;
const ann = { chat: "ann" };
const png = (size) => Buffer.concat([Buffer.from("\x89PNG\r\n", "latin1"), randomBytes(size)]);
const calls = (amount, more = "") =>
  Array.from({ length: amount }, (_, at) => ({ text: `- call ${at + 1}.${more}`, hasEnded: true }));
const timesIn = (text, words) => text.split(words).length - 1;

async function setUp({ server, certificates = [], settings, inbox, isDown } = {}) {
  const clock = { time: 1e12 };
  const now = () => clock.time;
  const fake = await FakeWecom.start({ now, server });
  if (isDown) fake.goDown();
  const logged = { debug: [], info: [], warn: [], error: [] };
  const log = Object.fromEntries(Object.entries(logged).map(([level, lines]) => [level, (line) => lines.push(line)]));
  const home = { log, settings: { network: { proxies: { except: [] }, certificates } } };
  const url = server ? `wss://localhost:${server.address().port}` : fake.url;
  const chat = openWecom({ botId: fake.botId, secret: fake.secret, url, ...settings }, home, now);
  const received = [];
  chat.listen({ message: async (message) => void received.push(message), ...inbox });
  onTestFinished(async () => {
    await chat.close();
    await fake.stop();
    expect(fake.violations).toEqual([]);
  });
  const connected = (times = 1) => until("the login", () => logged.info.length >= times);
  const hear = async (content, more) => {
    const { msgid } = await fake.send("ann", content, more);
    return until("the message", () => received.find(({ id }) => id === msgid));
  };
  /** Gives a function that lets time pass and then shows the reply, as the gateway does. */
  const reply = async () => {
    let { memo } = await hear("Go.");
    let progress = { language: "en", analysis: "", execution: [], status: "Working", isFinal: false };
    return async (afterMs, change) => {
      clock.time += afterMs;
      progress = { ...progress, ...change };
      const shown = await chat.show(ann, progress, memo);
      memo = JSON.parse(JSON.stringify(shown.memo));
      return shown;
    };
  };
  return { fake, chat, clock, home, logged, connected, hear, reply };
}

describe("what comes in", () => {
  test.for([
    ["@Tenax  why is it slow? Ask @bob", "why is it slow? Ask @bob"],
    ["@Ops Robot\u2005看一下", "看一下"],
    ["mail a@b.cn 吧@Tenax", "mail a@b.cn 吧"],
  ])("a group's %j loses the robot's name", async ([content, text]) => {
    const { hear } = await setUp();
    const message = await hear({ msgtype: "text", text: { content } }, { group: "ops" });
    expect(message).toMatchObject({ text, user: "ann", isDirect: false, place: { chat: "ops" } });
  });

  test("voice, quotes, pictures and files are read, and nothing is downloaded unasked", async () => {
    const { fake, hear } = await setUp();
    const quote = { msgtype: "text", text: { content: "one\ntwo" } };
    const spoken = await hear({ msgtype: "voice", voice: { content: "@bob 这是什么" }, quote });
    expect(spoken.text).toBe("@bob 这是什么\n\n> one\n> two");

    const picture = png(100);
    const msg_item = [quote, { msgtype: "image", image: fake.attach(picture) }];
    const file = fake.attach("a,b\n1,2\n", "../销售 表.csv");
    const { files } = await hear({ msgtype: "mixed", mixed: { msg_item }, quote: { msgtype: "file", file } });
    expect(fake.downloads).toBe(0);
    expect(await files[0].load(MB)).toEqual(picture);
    expect(String(await files[1].load(8))).toBe("a,b\n1,2\n");
    expect(files.map(({ name }) => name)).toEqual([expect.stringMatching(/^attachment-\w+\.png$/), "销售 表.csv"]);
    await expect(files[1].load(7)).rejects.toThrow("销售 表.csv is over 7 B.");
    await expect(files[0].load(10)).rejects.toMatchObject({ kind: "too_large" });
  });

  test("a malformed frame is passed over, and no key is logged", async () => {
    const { fake, hear, logged } = await setUp();
    await fake.deliver({ msgtype: "text", text: 7 });
    await fake.send("ann", { msgtype: "mixed", mixed: { msg_item: [null, 3] } });
    await fake.shown("ann", "reads text, voice, images and files");
    const file = fake.attach("hello", "a.txt");
    await hear({ msgtype: "file", file });
    expect(logged.debug).not.toEqual([]);
    for (const key of [file.aeskey, fake.secret]) expect(JSON.stringify(logged)).not.toContain(key);
  });

  test("a message that cannot be stored is tried again, and then its sender is told", async () => {
    const message = vi.fn().mockRejectedValue(new Error("disk full"));
    const { fake, logged } = await setUp({ inbox: { message } });
    await fake.send("ann", "Go.");
    expect(await fake.shown("ann", "Please try again")).toMatchObject({ isFinished: true });
    expect(message).toHaveBeenCalledTimes(3);
    expect(logged.error).toEqual([expect.stringContaining("disk full")]);
  });
});

describe("a reply", () => {
  test("is one stream in two parts", async () => {
    const { fake, reply } = await setUp();
    const show = await reply();
    await show(0, { analysis: "1. Look", live: "Hm" });
    expect(await show(1000, { execution: calls(1) })).toMatchObject({ againInMs: 2500 });
    expect(await show(0, { isFinal: true, conclusion: "Fine, <@all>." })).toMatchObject({ hasConclusion: true });
    expect(fake.messages).toMatchObject([{ isFinished: true }]);
    expect(fake.messages[0].frames).toEqual([
      "**Analysis**\n1. Look\n\nHm\n\nWorking",
      "**Analysis**\n1. Look\n\n**Execution**\n- call 1.\n\n**Conclusion**\nFine, <＠all>.",
    ]);
  });

  test("of three hours ends its stream at five minutes, and then shows each call once, in few messages", async () => {
    const { fake, reply } = await setUp();
    const show = await reply();
    expect(await show(0, { analysis: "Why\n- a: open" })).toMatchObject({ againInMs: 5 * MINUTE });
    for (let amount = 1; amount <= 300; amount++) await show(1000, { execution: calls(amount) });
    expect(fake.messages).toMatchObject([{ isFinished: true, text: expect.stringMatching(/new messages\.$/) }]);
    for (let amount = 301; amount <= 1350; amount++)
      await show(10_000, { execution: calls(amount), analysis: "Why\n- a: done" });
    expect((await show(0, { isFinal: true, conclusion: "Fine." })).hasConclusion).toBeFalsy();
    const text = fake.textIn("ann");
    expect(text.match(/- call \d+\./g)).toEqual(calls(1350).map((call) => call.text));
    expect([timesIn(text, "Why"), timesIn(text, "a: done")]).toEqual([1, 1]);
    expect(fake.messages.length).toBeLessThan(25);
  });

  test.for(["expires", "is full", "loses its connection", "sleeps past its end"])(
    "whose stream %s goes on with only what is new",
    async (mishap) => {
      const { fake, clock, reply, connected } = await setUp();
      const show = await reply();
      const more = mishap === "is full" ? "长".repeat(1000) : "";
      await show(0, { analysis: "Why", execution: calls(2, more) });
      if (mishap === "expires") fake.expireStreams();
      if (mishap === "sleeps past its end") clock.time += 7 * MINUTE;
      if (mishap === "loses its connection") {
        fake.goDown();
        fake.comeUp();
        await connected(2);
      }
      await show(5000, { execution: calls(9, more) });
      await show(5000, { isFinal: true, conclusion: "Fine." });
      expect(fake.messages.map(({ type }) => type)).toEqual(["stream", "markdown"]);
      expect(fake.textIn("ann").match(/Why|- call \d\./g)).toEqual(["Why", ...calls(9).map(({ text }) => text)]);
    },
  );

  test("that goes on in another does not repeat its plan", async () => {
    const { chat, fake, reply } = await setUp();
    await (await reply())(0, { analysis: "Why\n- a: open", isFinal: true });
    const next = { language: "zh", analysis: "Why\n- a: done", execution: calls(1), status: "", isFinal: true };
    await chat.show(ann, next, {});
    expect(fake.messages[1].text).toBe("**分析**\n- a: done\n\n**执行**\n- call 1.");
  });

  test("leaves its conclusion to a new message when others have come below it", async () => {
    const { chat, clock, fake, reply } = await setUp();
    const show = await reply();
    await show(0, { analysis: "Why" });
    clock.time += 1;
    await chat.say(ann, "A question.");
    expect((await show(0, { isFinal: true, conclusion: "Fine." })).hasConclusion).toBeFalsy();
    expect(fake.messages[0]).toMatchObject({ isFinished: true, text: expect.not.stringContaining("Fine.") });
  });
});

describe("what goes out", () => {
  test("keeps to 30 a minute and 1,000 an hour, and waits when WeCom says so", async () => {
    const { fake, chat, clock, hear } = await setUp();
    await hear("Go.");
    fake.throttle();
    await expect(chat.say(ann, "Hi")).rejects.toBeInstanceOf(Throttled);
    while (fake.messages.length < 1010)
      await chat.say(ann, "Hi").catch((error) => {
        if (!error.retryAfterMs) throw error;
        clock.time += error.retryAfterMs;
      });
    expect(fake.rejections).toEqual([846607]);
  });

  test("mentions nobody, even where there is no room to spare", async () => {
    const { fake, chat, hear } = await setUp();
    await hear("Go.");
    await chat.say(ann, "<@bob> \\<@all\\> 请@所有人 @ALL x@all.cn @allen ![a](https://a.test/b) vec![1]");
    expect(fake.textIn("ann")).toBe(
      "<＠bob> \\<＠all\\> 请＠所有人 ＠ALL x@all.cn @allen ！[a](https://a.test/b) vec![1]",
    );
    await chat.say(ann, "<@a>".repeat(chat.maxBytes / 4));
  });

  test("pictures go as images and the rest as files, in pieces", async () => {
    const { fake, chat, hear } = await setUp();
    await hear("Go.");
    const files = [png(1_200_000), randomBytes(600_000)].map((bytes) => ({ name: "out/a.png", bytes }));
    for (const file of files) await chat.sendFile(ann, file);
    expect(fake.messages.map(({ type, name, bytes }, at) => [type, name, bytes.equals(files[at].bytes)])).toEqual([
      ["image", "a.png", true],
      ["file", "a.png", true],
    ]);
    await expect(chat.sendFile(ann, { name: "b", bytes: Buffer.alloc(21 * MB) })).rejects.toBeInstanceOf(Undeliverable);
  });

  test("the outcome of a slow click is said, because the card can no longer change", async () => {
    const click = async () => {
      clock.time += 6000;
      return { isSettled: true, text: "Approved by ann." };
    };
    const { fake, chat, clock, hear } = await setUp({ inbox: { click } });
    await hear("Go.");
    const question = { ticket: "t".repeat(100), language: "zh", item: { kind: "approval", text: "删".repeat(500) } };
    await chat.ask(ann, question);
    await chat.ask(ann, question);
    await fake.click("ann", fake.messages[1], "批准");
    await fake.shown("ann", "Approved by ann.");
    await chat.settle(ann, question, "Approved by ann.");
    await chat.settle(ann, { ...question, ticket: "other" }, "Withdrawn.");
    expect(fake.textIn("ann")).toBe("Approved by ann.\nWithdrawn.");
  });
});

describe("the connection", () => {
  test("that is down at the start is logged once, and made later", async () => {
    const { fake, chat, logged, connected } = await setUp({ isDown: true });
    await until("a second try", () => fake.attempts >= 2);
    await expect(chat.say(ann, "Hi")).rejects.toThrow("not connected");
    fake.comeUp();
    await connected();
    expect(logged.warn).toEqual([expect.stringContaining("cannot be reached")]);
  });

  test("with a wrong secret is logged once", async () => {
    const { fake, logged } = await setUp({ settings: { secret: "wrong" } });
    await until("a third try", () => fake.attempts >= 3);
    expect(logged.warn).toEqual([expect.stringMatching(/check wecom.bot_id and wecom.secret.*853000/)]);
  });

  test("that another program takes is logged once, and taken back later", async () => {
    const { fake, logged, connected } = await setUp();
    await connected();
    const timers = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timers.mockRestore());
    fake.evict();
    const [comeBack] = await until("the timer", () => timers.mock.calls.find(([, ms]) => ms === 5 * MINUTE));
    comeBack();
    await connected(2);
    expect(logged.warn).toEqual([expect.stringContaining("Another program")]);
    expect(fake.attempts).toBe(2);
  });

  test("whose login WeCom forgets is made anew", async () => {
    const { fake, chat, hear, connected } = await setUp();
    await hear("Go.");
    fake.unsubscribe();
    await expect(chat.say(ann, "Hi")).rejects.toThrow("login");
    await connected(2);
    await chat.say(ann, "Hi");
    expect(fake.textIn("ann")).toBe("Hi");
  });

  test("trusts the company's authority, and no unknown one", async () => {
    const authority = newAuthority();
    const context = contextFor(authority, ["localhost"]);
    const secure = () => createServer({ SNICallback: (_name, give) => give(null, context) });
    const { logged } = await setUp({ server: secure() });
    expect(await until("the warning", () => logged.warn[0])).toContain("network.ca_file");
    const certificates = [authority.slice(authority.indexOf("-----BEGIN CERTIFICATE"))];
    await (await setUp({ server: secure(), certificates })).connected();
  });
});

describe("the group webhook", () => {
  const ops = { chat: "ops" };

  test("takes Markdown, small pictures as images, and the rest as files", async () => {
    const { fake, home } = await setUp();
    const webhook = openWecomWebhooks({ ops: fake.webhookUrl }, home);
    await webhook.say(ops, "<@all>".padEnd(webhook.maxBytes, "."));
    await webhook.sendFile(ops, { name: "a.png", bytes: png(1000) });
    await webhook.sendFile(ops, { name: "大图.png", bytes: png(2 * MB) });
    expect(fake.messages.map(({ type, name }) => name ?? type)).toEqual(["markdown", "image", "大图.png"]);
    expect(MINUTE / webhook.gapMs).toBeLessThan(20);
  });

  test("finds errors inside HTTP 200, and never repeats its key", async () => {
    const { fake, home } = await setUp();
    const { webhookUrl, webhookKey } = fake;
    const urls = { ops: webhookUrl, gone: `${webhookUrl}x`, typo: `key=${webhookKey}` };
    const failure = (chat) =>
      openWecomWebhooks(urls, home)
        .say({ chat }, "Hi")
        .catch((error) => error);
    fake.throttle();
    const errors = [await failure("ops"), await failure("gone"), await failure("typo")];
    fake.goDown();
    errors.push(await failure("ops"));
    expect(errors.map((error) => error.constructor)).toEqual([Throttled, Undeliverable, Undeliverable, Error]);
    expect(errors.join()).not.toContain(webhookKey);
  });
});
