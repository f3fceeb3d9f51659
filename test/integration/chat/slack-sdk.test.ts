// Slack's real SDK against the fake, with the test in the gateway's place.
import { execFileSync } from "node:child_process";
import { describe, type TestContext, test } from "vitest";
import { type Inbox, type Progress, type Received, Throttled, Undeliverable } from "../../../src/server/chat/chat.js";
import { openSlack } from "../../../src/server/chat/slack/index.js";
import { companyProxy, site } from "../../support/sites.js";
import { APP_TOKEN, BOT, BOT_TOKEN, buttonsOf, FakeSlack, shown } from "../../support/slack.js";
import { gate, until } from "../../support/wait.js";

const first = (key: string) => ({ key, isRepeat: false });
const again = (key: string) => ({ key, isRepeat: true });
const ask = { user: "U1", channel: "C1", text: "Count them." };
const progress: Progress = { analysis: "", execution: [], status: "Working", isFinal: false, language: "en" };

async function open({ expect, onTestFinished }: TestContext, { tokens = {}, network = {}, slack = undefined } = {}) {
  slack ??= await FakeSlack.start();
  const logged: string[] = [];
  const write = (...parts: unknown[]) => void logged.push(JSON.stringify(parts));
  const chat = openSlack(
    { botToken: BOT_TOKEN, appToken: APP_TOKEN, url: slack.url, ...tokens },
    {
      settings: { network: { proxies: { except: [] }, certificates: [], ...network } },
      log: { debug: () => {}, info: write, warn: write, error: write },
    },
  );
  const received: Received[] = [];
  const listen = (message?: Inbox["message"]) =>
    chat.listen({ message: async (each) => received.push(each) && message?.(each) });
  onTestFinished(async () => {
    await chat.close();
    await slack.stop();
    expect(slack.violations).toEqual([]);
  });
  const tries = (method: string) => slack.calls.filter((call) => call.method === method).length;
  return { slack, chat, logged, received, listen, tries };
}

describe.concurrent("the connection", () => {
  test("outlasts a Slack that is down at the start, a request to reconnect, and a later outage", async (context) => {
    const { slack, listen, logged, received, tries } = await open(context);
    slack.goDown();
    listen();
    await until("three tries", () => tries("auth.test") >= 3);
    context.expect(logged).toEqual([context.expect.stringContaining("Slack cannot be reached")]);
    slack.comeBack();
    await slack.connected();
    slack.disconnect();
    await until("a new connection", () => slack.connections === 2);
    slack.goDown();
    slack.mention(ask);
    slack.comeBack();
    await slack.acknowledged();
    context.expect(received).toMatchObject([{ text: "Count them." }]);
  });

  test.for([
    ["bot_token", { botToken: "xoxb-wrong" }, "auth.test"],
    ["app_token", { appToken: "xapp-wrong" }, "apps.connections.open"],
  ])("names a wrong %s once", async ([name, tokens, method], context) => {
    const { listen, logged, tries } = await open(context, { tokens });
    listen();
    await until("three tries", () => tries(method) >= 3);
    context.expect(logged).toEqual([context.expect.stringContaining(`Slack refuses slack.${name} (invalid_auth)`)]);
  });

  test("names an app_token that lacks its scope", async (context) => {
    const { slack, listen, logged } = await open(context);
    slack.fail("apps.connections.open", "missing_scope");
    listen();
    await slack.connected();
    context.expect(logged[0]).toContain("Slack refuses slack.app_token (missing_scope)");
  });

  test("goes through the company's proxy and trusts its authority, as files do", async (context) => {
    const host = "slack.example.test";
    const make = `req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=test -addext subjectAltName=DNS:${host}`;
    const pem = execFileSync("openssl", make.split(" "), { encoding: "utf8", stdio: "pipe" });
    const slack = await FakeSlack.start({ tls: { key: pem, cert: pem }, host });
    const proxy = await companyProxy({ [host]: slack });
    context.onTestFinished(proxy.stop);
    const certificates = [pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"))];
    const network = { proxies: { https: proxy.url, except: [] }, certificates };
    const { chat, listen, received } = await open(context, { slack, network });
    listen();
    const root = slack.mention({ ...ask, files: { "a.txt": "in" } });
    await slack.acknowledged();
    const [{ place, files }] = received;
    await chat.sendFile(place, { name: "b.txt", bytes: await files[0].load(10) }, first("file"));
    context.expect(String(slack.bytesOf(slack.replies(root)[0].files[0]))).toBe("in");
  });
});

describe.concurrent("a message", () => {
  test("is acknowledged only once it is stored, and is answered once", async (context) => {
    const { slack, listen, received } = await open(context);
    const stored = gate();
    listen(async () => {
      if (received.length === 1) throw new Error("The disk is full.");
      await stored.opened;
      return "You may not.";
    });
    const root = slack.mention(ask);
    await until("a third delivery", () => slack.deliveries.every(({ attempts }) => attempts >= 3));
    context.expect(slack.deliveries.map(({ isAcknowledged }) => isAcknowledged)).toEqual([false, false]);
    stored.open();
    await slack.reply(root, "You may not.");
    await slack.acknowledged();
    context.expect([received.length, slack.replies(root).length]).toEqual([2, 1]);
  });

  test("gives no file that is too large, or that is elsewhere", async (context) => {
    const { slack, listen, received } = await open(context);
    const elsewhere = await site(() => "A page.");
    context.onTestFinished(elsewhere.stop);
    listen();
    const { files, ...message } = slack.mention({ ...ask, files: { "big.txt": "12345" } });
    slack.deliver({ ...message, ts: "1.0", files: [{ ...files[0], url_private_download: elsewhere.url }] });
    await slack.acknowledged();
    await context.expect(received[0].files[0].load(4)).rejects.toThrow("larger than 4 B");
    await context.expect(received[1].files[0].load(99)).rejects.toThrow("does not hold the file");
    context.expect(elsewhere.requests).toEqual([]);
  });
});

describe.concurrent("sending", () => {
  test("again after a lost answer shows nothing twice, also far down a thread", async (context) => {
    const { slack, chat } = await open(context);
    const root = slack.mention(ask);
    const place = { chat: "C1", thread: root.ts };
    for (let n = 0; n < 20; n++) slack.write({ ...ask, thread: root.ts });
    const file = (content: string) => ({ name: "a.txt", bytes: Buffer.from(content) });
    for (const [method, send] of [
      ["chat.postMessage", (sending) => chat.say(place, "Done.", sending("say"))],
      ["chat.postMessage", (sending) => chat.say({ chat: "C1" }, "A report.", sending("report"))],
      ["chat.postMessage", (sending) => chat.show(place, { ...progress, status: sending.name }, {}, sending("show"))],
      ["files.completeUploadExternal", (sending) => chat.sendFile(place, file("one"), sending("file"))],
    ]) {
      slack.loseAnswer(method);
      await context.expect(send(first)).rejects.toThrow("A request error occurred");
      await send(again);
    }
    await chat.sendFile(place, file("two"), again("another file"));
    await chat.say(place, "Done.", again("never arrived"));
    const seen = slack.messages
      .filter(({ user }) => user === BOT)
      .map((message) => shown(message) || String(slack.bytesOf(message.files[0])));
    context.expect(seen).toEqual(["Done.", "A report.", "again", "one", "two", "Done."]);
  });

  test("tells a wait from a passing fault and from a refusal, with no try of its own", async (context) => {
    const { slack, chat, tries } = await open(context);
    const say = (channel = "C1") => chat.say({ chat: channel }, "Hello.", first("say")).catch((error) => error);
    context.expect(await say("CGONE")).toBeInstanceOf(Undeliverable);
    slack.fail("chat.postMessage", "internal_error");
    context.expect(await say()).toMatchObject({ name: "WebAPIPlatformError" });
    slack.throttle("chat.postMessage", 600);
    context.expect(await say()).toMatchObject({ retryAfterMs: 600_000 });
    context.expect(await say("C2")).toBeInstanceOf(Throttled);
    context.expect(tries("chat.postMessage")).toBe(3);
  });

  test("the longest text full of mentions and links stays within every limit", async (context) => {
    const { slack, chat } = await open(context);
    const place = { chat: "C1", thread: slack.mention(ask).ts };
    const text = "<!channel> @here <@U012AB3CD> https://a.test & ".padEnd(chat.maxBytes, "<@");
    const execution = Array.from({ length: 40 }, () => ({ text, hasEnded: true }));
    const long = { ...progress, analysis: text, live: text, status: text, execution };
    const question = { ticket: "t", text, language: "en" };
    await chat.say(place, text, first("say"));
    await chat.show(place, long, (await chat.show(place, long, {}, first("show"))).memo, first("show"));
    await chat.settle(place, question, text, await chat.ask(place, question, first("ask")));
    await chat.sendFile(place, { name: "<!here> @channel.txt", bytes: Buffer.from("a") }, first("file"));
    const [, said, , asked] = slack.messages;
    context.expect(shown(said).replaceAll("\u200b", "")).toBe(text);
    context.expect([buttonsOf(asked.versions[0]).length, buttonsOf(asked).length]).toEqual([2, 0]);
  });

  test("to a person gives their direct chat, where the rest can follow", async (context) => {
    const { slack, chat } = await open(context);
    const opened = await chat.say({ chat: "U1" }, "A report.", again("say"));
    context.expect(opened).toEqual({ chat: "D1", thread: slack.messages[0].ts });
  });

  test("gets past Markdown that Slack refuses, and a progress message that was deleted", async (context) => {
    const { slack, chat } = await open(context);
    slack.fail("chat.postMessage", "invalid_blocks");
    await chat.say({ chat: "C1" }, "| a |", first("say"));
    await chat.show({ chat: "C1" }, progress, { channel: "C1", ts: "1.0" }, first("show"));
    context.expect(slack.messages.map(shown)).toEqual(["| a |", "Working"]);
  });
});
